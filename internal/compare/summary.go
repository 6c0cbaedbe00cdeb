package compare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/stats"
)

// Summary describes one side. What was not measured is nil.
type Summary struct {
	Name string `json:"name"`
	// Variant is the side's own name.
	Variant string `json:"-"`
	Cases   int    `json:"cases"`
	Trials  int    `json:"trials"`
	Passed  int    `json:"passed"`
	// Wrong and Errors both count against PassRate.
	Wrong    int        `json:"wrong"`
	Errors   int        `json:"errors"`
	PassRate float64    `json:"passRate"`
	Interval [2]float64 `json:"interval"`
	// Flaky lists the cases that gave both right and wrong answers.
	Flaky []string `json:"flaky"`
	// PassK goes from k = 1 to the least number of trials of a case, or to 10.
	PassK []PassK `json:"passK"`

	Tokens  *Amount `json:"tokens"`
	Dollars *Amount `json:"dollars"`
	// Estimated is set if some of the dollars come from the suite's prices.
	Estimated    bool    `json:"dollarsEstimated"`
	JudgeTokens  *Amount `json:"judgeTokens"`
	JudgeDollars *Amount `json:"judgeDollars"`
	P50Millis    *int64  `json:"p50Millis"`
	P95Millis    *int64  `json:"p95Millis"`
}

// PassK is the chance, averaged over the cases, that any and that all of K trials pass.
type PassK struct {
	K   int     `json:"k"`
	Any float64 `json:"passAtK"`
	All float64 `json:"passHatK"`
}

// Amount is something consumed, over the trials that measured it.
type Amount struct {
	Total    float64 `json:"total"`
	Mean     float64 `json:"mean"`
	Measured int     `json:"measuredTrials"`
}

func (t total) amount() *Amount {
	if t.measured == 0 {
		return nil
	}
	return &Amount{t.sum, t.sum / float64(t.measured), t.measured}
}

// Summary sums the side up under a name.
func (s *Side) Summary(name string) Summary {
	const maxK = 10
	summary := Summary{
		Name: name, Variant: s.Variant, Cases: len(s.Cases), Flaky: []string{}, Estimated: s.estimated,
		Tokens: s.tokens.amount(), Dollars: s.dollars.amount(), JudgeTokens: s.judgeTokens.amount(), JudgeDollars: s.judgeCost.amount(),
	}
	fewest, counts := maxK, map[stats.Count]int{}
	for id, c := range s.Cases {
		summary.Trials, summary.Passed, summary.Errors = summary.Trials+int(c.Trials), summary.Passed+int(c.Passed), summary.Errors+int(c.Errored)
		fewest = min(fewest, int(c.Trials))
		counts[c.Count()]++
		if (c.Passed > 0 || c.Recovered()) && c.Passed+c.Errored < c.Trials {
			summary.Flaky = append(summary.Flaky, id)
		}
	}
	slices.Sort(summary.Flaky)
	all := stats.Count{Passed: summary.Passed, Trials: summary.Trials}
	summary.Wrong, summary.PassRate, summary.Interval = summary.Trials-summary.Passed-summary.Errors, all.Rate(), all.Interval()
	// In a fixed order, so that the same records give the same digits.
	ordered := slices.SortedFunc(maps.Keys(counts), compareCounts)
	for k := 1; k <= fewest; k++ {
		var anyOf, allOf float64
		for _, count := range ordered {
			anyOf, allOf = anyOf+float64(counts[count])*count.AnyOf(k), allOf+float64(counts[count])*count.AllOf(k)
		}
		summary.PassK = append(summary.PassK, PassK{k, anyOf / float64(len(s.Cases)), allOf / float64(len(s.Cases))})
	}
	if slices.Sort(s.durations); len(s.durations) > 0 {
		summary.P50Millis, summary.P95Millis = new(stats.Percentile(s.durations, 50)), new(stats.Percentile(s.durations, 95))
	}
	return summary
}

func compareCounts(a, b stats.Count) int {
	return cmp.Or(cmp.Compare(a.Trials, b.Trials), cmp.Compare(a.Passed, b.Passed))
}
