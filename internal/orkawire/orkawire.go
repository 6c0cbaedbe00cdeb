// Package orkawire has the messages of orka.harness.v1 that its client and its server share.
package orkawire

import "time"

// Version is in every message.
const Version = "orka.harness.v1"

// IDs identify a turn.
type IDs struct {
	Version          string `json:"version"`
	RuntimeSessionID string `json:"runtimeSessionID"`
	TurnID           string `json:"turnID"`
	CorrelationID    string `json:"correlationID"`
}

// Turn is the body of a cancellation, and the start of any other request.
type Turn struct {
	IDs
	Namespace   string `json:"namespace"`
	TaskName    string `json:"taskName"`
	SessionName string `json:"sessionName"`
}

// Start asks for a turn.
type Start struct {
	Turn
	Deadline     time.Time `json:"deadline"`
	AuthIdentity struct {
		Subject  string `json:"subject,omitempty"`
		Username string `json:"username,omitempty"`
	} `json:"authIdentity"`
	Input struct {
		Prompt      *string      `json:"prompt"`
		ContextRefs []ContextRef `json:"contextRefs,omitempty"`
		Env         []Variable   `json:"env,omitempty"`
	} `json:"input"`
	ToolExecutionMode string            `json:"toolExecutionMode,omitempty"`
	EventCursor       int               `json:"eventCursor,omitempty"`
	Metadata          map[string]string `json:"metadata,omitempty"`
}

// ContextRef names something that a turn refers to.
type ContextRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Seq  *int   `json:"seq,omitempty"`
}

// Variable is one of a turn's own.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// The types of frame. The last three end a turn.
const (
	TurnStarted   = "TurnStarted"
	RuntimeOutput = "RuntimeOutput"
	TurnCompleted = "TurnCompleted"
	TurnFailed    = "TurnFailed"
	TurnCancelled = "TurnCancelled"
)
