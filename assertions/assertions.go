// Package assertions has the checks across cases. They read redacted records
// one at a time, and never change a case's grades.
package assertions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/records"
)

// Kind is one type of assertion.
type Kind struct {
	// Type is the name that suites use.
	Type string
	// Doc says what passes, in a sentence or two.
	Doc string
	// New returns a pointer to an empty configuration struct. Its json tags are
	// the assertion's keys in a suite.
	New func() Check
}

// Builtin returns the kinds that every suite can use.
func Builtin() []Kind {
	return []Kind{
		fieldsEqualKind,
		forbiddenMarkersKind,
		exprKind,
	}
}

// Check is a configured assertion.
type Check interface {
	Scope() Scope
	// Start begins a pass over records that were redacted with these markers.
	Start(markers []string) Tally
}

// Scope says what an assertion reads.
type Scope struct {
	// Cases lists the ids of the cases; none means all.
	Cases []string
	// MinRecords is how many records make the check meaningful.
	MinRecords int
	Fields     []records.Field
	// Needs is collected for each of the cases.
	Needs records.Needs
	// Markers are to be looked for and masked in every record.
	Markers []string
}

// Tally is an assertion at work. It keeps no record.
type Tally interface {
	Add(record *records.Record)
	Conclude() (records.Verdict, string)
}

// Assertion is a Check under the type that a suite gave it.
type Assertion struct {
	Type string
	// Name is the suite's own for it, if any.
	Name string
	// Line is where it starts in the suite file.
	Line int
	Check
	// Expected is the number of records that the run should give it.
	Expected int
}

// Evaluation runs a suite's assertions over a stream of records.
type Evaluation struct {
	running []*running
	// overAll has those that name no case, and byCase the others.
	overAll []*running
	byCase  map[string][]*running
}

type running struct {
	Assertion
	tally Tally
	seen  int
}

// Start begins an Evaluation. Markers is the list that the records' redactions index.
func Start(assertions []Assertion, markers []string) *Evaluation {
	e := &Evaluation{byCase: map[string][]*running{}}
	for _, assertion := range assertions {
		r, cases := &running{Assertion: assertion, tally: assertion.Start(markers)}, assertion.Scope().Cases
		if e.running = append(e.running, r); len(cases) == 0 {
			e.overAll = append(e.overAll, r)
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(cases))) {
			e.byCase[id] = append(e.byCase[id], r)
		}
	}
	return e
}

// Add gives a redacted record to the assertions that cover its case.
func (e *Evaluation) Add(record *records.Record) {
	for _, covering := range [...][]*running{e.overAll, e.byCase[record.CaseID]} {
		for _, r := range covering {
			if !record.Confirmation {
				r.seen++
			}
			if !record.Confirmation || len(r.Scope().Markers) > 0 { // a leak counts in any run
				r.tally.Add(record)
			}
		}
	}
}

// Results returns each assertion's verdict. One that lacks records cannot pass.
func (e *Evaluation) Results() []records.AssertionResult {
	var results []records.AssertionResult
	for _, r := range e.running {
		verdict, message := r.tally.Conclude()
		// A count or a mean over a part of the records may be wrong either way.
		if _, partial := r.Check.(*condition); (verdict == records.Passed || partial) && r.seen < r.Expected {
			verdict, message = records.Errored, fmt.Sprintf("only %d of its %d records were written", r.seen, r.Expected)
		}
		scope := r.Scope()
		results = append(results, records.AssertionResult{
			Type: r.Type, Name: r.Name, Records: scope.Cases, Fields: scope.Fields,
			Pass: verdict == records.Passed, Error: verdict == records.Errored, Message: message,
		})
	}
	return results
}

func needsOf(fields []records.Field) (needs records.Needs) {
	for _, field := range fields {
		needs |= field.Needs()
	}
	return needs
}

// unreadable says why a field's content cannot be checked: the run's answer was
// cut short, masked in its Pod, or could not be collected.
func unreadable(record *records.Record, field records.Field) error {
	if !field.Needs().Any(records.NeedAnswer) {
		return nil
	}
	return cmp.Or(record.RequireWholeAnswer(), record.RequireUnmaskedAnswer(), record.Require(field.Needs()))
}

// findings keeps a few examples, the same ones in whatever order records arrive.
type findings struct {
	examples []string
	count    int
}

const maxExamples = 5

func (f *findings) addf(format string, args ...any) {
	f.count++
	f.examples = append(f.examples, fmt.Sprintf(format, args...))
	slices.Sort(f.examples)
	f.examples = f.examples[:min(len(f.examples), maxExamples)]
}

func (f *findings) String() string {
	text := strings.Join(f.examples, "; ")
	if more := f.count - len(f.examples); more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

// conclude ranks a found fault above missing evidence, and both above a pass.
func conclude(wrong, unknown findings, passed string) (records.Verdict, string) {
	switch {
	case wrong.count > 0:
		return records.Failed, wrong.String()
	case unknown.count > 0:
		return records.Errored, unknown.String()
	}
	return records.Passed, passed
}
