package report

import (
	"cmp"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/records"
)

// failure is the first trial that did not pass of a case in a variant.
type failure struct {
	trial
	// pair is the variant's comparison with the baseline. Without one, what follows is zero.
	pair     *compare.Pair
	standing compare.Standing
	fall     float64
}

// failures lists the gravest first.
func (r *Report) failures() (all []failure) {
	pairs := map[string]*compare.Pair{}
	for _, pair := range r.baselinePairs() {
		pairs[pair.Variant] = &pair
	}
	var last records.Identity
	for _, t := range r.trials {
		key := records.Identity{CaseID: t.CaseID, Variant: t.Variant}
		if t.verdict == records.Passed || t.confirmation || key == last {
			continue
		}
		f := failure{trial: t, pair: pairs[t.Variant]}
		if f.pair != nil {
			f.standing, f.fall = f.pair.Standing(t.CaseID), f.pair.Fall(t.CaseID)
		}
		all, last = append(all, f), key
	}
	slices.SortStableFunc(all, func(a, b failure) int {
		return cmp.Or(cmp.Compare(a.standing, b.standing), cmp.Compare(b.fall, a.fall))
	})
	return all
}

func (f failure) title() string {
	if f.standing == compare.Dropped {
		return records.Identity{CaseID: f.CaseID, Variant: f.Variant}.String() + " " + f.pair.Shift(f.CaseID)
	}
	return f.String()
}

// section is the heading under which the failure is listed.
func (f failure) section() string {
	switch {
	case f.pair == nil:
		return "Trials that did not pass"
	case f.standing <= compare.New:
		return "New failures"
	case f.standing <= compare.OldErrors:
		return "Errors"
	case f.standing == compare.Recovered:
		return "Flaky: a confirming rerun passed"
	}
	return "Already failing on the baseline"
}

// isNews is false for what is no worse than on the baseline. A case that recovered
// is noise, unless its variant as a whole is worse.
func (f failure) isNews() bool {
	return f.standing <= compare.NewErrors || f.standing == compare.Recovered && f.pair.Verdict == compare.Worse
}
