---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/part-of: kontext-eval
  name: agentruns.kontext.dev
spec:
  group: kontext.dev
  names:
    kind: AgentRun
    listKind: AgentRunList
    plural: agentruns
    shortNames:
    - ar
    singular: agentrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.podName
      name: Pod
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AgentRun is one run of an agent, in one Pod.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AgentRunSpec describes one run of an agent.
            properties:
              agentRef:
                description: AgentRef names the Agent that the run belongs to.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              budget:
                description: Budget limits what the run may consume.
                properties:
                  dollars:
                    description: Dollars is handed to the runtime, which may enforce
                      it.
                    type: number
                  tokens:
                    description: Tokens limits the measured tokens of all turns together.
                    format: int32
                    type: integer
                  wallclock:
                    description: Wallclock is a Go duration, counted from the runtime's
                      start.
                    type: string
                type: object
                x-kubernetes-validations:
                - message: wallclock is a positive duration
                  rule: '!has(self.wallclock) || size(self.wallclock) == 0 || duration(self.wallclock)
                    > duration(''0s'')'
              env:
                description: Env adds variables to the runtime's environment.
                items:
                  description: EnvVar is a variable with either a value or a Secret
                    key to take it from.
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      description: EnvSource says where a variable's value comes from.
                      properties:
                        secretKeyRef:
                          description: SecretKey selects one value of a Secret.
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - secretKeyRef
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: give one of value and valueFrom
                    rule: has(self.value) != has(self.valueFrom)
                type: array
              goal:
                description: Goal is the task given to the agent.
                type: string
              knowledgeConfigMapRef:
                description: KnowledgeConfigMapRef names the ConfigMap that becomes
                  the knowledge folder.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              model:
                description: Model is passed to the provider as it is.
                type: string
              parameters:
                additionalProperties:
                  type: string
                description: Parameters are kept with a run that was made from an
                  Agent.
                type: object
              provider:
                description: Provider names the model API. The default is anthropic.
                type: string
              runtime:
                description: Runtime says what is executed.
                properties:
                  args:
                    description: Args follow the command.
                    items:
                      type: string
                    type: array
                  command:
                    description: Command replaces the image's entry point.
                    items:
                      type: string
                    type: array
                  image:
                    description: Image is the container image.
                    type: string
                  result:
                    description: Result takes the answer from the command's standard
                      output.
                    properties:
                      format:
                        description: ResultFormat says how an answer is found in standard
                          output.
                        type: string
                      source:
                        type: string
                    required:
                    - format
                    - source
                    type: object
                  securityContext:
                    description: SecurityContext hardens the container. It cannot
                      grant privileges.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      capabilities:
                        description: Capabilities lists the Linux capabilities that
                          the container gives up.
                        properties:
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsNonRoot:
                        type: boolean
                      seccompProfile:
                        description: SeccompProfile selects the container's system
                          call filter.
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                    type: object
                required:
                - image
                type: object
              secretRef:
                description: SecretRef names the Secret that holds the provider's
                  key.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: ServiceAccountName is the identity that the run has toward
                  Kubernetes.
                type: string
              tools:
                description: Tools lists the tools that the agent may call.
                items:
                  type: string
                type: array
            required:
            - goal
            - model
            - runtime
            type: object
            x-kubernetes-validations:
            - message: a run's spec cannot change
              rule: self == oldSelf
            - message: parameters need agentRef
              rule: has(self.agentRef) || !has(self.parameters)
          status:
            description: AgentRunStatus is how far a run has come.
            properties:
              completionTime:
                format: date-time
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              message:
                description: Message is for people and may quote the agent. Records
                  never hold it.
                type: string
              output:
                description: 'Output is an agent''s answer: any JSON value, with its
                  media type.'
                properties:
                  mediaType:
                    type: string
                  value:
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - mediaType
                - value
                type: object
              phase:
                description: Phase is the stage that a run has reached.
                type: string
              podName:
                type: string
              result:
                description: Result is the output as text.
                type: string
              startTime:
                format: date-time
                type: string
              usage:
                description: StatusUsage is a run's consumption. Nil means not measured,
                  which is not zero.
                properties:
                  dollars:
                    type: number
                  inputTokens:
                    format: int64
                    type: integer
                  outputTokens:
                    format: int64
                    type: integer
                  tokens:
                    format: int64
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
