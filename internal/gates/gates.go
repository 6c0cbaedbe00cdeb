// Package gates decides whether a run is good enough when not every trial has to pass.
package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

const (
	// Confirmations is how many reruns must fail before a case counts as broken.
	Confirmations = 3

	maxNamed = 10
	// slack keeps 0.1 + 0.2 from missing 0.3.
	slack = 1e-9
)

// misses sorts what misses a gate by whether it would if its errors had passed.
type misses struct{ wrong, errored []string }

func (m *misses) check(name string, passed, errored, trials int, least float64) {
	switch wanted := least*float64(trials) - slack; {
	case float64(passed+errored) < wanted:
		m.wrong = append(m.wrong, name)
	case float64(passed) < wanted:
		m.errored = append(m.errored, name)
	}
}

func (m *misses) result(gate, passed, missed string) records.GateResult {
	slices.Sort(m.wrong)
	slices.Sort(m.errored)
	all := slices.Concat(m.wrong, m.errored)
	if len(all) == 0 {
		return records.GateResult{Type: gate, Pass: true, Message: passed}
	}
	return records.GateResult{Type: gate, Error: len(m.wrong) == 0, Message: missed + ": " + textx.Some(all, maxNamed)}
}

func label(id string, side *compare.Side) string {
	return records.Identity{CaseID: id, Variant: side.Variant}.String()
}

func (m *misses) checkCase(id string, side *compare.Side, least float64) {
	c := side.Cases[id]
	if float64(c.Passed) < least*float64(c.Trials) {
		m.check(fmt.Sprintf("%s (%d of %d)", label(id, side), c.Passed, c.Trials), int(c.Passed), int(c.Errored), int(c.Trials), least)
	}
}

// PassRates applies a suite's gate to each variant.
func PassRates(gate suites.Gate, study *compare.Study) (results []records.GateResult) {
	if least := gate.MinPassRate; least != nil {
		var missed misses
		var rates []string
		for _, side := range study.Sides() {
			s := side.Summary(side.Variant)
			rate := strings.TrimSpace(fmt.Sprintf("%s %s (%d of %d)", s.Name, compare.Percent(s.PassRate), s.Passed, s.Trials))
			rates = append(rates, rate)
			missed.check(rate, s.Passed, s.Errors, s.Trials, *least)
		}
		results = append(results, missed.result("minPassRate", "at least "+compare.Percent(*least)+": "+textx.Some(rates, maxNamed), "below "+compare.Percent(*least)))
	}
	if least := gate.MinCasePassRate; least != nil {
		var missed misses
		for _, side := range study.Sides() {
			for id := range side.Cases {
				missed.checkCase(id, side, *least)
			}
		}
		results = append(results, missed.result("minCasePassRate", "every case is at "+compare.Percent(*least)+" or more", "below "+compare.Percent(*least)))
	}
	return results
}

// Baseline tolerates what failed before. Report compares the run with base, and
// leastOfNew is the share of a new case's trials that must pass.
func Baseline(base, run *compare.Study, report *compare.Report, leastOfNew float64) []records.GateResult {
	var broken, added, errored misses
	var recovered []string
	for _, side := range run.Sides() {
		for id, c := range side.Cases {
			switch before := base.Case(id, side.Variant); {
			case !before.Measured(): // an outage is no known failure
				added.checkCase(id, side, leastOfNew)
			case c.Recovered():
				recovered = append(recovered, label(id, side))
			case c.BrokeSince(before) && c.Confirmations[records.Failed] < Confirmations:
				broken.errored = append(broken.errored, label(id, side)+" (not confirmed by reruns)")
			case c.BrokeSince(before):
				broken.wrong = append(broken.wrong, label(id, side))
			}
			if c.Errored > 0 {
				errored.errored = append(errored.errored, label(id, side))
			}
		}
	}
	breakage := broken.result("baseline.broken", "no case broke", "always passed before, and now never")
	if slices.Sort(recovered); len(recovered) > 0 {
		breakage.Message += "; flaky, as a rerun passed: " + textx.Some(recovered, maxNamed)
	}
	results := []records.GateResult{
		{Type: "baseline.passRate", Error: true, Message: "no trial can be compared"}, breakage,
		added.result("baseline.new", "no new case fails", "new to the baseline, and not passing"),
		errored.result("baseline.errors", "every trial was measured", "could not be measured"),
	}
	if pair := report.Pair; pair != nil && pair.Cases > 0 {
		results[0].Pass, results[0].Message = pair.Verdict != compare.Worse, pair.Sentence()
		results[0].Error = !results[0].Pass && onlyErrors(run)
	}
	return results
}

// onlyErrors reports whether no trial gave a wrong answer.
func onlyErrors(run *compare.Study) bool {
	return !slices.ContainsFunc(run.Sides(), func(side *compare.Side) bool { return side.Summary("").Wrong > 0 })
}
