package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/stats"
)

// Verdict says how a candidate stands to its base.
type Verdict string

// The verdicts.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Inconclusive Verdict = "inconclusive"
)

// Report compares two or more sides.
type Report struct {
	// Pair is the one of Pairs that matters most: the first that is worse than the
	// baseline, or else the first with a case in common. It is nil without Pairs.
	*Pair
	Variants []Summary `json:"variants"`
	Pairs    []Pair    `json:"pairs"`
}

// Pair compares two sides over the cases that both have.
type Pair struct {
	Base      string `json:"base"`
	Candidate string `json:"candidate"`
	// Variant is the one that two files are compared in.
	Variant string  `json:"variant,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Difference is the candidate's pass rate less the base's, averaged over the
	// cases. It is nil, like Interval and P, without a case in common.
	Difference *float64    `json:"difference"`
	Interval   *[2]float64 `json:"interval"`
	// P is corrected for the number of pairs in the report.
	P     *float64 `json:"p"`
	Cases int      `json:"cases"`
	// RepeatsToSettle is nil unless an inconclusive difference is not zero.
	RepeatsToSettle *int `json:"repeatsToSettle"`
	// Errors counts the trials on both sides that could not be measured.
	Errors int `json:"errors"`
	// ErrorsCouldExplain is set if the verdict would not stand had the losing side's errors passed.
	ErrorsCouldExplain bool `json:"errorsCouldExplain"`

	// Broke and Fixed list the cases that went from all passes to none, and back.
	Broke   []string `json:"broke"`
	Fixed   []string `json:"fixed"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Dropped and Recovered list the cases of those standings. They are empty between the variants of one run.
	Dropped   []string `json:"dropped"`
	Recovered []string `json:"recovered"`

	// Differs lists what is not the same on both sides; nil without fingerprints.
	Differs []string `json:"differs"`
	// Confounded is set if more than one thing differs.
	Confounded bool `json:"confounded"`

	measured        stats.Difference
	base, candidate map[string]*Case
}

// Variants compares each variant of a study with each that comes before it.
func Variants(study *Study) *Report {
	report, sides := &Report{Pairs: []Pair{}}, study.Sides()
	for i, base := range sides {
		report.Variants = append(report.Variants, base.Summary(base.Variant))
		for _, candidate := range sides[i+1:] {
			report.Pairs = append(report.Pairs, pair(base.Variant, candidate.Variant, base.Cases, candidate.Cases))
		}
	}
	report.decide(len(sides) - 1)
	return report
}

// Between compares each variant of a candidate with the base's of the same name.
func Between(base, candidate *Study) *Report {
	report := &Report{Pairs: []Pair{}}
	variants := candidate.Sides()
	for _, side := range base.Sides() {
		if candidate.sides[side.Variant] == nil {
			variants = append(variants, side)
		}
	}
	for _, variant := range variants {
		names := [2]string{strings.TrimSpace("base " + variant.Variant), strings.TrimSpace("candidate " + variant.Variant)}
		var cases [2]map[string]*Case
		for i, study := range []*Study{base, candidate} {
			if side := study.sides[variant.Variant]; side != nil {
				cases[i], report.Variants = side.Cases, append(report.Variants, side.Summary(names[i]))
			}
		}
		p := pair(names[0], names[1], cases[0], cases[1])
		p.Variant, p.Dropped, p.Recovered = variant.Variant, p.With(Dropped), p.With(Recovered)
		report.Pairs = append(report.Pairs, p)
	}
	report.decide(len(report.Pairs))
	return report
}

func pair(baseName, candidateName string, base, candidate map[string]*Case) Pair {
	p := Pair{
		Base: baseName, Candidate: candidateName, Verdict: Inconclusive, base: base, candidate: candidate,
		Broke: []string{}, Fixed: []string{}, Added: []string{}, Removed: []string{}, Dropped: []string{}, Recovered: []string{},
	}
	var counts []stats.Pair
	var differs [len(aspectNames)]bool
	for _, id := range slices.Sorted(maps.Keys(candidate)) {
		before, after := base[id], candidate[id]
		switch {
		case before == nil:
			p.Added = append(p.Added, id)
			continue
		case after.BrokeSince(before):
			p.Broke = append(p.Broke, id)
		case before.Passed == 0 && before.Measured() && after.Passed == after.Trials:
			p.Fixed = append(p.Fixed, id)
		}
		counts, p.Errors = append(counts, stats.Pair{Base: before.Count(), Candidate: after.Count()}), p.Errors+int(before.Errored+after.Errored)
		if before.aspects[0] != 0 && after.aspects[0] != 0 {
			p.Differs = []string{}
			for i := range differs {
				differs[i] = differs[i] || before.aspects[i] != after.aspects[i]
			}
		}
	}
	for id := range base {
		if candidate[id] == nil {
			p.Removed = append(p.Removed, id)
		}
	}
	slices.Sort(p.Removed)
	for i, name := range aspectNames {
		if differs[i] {
			p.Differs = append(p.Differs, name)
		}
	}
	if p.Cases, p.Confounded = len(counts), len(p.Differs) > 1; p.Cases > 0 {
		p.measured = stats.Compare(counts)
		p.Difference, p.Interval = new(p.measured.Mean), new(p.measured.Interval)
	}
	return p
}

// restsOnErrors tests a decided pair again, with the loser's errors counted as passes.
func (p *Pair) restsOnErrors(comparisons int) bool {
	winner, loser := p.candidate, p.base
	if p.Verdict == Worse {
		winner, loser = loser, winner
	}
	var counts []stats.Pair
	var errors int32
	for _, id := range slices.Sorted(maps.Keys(loser)) {
		if c := loser[id]; winner[id] != nil {
			errors += c.Errored
			counts = append(counts, stats.Pair{Base: stats.Count{Passed: int(c.Passed + c.Errored), Trials: int(c.Trials)}, Candidate: winner[id].Count()})
		}
	}
	if errors == 0 {
		return false
	}
	lead := stats.Compare(counts)
	return lead.Mean <= 0 || lead.P*float64(comparisons) > stats.Alpha
}

// decide gives the verdicts. The first so many pairs are those with the baseline.
func (r *Report) decide(withBaseline int) {
	var tested []*Pair
	var values []float64
	for i := range r.Pairs {
		if p := &r.Pairs[i]; p.Cases > 0 {
			tested, values = append(tested, p), append(values, p.measured.P)
		}
	}
	for i, corrected := range stats.Holm(values) {
		p := tested[i]
		switch p.P = &corrected; {
		case corrected <= stats.Alpha && *p.Difference > 0:
			p.Verdict = Better
		case corrected <= stats.Alpha:
			p.Verdict = Worse
		case *p.Difference != 0:
			p.RepeatsToSettle = new(p.measured.RepeatsToSettle(len(tested)))
		}
		p.ErrorsCouldExplain = p.Verdict != Inconclusive && p.restsOnErrors(len(tested))
	}
	switch worse := slices.IndexFunc(r.Pairs[:max(withBaseline, 0)], func(p Pair) bool { return p.Verdict == Worse }); {
	case worse >= 0:
		r.Pair = &r.Pairs[worse]
	case len(tested) > 0:
		r.Pair = tested[0]
	case len(r.Pairs) > 0:
		r.Pair = &r.Pairs[0]
	}
}
