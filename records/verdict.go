package records

import (
	"errors"
	"fmt"
	"slices"
)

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
		len(r.Grades) == 0 && !r.saved, len(r.CollectionErrors) > 0, r.Judge != nil && !judged:
		return Errored
	case r.saved && !r.Pass:
		return Failed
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

// RequireReadable is Require for a check that reads text, which in a record that
// has been redacted may be gone.
func (r *Record) RequireReadable(needs Needs) error {
	for _, redaction := range r.Redactions {
		if masked := needs & redaction.Field.holds(); masked != 0 {
			return fmt.Errorf("%v was masked in the record, so it cannot be checked", masked)
		}
	}
	return r.Require(needs)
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

// Reopen readies a saved record for checks that decide anew whether it passes, and drops its judgement.
func (r *Record) Reopen() { r.saved, r.Judge = false, nil }

// Dollars returns the run's cost, as measured or else as estimated, or nil.
func (r *Record) Dollars() *float64 {
	if r.StatusUsage != nil && r.StatusUsage.Dollars != nil {
		return r.StatusUsage.Dollars
	}
	return r.EstimatedDollars
}

// Verdict returns the grade's kind of result.
func (g Grade) Verdict() Verdict { return verdictOf(g.Pass, g.Error) }

// Verdict returns the judgement's kind of result.
func (j *Judgement) Verdict() Verdict { return verdictOf(j.Pass && j.Error == "", j.Error != "") }
