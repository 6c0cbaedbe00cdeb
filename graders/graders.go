// Package graders has the deterministic checks on one trial. Each declares the
// artifacts that it needs, and sees nothing but the trial's record.
package graders

import (
	"encoding/json"
	"fmt"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

// Kind is one type of grader.
type Kind struct {
	// Type is the name that suites use.
	Type string
	// Doc says what passes, in a sentence or two.
	Doc string
	// New returns a pointer to an empty configuration struct. Its json tags are
	// the grader's keys in a suite.
	New func() Check
}

// Builtin returns the kinds that every suite can use.
func Builtin() []Kind {
	return []Kind{
		terminalPhaseKind,
		durationKind,
		statusResultKind,
		structuredOutputKind,
		usageFieldsKind,
		envelopeOutcomeKind,
		envelopeErrorCodeKind,
		executionModelKind,
		envelopeTurnsKind,
		envelopeToolCallsKind,
		eventCountKind,
		toolEventsKind,
		podExitCodeKind,
		jsonPathKind,
		jsonSchemaKind,
		toolSequenceKind,
		exprKind,
	}
}

// Check is a configured grader. It must be safe for concurrent use.
type Check interface {
	// Needs declares the artifacts that Grade reads.
	Needs() records.Needs
	// Expected describes what passes.
	Expected() json.RawMessage
	// Grade is called only with a record that has all the needs. It returns an
	// error when the record cannot decide the question.
	Grade(record *records.Record) (Finding, error)
}

// Preparer is a Check with rules of its own, or work to do once at load.
type Preparer interface {
	Prepare() api.Faults
}

// Trial is what a check may know of the trial that it grades, beside the record.
type Trial struct {
	Model string
	// Row has the columns that the check asked for.
	Row map[string]string
}

// Binder is a Check that depends on its trial.
type Binder interface {
	// Columns names what Bind needs of a dataset's row.
	Columns() []string
	// Bind returns the check for one trial, and leaves this one as it is.
	Bind(trial Trial) (Check, error)
}

// ArgumentReader is a Check that reads tools' arguments.
type ArgumentReader interface {
	// Arguments lists the keys under each tool's name.
	Arguments() api.Keys
}

// IsNegative reports whether a check asks only that something is absent or below
// a limit, as a run that broke off early would satisfy. Such a check says so with
// a method Negative() bool.
func IsNegative(check Check) bool {
	negative, ok := check.(interface{ Negative() bool })
	return ok && negative.Negative()
}

// Finding is what a Check saw.
type Finding struct {
	Pass     bool
	Observed json.RawMessage
	// Message explains a failure that expected and observed do not.
	Message string
}

// Grader is a Check under the type that a suite gave it.
type Grader struct {
	Type string
	// Name is the suite's own for it, if any.
	Name string
	Check

	expected json.RawMessage
}

// Describe asks the check what it expects now, so that no trial has to again.
func (g *Grader) Describe() { g.expected = g.Expectation() }

// Expectation is Expected, as Describe found it if it was called.
func (g Grader) Expectation() json.RawMessage {
	if g.expected != nil {
		return g.expected
	}
	return g.Expected()
}

// Apply adds the grader's grade to a record. Missing evidence, an error and a
// panic all give an errored grade, never a pass.
func (g Grader) Apply(record *records.Record) {
	grade := records.Grade{Type: g.Type, Name: g.Name, Expected: g.Expectation()}
	if finding, err := g.find(record); err != nil {
		grade.Error, grade.Message = true, err.Error()
		record.AddError(grade.Message)
	} else {
		grade.Pass, grade.Observed, grade.Message = finding.Pass, finding.Observed, finding.Message
	}
	record.Grades = append(record.Grades, grade)
}

func (g Grader) find(record *records.Record) (finding Finding, err error) {
	if err := record.RequireReadable(g.Needs()); err != nil {
		return Finding{}, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("grader %s panicked: %v", g.Type, cause)
		}
	}()
	return g.Grade(record)
}

// equal is the finding of a check that wants one value.
func equal[T comparable](want, got T) (Finding, error) {
	return Finding{Pass: got == want, Observed: jsonx.Must(got)}, nil
}

// matches reports whether an optional expectation is met.
func matches[T comparable](want *T, got T) bool { return want == nil || *want == got }
