package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Phase is the stage that a run has reached.
type Phase string

// The phases of a run. The last three are terminal.
const (
	PhasePending        Phase = "Pending"
	PhaseRunning        Phase = "Running"
	PhaseSucceeded      Phase = "Succeeded"
	PhaseFailed         Phase = "Failed"
	PhaseBudgetExceeded Phase = "BudgetExceeded"
)

// Terminal reports whether a run in this phase has ended.
func (p Phase) Terminal() bool {
	return p == PhaseSucceeded || p == PhaseFailed || p == PhaseBudgetExceeded
}

// Status is what a controller reports about a run.
//
// +kubebuilder:object:generate=true
type Status struct {
	Phase  Phase        `json:"phase,omitempty"`
	Output *Output      `json:"output,omitempty"`
	Usage  *StatusUsage `json:"usage,omitempty"`
	// Message is for people and may quote the agent. Records never hold it.
	Message string `json:"message,omitempty"`
}

// StatusUsage is a run's consumption. Nil means not measured, which is not zero.
//
// +kubebuilder:object:generate=true
type StatusUsage struct {
	Tokens       *int64   `json:"tokens,omitempty"`
	InputTokens  *int64   `json:"inputTokens,omitempty"`
	OutputTokens *int64   `json:"outputTokens,omitempty"`
	Dollars      *float64 `json:"dollars,omitempty"`
}

// Termination is how a runtime ended.
type Termination struct {
	ExitCode int
	// Envelope is nil unless the termination message was a valid one.
	Envelope *Envelope
	// Output and Usage come from a message that is older than envelopes.
	Output *Output
	Usage  *StatusUsage
	// Malformed says why a message that looks like JSON could not be read.
	Malformed error
}

// ParseTermination reads a termination message: nothing, plain text, an
// envelope, or the {"result": ...} object of older images.
func ParseTermination(exitCode int, message []byte) Termination {
	end := Termination{ExitCode: exitCode}
	message = bytes.TrimSpace(message)
	switch {
	case len(message) == 0:
	case message[0] != '{':
		end.Output = TextOutput(string(message))
	default:
		end.Malformed = end.parseObject(message)
	}
	return end
}

func (t *Termination) parseObject(message []byte) (err error) {
	if t.Envelope, err = ParseEnvelope(message); err == nil {
		return nil
	}
	var older struct {
		APIVersion *string  `json:"apiVersion"`
		Result     *string  `json:"result"`
		Tokens     *int64   `json:"tokensUsed"`
		Dollars    *float64 `json:"dollarsUsed"`
	}
	if json.Unmarshal(message, &older) != nil || older.APIVersion != nil || older.Result == nil {
		return err
	}
	if negative(older.Tokens) || negative(older.Dollars) {
		return errors.New("its usage is negative")
	}
	t.Output = TextOutput(*older.Result)
	t.Usage = StatusUsage{Tokens: older.Tokens, Dollars: older.Dollars}.orNil()
	return nil
}

// Status returns the terminal status of a run that ended this way.
func (t Termination) Status() Status {
	status := Status{Phase: PhaseFailed, Output: t.Output, Usage: t.Usage}
	var failure *RunError
	if envelope := t.Envelope; envelope != nil {
		status.Output, failure = envelope.Output, envelope.Error
		if envelope.Truncation != nil && envelope.Truncation.OutputTruncated {
			status.Output = TruncatedOutput()
		}
		if envelope.Usage != nil {
			status.Usage = envelope.Usage.Status()
		}
	}
	switch {
	case failure != nil:
		status.Message = fmt.Sprintf("The runtime exited with code %d and reported: %s", t.ExitCode, failure.Message)
	case t.ExitCode != 0:
		status.Message = fmt.Sprintf("The runtime exited with code %d.", t.ExitCode)
	case t.Malformed != nil:
		status.Message = fmt.Sprintf("The termination message is no valid envelope: %v.", t.Malformed)
	default:
		status.Phase, status.Message = PhaseSucceeded, "The run succeeded."
	}
	return status
}

// Status returns the usage as a status holds it, or nil if nothing was measured.
func (u Usage) Status() *StatusUsage {
	return StatusUsage{u.TotalTokens, u.InputTokens, u.OutputTokens, u.Dollars}.orNil()
}

func (u StatusUsage) orNil() *StatusUsage {
	if u == (StatusUsage{}) {
		return nil
	}
	return &u
}

// Total returns all tokens, as reported or as the sum of both kinds, or nil if
// they were not measured. The usage may be nil.
func (u *StatusUsage) Total() *int64 {
	switch {
	case u == nil:
		return nil
	case u.Tokens == nil && u.InputTokens != nil && u.OutputTokens != nil:
		return new(*u.InputTokens + *u.OutputTokens)
	}
	return u.Tokens
}
