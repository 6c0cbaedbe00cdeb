// Package v1alpha1 has the Kubernetes resources of group kontext.dev.
//
// +groupName=kontext.dev
// +kubebuilder:object:generate=true
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kontext-eval/kontext-eval/api"
)

// GroupVersion is that of these resources.
var GroupVersion = schema.GroupVersion{Group: "kontext.dev", Version: "v1alpha1"}

// What every controller does to the Pod of a run.
const (
	RuntimeContainer = "runtime"
	LabelName        = "app.kubernetes.io/name"
	RunPodName       = "kontext-agentrun" // the value of LabelName
	LabelRun         = "kontext.dev/run"
	LabelAgent       = "kontext.dev/agent"
)

// AddToScheme registers the resources.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(GroupVersion, &AgentRun{}, &AgentRunList{}, &Agent{}, &AgentList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
}

// AgentRun is one run of an agent, in one Pod.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ar
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=kontext-eval"
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name=Pod,type=string,JSONPath=.status.podName
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type AgentRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a run's spec cannot change"
	Spec   api.AgentRunSpec `json:"spec"`
	Status AgentRunStatus   `json:"status,omitempty,omitzero"`
}

// AgentRunStatus is how far a run has come.
type AgentRunStatus struct {
	api.Status `json:",inline"`

	PodName string `json:"podName,omitempty"`
	// Result is the output as text.
	Result         string             `json:"result,omitempty"`
	StartTime      *metav1.Time       `json:"startTime,omitempty"`
	CompletionTime *metav1.Time       `json:"completionTime,omitempty"`
	Conditions     []metav1.Condition `json:"conditions,omitempty"`
}

// AgentRunList is a list of runs.
//
// +kubebuilder:object:root=true
type AgentRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AgentRun `json:"items"`
}

// Agent keeps one run alive.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ag
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=kontext-eval"
// +kubebuilder:printcolumn:name=Run,type=string,JSONPath=.status.currentRunName
// +kubebuilder:printcolumn:name=Restarts,type=integer,JSONPath=.status.restarts
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 52",message="the name has at most 52 characters, so that those of its runs fit a label"
type Agent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AgentSpec   `json:"spec"`
	Status AgentStatus `json:"status,omitempty,omitzero"`
}

// AgentSpec is the spec of the agent's runs, and when to start them.
type AgentSpec struct {
	api.AgentRunSpec `json:",inline"`

	// Mode Service starts a new run whenever the last one has ended.
	// +kubebuilder:validation:Enum=Service
	Mode    string  `json:"mode"`
	Backoff Backoff `json:"backoff,omitempty,omitzero"`
}

// Backoff is the pause before a new run. It doubles with each restart.
type Backoff struct {
	// InitialSeconds is 5 unless it is set.
	// +kubebuilder:validation:Minimum=1
	InitialSeconds int32 `json:"initialSeconds,omitempty"`
	// MaxSeconds is 60 unless it is set.
	// +kubebuilder:validation:Minimum=1
	MaxSeconds int32 `json:"maxSeconds,omitempty"`
}

// AgentStatus counts an agent's runs.
type AgentStatus struct {
	CurrentRunName string `json:"currentRunName,omitempty"`
	RunsCreated    int32  `json:"runsCreated,omitempty"`
	Restarts       int32  `json:"restarts,omitempty"`
}

// AgentList is a list of agents.
//
// +kubebuilder:object:root=true
type AgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Agent `json:"items"`
}
