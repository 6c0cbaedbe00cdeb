package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// look is how a verdict is shown in every format.
type look struct {
	// Word is also a class in the page's style.
	Word     string `json:"word"`
	Sign     string `json:"sign"`
	icon     string
	headline string
}

var looks = [...]look{
	records.Passed:  {"passed", "✓", "✅", "Passed"},
	records.Failed:  {"failed", "✕", "❌", "Failed"},
	records.Errored: {"error", "!", "⚠️", "Error"},
}

// look is that of the run. What is neither a pass nor a failure has no colour.
func (r *Report) look() look {
	neutral := func(headline string) look { return look{Word: "neutral", icon: "⚪", headline: headline} }
	verdict := r.Summary.Verdict()
	shown := looks[verdict]
	switch {
	case r.Summary.Interrupted:
		shown.headline = "Interrupted"
	case verdict == records.Passed && r.Doubt != "":
		return neutral("No trial failed")
	case verdict == records.Failed && r.Doubt != "":
		shown.headline = "Trials failed"
	case verdict == records.Passed && r.Summary.Shard != "":
		return neutral("Shard " + r.Summary.Shard + " is done")
	}
	return shown
}

// reason says why the run has its verdict. It holds no text of a user's.
func (r *Report) reason() string {
	var sentences []string
	say := func(when bool, format string, args ...any) {
		if when {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	var tries []int
	var dropped, added, errored int
	var worse bool
	for _, pair := range r.baselinePairs() {
		for _, id := range pair.Broke {
			tries = append(tries, pair.Tries(id))
		}
		dropped, added = dropped+len(pair.Dropped), added+len(pair.With(compare.New))
		errored += len(pair.With(compare.NewErrors)) + len(pair.With(compare.OldErrors))
		worse = worse || pair.Verdict == compare.Worse && !pair.ErrorsCouldExplain
	}
	if broke := len(tries); broke > 0 {
		say(true, "%s broke, %s.", textx.Count(broke, "case"), failing(tries))
	}
	say(worse, "The pass rate fell by more than noise.")
	say(dropped > 0, "%s passed less often than on the baseline.", textx.Count(dropped, "case"))
	say(dropped > 0 && !worse && len(tries)+errored == 0, "Over all cases, that is within noise.")
	say(added > 0, "%s failed.", textx.Count(added, "new case"))
	say(errored > 0, "%s had errors.", textx.Count(errored, "case"))
	s := &r.Summary
	say(s.AssertionFailures > 0, "%s did not pass.", textx.Count(s.AssertionFailures, "assertion"))
	say(r.Doubt == "" && s.Failed > 0 && !s.Gated(), "No gate is set, so every trial must pass.")
	return strings.Join(sentences, " ")
}

// failing takes the number of tries of each broken case.
func failing(tries []int) string {
	how := "failing every try"
	if least := slices.Min(tries); least == slices.Max(tries) && least > 1 {
		how = fmt.Sprintf("failing %d of %[1]d tries", least)
	} else if slices.Max(tries) == 1 {
		how = "failing its only try"
	}
	if len(tries) > 1 {
		return "each " + how
	}
	return how
}

// caveats lists what the verdict does not cover.
func (r *Report) caveats() (all []string) {
	if r.Doubt != "" {
		all = append(all, "It is not known whether the run ended, or what its assertions and gates found: "+r.Doubt+".")
	}
	if r.baselineUnused {
		all = append(all, "The verdict did not use this baseline; to gate on it, pass it to run or grade.")
	}
	return all
}

// check is a gate, an assertion, or the run as a whole.
type check struct {
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	Verdict records.Verdict `json:"verdict"`
	Message string          `json:"message"`
	// assertion counts from 1, and is 0 for the other kinds.
	assertion int
}

// checks lists those that did not pass first. Their texts are printable.
func (r *Report) checks() (all []check) {
	add := func(kind, name string, verdict records.Verdict, message string, assertion int) {
		all = append(all, check{kind, textx.Printable(name), verdict, textx.Printable(message), assertion})
	}
	s := &r.Summary
	if r.Doubt != "" || s.Error != "" || s.Interrupted || s.Total != s.ExpectedTotal || s.Total == 0 && s.Shard == "" {
		add("run", "complete", records.Errored, cmp.Or(r.Doubt, s.Error, fmt.Sprintf("%d of %d trials ended", s.Total, s.ExpectedTotal)), 0)
	}
	for _, gate := range s.Gates {
		add("gate", gate.Type, gate.Verdict(), gate.Message, 0)
	}
	for i, assertion := range s.Assertions {
		add("assertion", fmt.Sprint(i+1, ". ", assertion.Label()), assertion.Verdict(), assertion.Message, i+1)
	}
	slices.SortStableFunc(all, func(a, b check) int {
		return cmp.Compare(min(b.Verdict, records.Failed), min(a.Verdict, records.Failed))
	})
	return all
}
