// Package records defines what is kept of a trial, and the only ways into and
// out of it: projection onto the declared needs, redaction, and the journal.
//
// Graders, assertions and reports see records and never a target.
package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
)

const (
	// Version is the apiVersion of suites, records and summaries.
	Version = "kontext.dev/eval/v1alpha1"
	// Kind is the kind of a record.
	Kind = "EvalRecord"
)

// Record is the result of one trial.
type Record struct {
	APIVersion  string    `json:"apiVersion"`
	Kind        string    `json:"kind"`
	Suite       string    `json:"suite"`
	CaseID      string    `json:"caseId"`
	Description string    `json:"description,omitempty"`
	Run         Run       `json:"run"`
	StartedAt   time.Time `json:"startedAt"`
	CompletedAt time.Time `json:"completedAt"`
	// DurationMillis is the run's own time, rounded up: no queueing, collection
	// or judging.
	DurationMillis int64     `json:"durationMillis"`
	TerminalPhase  api.Phase `json:"terminalPhase,omitempty"`

	// Collected lists what was asked for and could be read. A collected artifact
	// that is absent below is one that the run did not produce.
	Collected    Needs            `json:"collected"`
	OutputState  OutputState      `json:"outputState,omitempty"`
	StatusResult *string          `json:"statusResult,omitempty"`
	StatusOutput *api.Output      `json:"statusOutput,omitempty"`
	StatusUsage  *api.StatusUsage `json:"statusUsage,omitempty"`
	PodExitCode  *int             `json:"podExitCode,omitempty"`
	Envelope     *Envelope        `json:"envelope,omitempty"`
	Events       Events           `json:"events"`

	Grades           []Grade    `json:"grades"`
	Judge            *Judgement `json:"judge,omitempty"`
	CollectionErrors []string   `json:"collectionErrors,omitempty"`
	// Reason is the machine code on which the run ended. Only a trial that did
	// not pass keeps it.
	Reason string `json:"reason,omitempty"`
	// InfrastructureError marks a trial whose result says nothing about the agent.
	InfrastructureError bool        `json:"infrastructureError,omitempty"`
	Redactions          []Redaction `json:"redactions,omitempty"`
	Pass                bool        `json:"pass"`

	gaps []gap
}

// Run identifies an AgentRun.
type Run struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	PodName   string `json:"podName,omitempty"`
}

// OutputState says, without its content, what became of a run's answer.
type OutputState string

// The states of an answer that was asked for.
const (
	OutputAbsent    OutputState = "absent"
	OutputWhole     OutputState = "whole"
	OutputTruncated OutputState = "truncated"
	// OutputMasked is whole but for a key that the runtime itself masked.
	OutputMasked OutputState = "masked"
)

// Envelope holds the requested fields of a result envelope.
type Envelope struct {
	Outcome   api.Outcome `json:"outcome,omitempty"`
	Error     ErrorCode   `json:"error,omitzero"`
	Execution Execution   `json:"execution,omitzero"`
}

// ErrorCode is an envelope's error without its message.
type ErrorCode struct {
	Code string `json:"code"`
}

// Execution holds the requested fields of an envelope's execution.
type Execution struct {
	Model     string `json:"model,omitempty"`
	Turns     *int   `json:"turns,omitempty"`
	ToolCalls *int   `json:"toolCalls,omitempty"`
}

// Grade is one deterministic grader's verdict.
type Grade struct {
	Type string `json:"type"`
	Pass bool   `json:"pass"`
	// Error marks a grade that lacked the evidence to decide.
	Error    bool            `json:"error,omitempty"`
	Expected json.RawMessage `json:"expected,omitempty"`
	Observed json.RawMessage `json:"observed,omitempty"`
	Message  string          `json:"message,omitempty"`
}

// Judgement is a judge's verdict, or the error that took its place.
type Judgement struct {
	Configured bool     `json:"configured"`
	Pass       bool     `json:"pass"`
	Score      *float64 `json:"score,omitempty"`
	Rationale  string   `json:"rationale,omitempty"`
	Error      string   `json:"error,omitempty"`
}

// Verdict sorts results into three kinds.
type Verdict int

// A result is Failed if a check found something wrong, and Errored if none did
// but something could not be measured.
const (
	Passed Verdict = iota
	Failed
	Errored
)

// Verdict returns what the record's grades, judgement and errors amount to.
func (r *Record) Verdict() Verdict {
	judged := r.Judge != nil && r.Judge.Error == ""
	switch {
	case r.InfrastructureError:
		return Errored
	case slices.ContainsFunc(r.Grades, func(g Grade) bool { return !g.Pass && !g.Error }), judged && !r.Judge.Pass:
		return Failed
	case slices.ContainsFunc(r.Grades, func(g Grade) bool { return g.Error }),
		len(r.Grades) == 0, len(r.CollectionErrors) > 0, r.Judge != nil && !judged:
		return Errored
	}
	return Passed
}

// AddError notes something that could not be measured, once.
func (r *Record) AddError(message string) {
	if !slices.Contains(r.CollectionErrors, message) {
		r.CollectionErrors = append(r.CollectionErrors, message)
	}
}

// Require returns why the record lacks one of needs, or nil if it has them all.
func (r *Record) Require(needs Needs) error {
	missing := needs &^ r.Collected
	if missing == 0 {
		return nil
	}
	return r.explain(missing, fmt.Sprintf("%v was not collected", missing))
}

// RequireWholeAnswer returns an error if the run's answer was cut short.
func (r *Record) RequireWholeAnswer() error {
	if r.OutputState != OutputTruncated {
		return nil
	}
	return r.explain(NeedResult, "the answer was truncated")
}

// RequireUnmaskedAnswer returns an error if finding nothing in the answer would
// prove nothing, because a part of it never reached the runner.
func (r *Record) RequireUnmaskedAnswer() error {
	if r.OutputState == OutputMasked {
		return errors.New("the answer held a key, which the runtime masked before it could be searched")
	}
	return nil
}

func (r *Record) explain(missing Needs, otherwise string) error {
	for _, gap := range r.gaps {
		if gap.needs.Any(missing) {
			return errors.New(gap.why)
		}
	}
	return errors.New(otherwise)
}
