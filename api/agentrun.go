// Package api defines Kontext's wire types and what they mean: the AgentRun,
// the environment that its runtime gets, the result envelope and events that
// the runtime writes, and the status that follows from how it ended.
//
// Every target and the agent runtime share these definitions, which is why a
// case gets the same status wherever it runs.
package api

import (
	"path"
	"slices"
	"strings"
	"time"
)

// AgentRunSpec describes one run of an agent.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="has(self.agentRef) || !has(self.parameters)",message="parameters need agentRef"
type AgentRunSpec struct {
	// Goal is the task given to the agent.
	Goal string `json:"goal"`
	// Model is passed to the provider as it is.
	Model string `json:"model"`
	// Provider names the model API. The default is anthropic.
	Provider string `json:"provider,omitempty"`
	// Tools lists the tools that the agent may call.
	Tools []string `json:"tools,omitempty"`
	// Budget limits what the run may consume.
	Budget *Budget `json:"budget,omitempty"`
	// SecretRef names the Secret that holds the provider's key.
	SecretRef *Reference `json:"secretRef,omitempty"`
	// KnowledgeConfigMapRef names the ConfigMap that becomes the knowledge folder.
	KnowledgeConfigMapRef *Reference `json:"knowledgeConfigMapRef,omitempty"`
	// ServiceAccountName is the identity that the run has toward Kubernetes.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Env adds variables to the runtime's environment.
	Env []EnvVar `json:"env,omitempty"`
	// AgentRef names the Agent that the run belongs to.
	AgentRef *Reference `json:"agentRef,omitempty"`
	// Parameters are kept with a run that was made from an Agent.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Runtime says what is executed.
	Runtime Runtime `json:"runtime"`
}

// Reference names an object in the run's namespace.
type Reference struct {
	Name string `json:"name" required:"true"`
}

// Budget limits one run. An absent limit does not apply.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="!has(self.wallclock) || size(self.wallclock) == 0 || duration(self.wallclock) > duration('0s')",message="wallclock is a positive duration"
type Budget struct {
	// Tokens limits the measured tokens of all turns together.
	Tokens *int32 `json:"tokens,omitempty" min:"1"`
	// Wallclock is a Go duration, counted from the runtime's start.
	Wallclock string `json:"wallclock,omitempty"`
	// Dollars is handed to the runtime, which may enforce it.
	Dollars *float64 `json:"dollars,omitempty" min:"0"`
}

// EnvVar is a variable with either a value or a Secret key to take it from.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.valueFrom)",message="give one of value and valueFrom"
type EnvVar struct {
	Name      string     `json:"name" required:"true"`
	Value     *string    `json:"value,omitempty"`
	ValueFrom *EnvSource `json:"valueFrom,omitempty"`
	// Literal marks a value that must arrive byte for byte, free of the $(NAME)
	// expansion that Kubernetes applies.
	Literal bool `json:"-"`
}

// EnvSource says where a variable's value comes from.
type EnvSource struct {
	SecretKeyRef SecretKey `json:"secretKeyRef" required:"true"`
}

// SecretKey selects one value of a Secret.
type SecretKey struct {
	Name string `json:"name" required:"true"`
	Key  string `json:"key" required:"true"`
}

// Runtime is the program that acts as the agent.
//
// +kubebuilder:object:generate=true
type Runtime struct {
	// Image is the container image.
	Image string `json:"image"`
	// Command replaces the image's entry point.
	Command []string `json:"command,omitempty" fill:"never"`
	// Args follow the command.
	Args []string `json:"args,omitempty" fill:"never"`
	// Result takes the answer from the command's standard output.
	Result *ResultCapture `json:"result,omitempty"`
	// SecurityContext hardens the container. It cannot grant privileges.
	SecurityContext *SecurityContext `json:"securityContext,omitempty"`
}

// ResultFormat says how an answer is found in standard output.
type ResultFormat string

// The formats of a captured result.
const (
	FormatLastLine ResultFormat = "LastLine"
	FormatEnvelope ResultFormat = "KontextEnvelope"
)

// ResultCapture lets a program that knows nothing of envelopes report a result.
type ResultCapture struct {
	Source string       `json:"source" required:"true" enum:"Stdout"`
	Format ResultFormat `json:"format" required:"true" enum:"LastLine,KontextEnvelope"`
}

// SecurityContext is the part of a container's security context that a run may set.
//
// +kubebuilder:object:generate=true
type SecurityContext struct {
	AllowPrivilegeEscalation *bool           `json:"allowPrivilegeEscalation,omitempty"`
	Capabilities             *Capabilities   `json:"capabilities,omitempty"`
	ReadOnlyRootFilesystem   *bool           `json:"readOnlyRootFilesystem,omitempty"`
	RunAsNonRoot             *bool           `json:"runAsNonRoot,omitempty"`
	SeccompProfile           *SeccompProfile `json:"seccompProfile,omitempty"`
}

// Capabilities lists the Linux capabilities that the container gives up.
//
// +kubebuilder:object:generate=true
type Capabilities struct {
	Drop []string `json:"drop,omitempty"`
}

// SeccompProfile selects the container's system call filter.
type SeccompProfile struct {
	Type             string `json:"type" required:"true" enum:"RuntimeDefault,Localhost"`
	LocalhostProfile string `json:"localhostProfile,omitempty"`
}

// ProviderName returns the provider in lower case, with the default applied.
func (s *AgentRunSpec) ProviderName() string { return NormalizeProvider(s.Provider) }

// NormalizeProvider returns a provider's name in lower case; no name means anthropic.
func NormalizeProvider(name string) string {
	if name = strings.TrimSpace(name); name == "" {
		return ProviderAnthropic
	}
	return strings.ToLower(name)
}

// Wallclock returns the wallclock budget of a valid spec, or zero if it has none.
func (s *AgentRunSpec) Wallclock() time.Duration {
	if s.Budget == nil {
		return 0
	}
	limit, _ := time.ParseDuration(s.Budget.Wallclock)
	return limit
}

// IsScript reports whether the runtime is a command without an image: a program
// on the runner's own machine.
func (r *Runtime) IsScript() bool { return len(r.Command) > 0 && r.Image == "" }

// Variable returns the entry of Env with this name, or nil.
func (s *AgentRunSpec) Variable(name string) *EnvVar {
	if i := slices.IndexFunc(s.Env, func(variable EnvVar) bool { return variable.Name == name }); i >= 0 {
		return &s.Env[i]
	}
	return nil
}

// IsBuiltinImage matches the built-in runtime's image under any registry, tag or digest.
func IsBuiltinImage(image string) bool {
	name, _, _ := strings.Cut(image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	return name == "kontext-reference"
}
