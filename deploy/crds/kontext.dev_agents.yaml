---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/part-of: kontext-eval
  name: agents.kontext.dev
spec:
  group: kontext.dev
  names:
    kind: Agent
    listKind: AgentList
    plural: agents
    shortNames:
    - ag
    singular: agent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentRunName
      name: Run
      type: string
    - jsonPath: .status.restarts
      name: Restarts
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Agent keeps one run alive.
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
            description: AgentSpec is the spec of the agent's runs, and when to start
              them.
            properties:
              agentRef:
                description: AgentRef names the Agent that the run belongs to.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              backoff:
                description: Backoff is the pause before a new run. It doubles with
                  each restart.
                properties:
                  initialSeconds:
                    description: InitialSeconds is 5 unless it is set.
                    format: int32
                    minimum: 1
                    type: integer
                  maxSeconds:
                    description: MaxSeconds is 60 unless it is set.
                    format: int32
                    minimum: 1
                    type: integer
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
              mode:
                description: Mode Service starts a new run whenever the last one has
                  ended.
                enum:
                - Service
                type: string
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
            - mode
            - model
            - runtime
            type: object
            x-kubernetes-validations:
            - message: parameters need agentRef
              rule: has(self.agentRef) || !has(self.parameters)
          status:
            description: AgentStatus counts an agent's runs.
            properties:
              currentRunName:
                type: string
              restarts:
                format: int32
                type: integer
              runsCreated:
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name has at most 52 characters, so that those of its runs fit
            a label
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}
