package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Pair is one case on two sides, each with at least one trial.
type Pair struct{ Base, Candidate Count }

// variance is that of the difference of the rates when the results are shuffled.
func (p Pair) variance() float64 {
	passed, trials := float64(p.Base.Passed+p.Candidate.Passed), float64(p.Base.Trials+p.Candidate.Trials)
	return passed * (trials - passed) / (trials - 1) / float64(p.Base.Trials) / float64(p.Candidate.Trials)
}

// Difference compares two sides over the same cases.
type Difference struct {
	// Mean is the candidate's pass rate less the base's, averaged over the cases.
	Mean float64
	// Interval covers the true Mean at least 95% of the time.
	Interval [2]float64
	// P is the two-sided p-value of the exact within-case permutation test.
	P float64

	// variance is that of Mean, and repeats the harmonic mean of the cases' trials.
	variance, repeats float64
}

// Compare takes at least one pair.
func Compare(pairs []Pair) Difference {
	var d Difference
	var inverseTrials float64
	for _, pair := range pairs {
		d.Mean += pair.Candidate.Rate() - pair.Base.Rate()
		d.variance += pair.variance()
		inverseTrials += (1/float64(pair.Base.Trials) + 1/float64(pair.Candidate.Trials)) / 2
	}
	cases := float64(len(pairs))
	const rounding = 1e12
	d.Mean = float64(int64(math.Round(d.Mean/cases*rounding))) / rounding // by way of a whole number, which has no -0
	d.variance, d.repeats = d.variance/cases/cases, cases/inverseTrials

	// The tail is the one on the side of the mean: with unequal repeats, the count
	// of passes may lean the other way, which settles nothing.
	switch atMost, atLeast := tails(pairs); {
	case d.Mean < 0:
		d.P = min(1, 2*atMost)
	case d.Mean > 0:
		d.P = min(1, 2*atLeast)
	default:
		d.P = 1
	}

	// The normal interval with a continuity correction. Its floor stands for the
	// failures too rare to have been seen, as in the Wilson interval.
	z, trials := mathext.NormalQuantile(1-Alpha/2), cases*d.repeats
	half := z*max(math.Sqrt(d.variance), z/trials) + 1/trials
	low, high := max(d.Mean-half, -1), min(d.Mean+half, 1)
	switch { // where the approximation and the exact test disagree about zero, the test is right
	case d.P > Alpha:
		low, high = min(low, 0), max(high, 0)
	case d.Mean > 0:
		low = max(low, 0)
	default:
		high = min(high, 0)
	}
	d.Interval = [2]float64{low, high}
	return d
}

// RepeatsToSettle returns how many repeats of each case would show a true
// difference of Mean four times in five, among so many comparisons. It is 0 if Mean is.
func (d Difference) RepeatsToSettle(comparisons int) int {
	const power, most = 0.8, 1e9
	if d.Mean == 0 {
		return 0
	}
	z := mathext.NormalQuantile(1-Alpha/2/float64(comparisons)) + mathext.NormalQuantile(power)
	return int(min(most, max(math.Ceil(d.repeats*z*z*d.variance/(d.Mean*d.Mean)), math.Round(d.repeats)+1)))
}

// Holm returns the p-values corrected for their number.
func Holm(values []float64) []float64 {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	corrected, floor := make([]float64, len(values)), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, values[i]*float64(len(values)-rank)))
		corrected[i] = floor
	}
	return corrected
}
