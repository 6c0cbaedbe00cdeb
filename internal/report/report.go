// Package report writes JUnit, Markdown and HTML from redacted records, and from nothing else of a run.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// Report is what the formats share.
type Report struct {
	// Summary has the records' own counts. Whole is false if there was no summary
	// to say whether the run ended, and what its assertions and gates found.
	Summary records.Summary
	Whole   bool
	// Variants is always set, and Baseline for a run that has one.
	Variants, Baseline *compare.Report

	trials []trial
	// detailed counts, by verdict, the trials that have their details.
	detailed [records.Errored + 1]int
	study    *compare.Study
}

// maxDetailed bounds the memory and the size of a report on a very large run.
const maxDetailed = 20_000

// trial is what a report shows of a record.
type trial struct {
	records.Identity
	verdict      records.Verdict
	millis       int64
	confirmation bool
	details      *details
}

type details struct {
	Description string   `json:"description,omitempty"`
	Answer      *string  `json:"answer,omitempty"`
	Grades      []grade  `json:"grades,omitempty"`
	Errors      []string `json:"errors,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	Tokens      *int64   `json:"tokens,omitempty"`
}

type grade struct {
	Label    string          `json:"label"`
	Verdict  records.Verdict `json:"verdict"`
	Expected string          `json:"expected,omitempty"`
	Observed string          `json:"observed,omitempty"`
	Message  string          `json:"message,omitempty"`
}

// Load reads the records that wanted accepts.
func Load(wanted func(id, variant string) bool, paths ...string) (*Report, error) {
	r := &Report{}
	var err error
	r.study, err = compare.Load(func(record *records.Record) bool {
		if !wanted(record.CaseID, record.Variant) {
			return false
		}
		r.add(record)
		return true
	}, paths...)
	if errors.Is(err, compare.ErrNoRecords) {
		r.study, err = &compare.Study{}, nil
	}
	if err != nil {
		return nil, err
	}
	r.Summary.ExpectedTotal, r.Variants = r.Summary.Total, compare.Variants(r.study)
	order := map[string]int{}
	for i, variant := range r.Variants.Variants {
		order[variant.Name] = i
	}
	slices.SortStableFunc(r.trials, func(a, b trial) int {
		return cmp.Or(naturally(a.CaseID, b.CaseID), cmp.Compare(order[a.Variant], order[b.Variant]), cmp.Compare(a.Repeat, b.Repeat))
	})
	return r, nil
}

// naturally puts row-2 before row-10.
func naturally(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func (r *Report) add(record *records.Record) {
	if s := &r.Summary; !record.Confirmation {
		if s.Add(record); s.StartedAt.IsZero() || record.StartedAt.Before(s.StartedAt) {
			s.Suite, s.StartedAt = record.Suite, record.StartedAt
		}
	}
	t := trial{Identity: record.Identity(), verdict: record.Verdict(), millis: record.DurationMillis, confirmation: record.Confirmation}
	if r.detailed[t.verdict]++; r.detailed[t.verdict] <= maxDetailed {
		t.details = detailsOf(record)
	}
	r.trials = append(r.trials, t)
}

func detailsOf(record *records.Record) *details {
	const maxAnswerBytes = 4096
	d := &details{Description: record.Description, Reason: record.Reason, Tokens: record.StatusUsage.Total()}
	if record.StatusResult != nil {
		d.Answer = new(strings.Clone(excerpt(*record.StatusResult, maxAnswerBytes)))
	}
	for _, g := range record.Grades {
		d.Grades = append(d.Grades, grade{g.Label(), g.Verdict(), string(g.Expected), string(g.Observed), g.Message})
	}
	if judge := record.Judge; judge != nil {
		judged := grade{Label: "judge", Verdict: judge.Verdict(), Message: cmp.Or(judge.Error, judge.Rationale)}
		if judge.Score != nil {
			judged.Observed = fmt.Sprint("score ", *judge.Score)
		}
		d.Grades = append(d.Grades, judged)
	}
	d.Errors = slices.DeleteFunc(slices.Clone(record.CollectionErrors), func(message string) bool {
		return slices.ContainsFunc(d.Grades, func(g grade) bool { return g.Message == message })
	})
	return d
}

func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return textx.Clip(text, limit) + "…"
}

// why lists what kept a trial from passing, the cause first.
func (t trial) why() (lines []string) {
	if t.details == nil {
		return []string{"see the records"}
	}
	lines = slices.Clone(t.details.Errors)
	for _, g := range t.details.Grades {
		if g.Verdict == records.Passed {
			continue
		}
		lines = append(lines, strings.TrimSuffix(g.Label+": "+g.Message, ": "))
		for _, side := range [][2]string{{"expected", g.Expected}, {"observed", g.Observed}} {
			if side[1] != "" && g.Verdict == records.Failed {
				lines = append(lines, "  "+side[0]+": "+side[1])
			}
		}
	}
	if t.details.Reason != "" {
		lines = append(lines, "reason: "+t.details.Reason)
	}
	if len(lines) == 0 {
		lines = []string{"it did not pass"}
	}
	return lines
}

// Conclude adds what only a run's summary knows.
func (r *Report) Conclude(summary records.Summary) {
	counted := r.Summary
	if summary.Error == "" && (summary.Total != counted.Total || summary.Passed != counted.Passed) {
		summary.Error = "the summary is not that of these records"
	}
	summary.Total, summary.Passed, summary.Failed, summary.Errored = counted.Total, counted.Passed, counted.Failed, counted.Errored
	r.Summary, r.Whole = summary, true
}

// CompareWith adds the comparison with earlier records.
func (r *Report) CompareWith(baseline string) error {
	base, err := compare.Load(nil, baseline)
	if err == nil {
		r.Baseline = compare.Between(base, r.study)
	}
	return err
}

// headline is the verdict in a word or three.
func (r *Report) headline() string {
	switch verdict := r.Summary.Verdict(); {
	case r.Summary.Interrupted:
		return "Interrupted"
	case verdict == records.Passed && !r.Whole:
		return "No trial failed"
	case verdict == records.Passed && r.Summary.Shard != "":
		return "Shard " + r.Summary.Shard + " is done"
	default:
		return [...]string{"Passed", "Failed", "Not measured"}[verdict]
	}
}

const withoutSummary = "These records came without their summary, so it is not known whether the run ended, or what its assertions and gates found."

// check is a gate, an assertion, or the run as a whole.
type check struct {
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	Verdict records.Verdict `json:"verdict"`
	Message string          `json:"message"`
}

// checks lists those that did not pass first.
func (r *Report) checks() (all []check) {
	s := &r.Summary
	if s.Error != "" || s.Interrupted || s.Total != s.ExpectedTotal || s.Total == 0 && s.Shard == "" {
		all = append(all, check{"run", "complete", records.Errored, cmp.Or(s.Error, fmt.Sprintf("%d of %d trials ended", s.Total, s.ExpectedTotal))})
	}
	for _, gate := range s.Gates {
		all = append(all, check{"gate", gate.Type, gate.Verdict(), gate.Message})
	}
	for i, assertion := range s.Assertions {
		all = append(all, check{"assertion", fmt.Sprint(i+1, ". ", assertion.Label()), assertion.Verdict(), assertion.Message})
	}
	slices.SortStableFunc(all, func(a, b check) int {
		return cmp.Compare(min(b.Verdict, records.Failed), min(a.Verdict, records.Failed))
	})
	return all
}

// pairs lists the comparisons with the baseline, and then those between variants.
func (r *Report) pairs() []compare.Pair {
	if r.Baseline == nil {
		return r.Variants.Pairs
	}
	return slices.Concat(r.Baseline.Pairs, r.Variants.Pairs)
}

// worst returns the first trial that did not pass of up to so many cases in their
// variants. Those that are news against the baseline come first, and are counted.
func (r *Report) worst(limit int) (worst []trial, news int) {
	isNews := map[records.Identity]bool{}
	for _, pair := range cmp.Or(r.Baseline, &compare.Report{}).Pairs {
		for _, id := range slices.Concat(pair.Broke, pair.Added) {
			isNews[records.Identity{CaseID: id, Variant: pair.Variant}] = true
		}
	}
	var others []trial
	var last records.Identity
	for _, t := range r.trials {
		switch key := (records.Identity{CaseID: t.CaseID, Variant: t.Variant}); {
		case t.verdict == records.Passed || key == last:
		case r.Baseline != nil && (isNews[key] || t.verdict == records.Errored):
			worst, last = append(worst, t), key
		case len(others) < limit:
			others, last = append(others, t), key
		}
	}
	news = min(len(worst), limit)
	worst = append(worst[:news], others...)
	return worst[:min(len(worst), limit)], news
}
