// Package records defines what is kept of a trial, and the only ways into and
// out of it: projection onto the declared needs, redaction, and the journal.
//
// Graders, assertions and reports see records and never a target.
package records

import (
	"encoding/json"
	"strconv"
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
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Suite      string `json:"suite"`
	CaseID     string `json:"caseId"`
	Variant    string `json:"variant,omitempty"`
	// VariantIndex is the variant's place in the suite, from 0.
	VariantIndex int `json:"variantIndex,omitempty"`
	// Repeat counts from 1.
	Repeat int `json:"repeat,omitempty"`
	// Confirmation marks a rerun of a case that seemed broken. It is in no count or statistic.
	Confirmation bool `json:"confirmation,omitempty"`
	// Shard is set, as in 2/4, in a run of one part of the suite.
	Shard string `json:"shard,omitempty"`
	// ShardOf digests the revision and the suite file, which all shards of a run share.
	ShardOf     string    `json:"shardOf,omitempty"`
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
	Collected    Needs       `json:"collected"`
	OutputState  OutputState `json:"outputState,omitempty"`
	StatusResult *string     `json:"statusResult,omitempty"`
	// ResultType is the answer's media type, if it is one from which RestoreOutput can work.
	ResultType   string           `json:"resultType,omitempty"`
	StatusOutput *api.Output      `json:"statusOutput,omitempty"`
	StatusUsage  *api.StatusUsage `json:"statusUsage,omitempty"`
	// EstimatedDollars follows from the usage and the suite's prices.
	EstimatedDollars *float64  `json:"estimatedDollars,omitempty"`
	PodExitCode      *int      `json:"podExitCode,omitempty"`
	Envelope         *Envelope `json:"envelope,omitempty"`
	Events           Events    `json:"events"`

	Grades           []Grade    `json:"grades"`
	Judge            *Judgement `json:"judge,omitempty"`
	CollectionErrors []string   `json:"collectionErrors,omitempty"`
	// Reason is the machine code on which the run ended. Only a trial that did
	// not pass keeps it.
	Reason string `json:"reason,omitempty"`
	// InfrastructureError marks a trial whose result says nothing about the agent.
	InfrastructureError bool         `json:"infrastructureError,omitempty"`
	Redactions          []Redaction  `json:"redactions,omitempty"`
	Fingerprints        Fingerprints `json:"fingerprints,omitzero"`
	Pass                bool         `json:"pass"`

	gaps []gap
	// saved is set while Pass is the word of the file that the record came from.
	saved bool
}

// Identity tells a trial from the others of its suite.
type Identity struct {
	CaseID, Variant string
	Repeat          int
}

// Identity returns that of the record's trial.
func (r *Record) Identity() Identity { return Identity{r.CaseID, r.Variant, max(r.Repeat, 1)} }

func (i Identity) String() string {
	name := i.CaseID
	if i.Variant != "" {
		name += " [" + i.Variant + "]"
	}
	if i.Repeat > 1 {
		name += " #" + strconv.Itoa(i.Repeat)
	}
	return name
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
	Name string `json:"name,omitempty"`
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
	// Model and Usage are those of a model judge.
	Model            string           `json:"model,omitempty"`
	Usage            *api.StatusUsage `json:"usage,omitempty"`
	EstimatedDollars *float64         `json:"estimatedDollars,omitempty"`
}

// Label names the grade's grader for people.
func (g Grade) Label() string { return label(g.Name, g.Type) }

func label(name, kind string) string {
	if name == "" {
		return kind
	}
	return name + " (" + kind + ")"
}
