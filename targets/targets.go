// Package targets defines the places where a trial can run. Each target is a
// package below this one.
package targets

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// LogTailBytes is how much of a log a target keeps for Request.KeepLog. It is
// far more than is shown, so that secrets in the shown part are whole and can
// be masked.
const LogTailBytes = 128 << 10

// Request is all that a target learns of a trial.
type Request struct {
	Suite, CaseID string
	// Variant is empty in a suite without variants. Repeat counts from 1.
	Variant   string
	Repeat    int
	Namespace string
	Spec      *api.AgentRunSpec
	// Needs is what the target may fetch.
	Needs records.Needs
	// ToolArguments lists, under each tool, the arguments that may be kept.
	ToolArguments api.Keys
	// Timeout is how long to wait for a run that has started to end.
	Timeout time.Duration
	// KeepLog asks for the end of the log, to show on the terminal.
	KeepLog bool
}

// Target runs AgentRuns. A runner calls Admit for every trial, then Open, then
// Run from several goroutines, and last Close.
type Target interface {
	// String names the target for people.
	String() string
	// Supplies returns the artifacts that the target can observe.
	Supplies() records.Needs
	// Admit returns the reasons why the target cannot run a spec. It starts
	// nothing and contacts nothing.
	Admit(request *Request) api.Faults
	// Open makes ready for the admitted trials. After an error there is nothing to close.
	Open(ctx context.Context) error
	// Credentials returns the secret values that an open target knows.
	Credentials() []string
	// Concurrency returns how many trials suit an open target at once.
	Concurrency() int
	// Run does one run and removes what it made for it. What goes wrong is part
	// of the observation; nil means that ctx ended before the run did.
	Run(ctx context.Context, request *Request) *records.Observation
	// Close removes all that is left.
	Close() error
}

// Namer gives the runs of one invocation names that are unique, readable and
// short enough for a Kubernetes label. It is safe for concurrent use.
type Namer struct {
	// Invocation is a random id.
	Invocation string
	runs       atomic.Int64
}

// NewNamer returns the Namer of a new invocation.
func NewNamer() *Namer { return &Namer{Invocation: strings.ToLower(rand.Text()[:10])} }

// Next returns a new name for a run.
func (n *Namer) Next(request *Request) string {
	const maxName = 63
	suffix := "-" + n.Invocation + "-" + strconv.FormatInt(n.runs.Add(1), 10)
	return textx.Slug(request.Suite+"-"+request.CaseID, maxName-len(suffix)) + suffix
}

// Surroundings describes what a run gets from its target and not from its spec,
// for fingerprints. Each text changes with what it stands for, and holds no secret.
type Surroundings struct {
	Tools, Context, Program string
	// BuiltIn is set if no code of the user's takes part.
	BuiltIn bool
}

// Surrounder is a Target that adds something to a run. It is safe for concurrent use.
type Surrounder interface {
	Surroundings(request *Request) Surroundings
}

// Variables returns what a runtime is told of the trial, beside the spec.
func (r *Request) Variables() []api.EnvVar {
	if r.Repeat <= 1 || r.Spec.Variable(api.EnvRepeat) != nil {
		return nil
	}
	return []api.EnvVar{{Name: api.EnvRepeat, Value: new(strconv.Itoa(r.Repeat)), Literal: true}}
}
