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
	// Summary has the records' own counts.
	Summary records.Summary
	// Doubt says why there is no summary of the run itself, until Conclude brings one.
	Doubt string
	// Variants is always set, and Baseline for a run that has one.
	Variants, Baseline *compare.Report

	trials []trial
	// detailed counts, by verdict, the trials that have their details.
	detailed [records.Errored + 1]int
	study    *compare.Study
	wanted   func(id, variant string) bool
	// baselineUnused is set if the run's gates did not rest on Baseline.
	baselineUnused bool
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
	r := &Report{Doubt: "these records came without their summary", wanted: wanted}
	var err error
	r.study, err = compare.Load(func(record *records.Record) bool {
		if !wanted(record.CaseID, record.Variant) {
			if !record.Confirmation {
				r.Summary.IgnoredRecords++
			}
			return false
		}
		r.add(record)
		return true
	}, paths...)
	if err != nil && !errors.Is(err, compare.ErrNoRecords) {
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
		d.Grades = append(d.Grades, grade{textx.Printable(g.Label()), g.Verdict(), string(g.Expected), string(g.Observed), g.Message})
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

func printable(texts []string) []string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = textx.Printable(text)
	}
	return shown
}

// why lists, in printable lines, what kept a trial from passing, the cause first.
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
	return printable(lines)
}

// Describes reports whether a summary is that of these records, or of a run of their
// suite that never got to write its own.
func (r *Report) Describes(summary *records.Summary) bool {
	unfinished := summary.RecordsDigest == 0 && summary.Error != ""
	return (r.Summary.Total == 0 || summary.Suite == r.Summary.Suite) && (unfinished || summary.RecordsDigest == r.study.Digest)
}

// Conclude adds what only the run's own summary knows.
func (r *Report) Conclude(summary records.Summary) {
	counted := r.Summary
	summary.Total, summary.Passed, summary.Failed, summary.Errored = counted.Total, counted.Passed, counted.Failed, counted.Errored
	summary.IgnoredRecords += counted.IgnoredRecords
	r.Summary, r.Doubt = summary, ""
}

// CompareWith adds the comparison with earlier records. It comes after Conclude.
func (r *Report) CompareWith(path string) error {
	run := compare.Run{FirstVariant: r.study.FirstVariant(), Selects: r.wanted}
	if r.Summary.Shard == "" && r.Summary.Total > 0 {
		run.Overlaps = r.study.Overlaps
	}
	base, err := compare.LoadBaseline(path, run)
	if err == nil && r.Summary.Total > 0 {
		r.Baseline, r.baselineUnused = compare.Between(base, r.study), base.Digest != r.Summary.BaselineDigest
	}
	return err
}

func (r *Report) baselinePairs() []compare.Pair {
	if r.Baseline == nil {
		return nil
	}
	return r.Baseline.Pairs
}
