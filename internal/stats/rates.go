package stats

import "gonum.org/v1/gonum/mathext"

// Alpha is the share of wrong calls that tests and intervals allow.
const Alpha = 0.05

// Count is how many of a case's trials passed.
type Count struct{ Passed, Trials int }

// Rate returns the share that passed, of a count with trials.
func (c Count) Rate() float64 { return float64(c.Passed) / float64(c.Trials) }

// Interval returns the exact (Clopper-Pearson) 95% interval of the rate.
func (c Count) Interval() [2]float64 {
	passed, failed := float64(c.Passed), float64(c.Trials-c.Passed)
	interval := [2]float64{0, 1}
	if passed > 0 {
		interval[0] = mathext.InvRegIncBeta(passed, failed+1, Alpha/2)
	}
	if failed > 0 {
		interval[1] = mathext.InvRegIncBeta(passed+1, failed, 1-Alpha/2)
	}
	return interval
}

// AllOf returns pass^k: the unbiased chance that k trials all pass, for k up to Trials.
func (c Count) AllOf(k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(c.Passed-i, 0)) / float64(c.Trials-i)
	}
	return chance
}

// AnyOf returns pass@k: the unbiased chance that one of k trials passes, for k up to Trials.
func (c Count) AnyOf(k int) float64 { return 1 - Count{c.Trials - c.Passed, c.Trials}.AllOf(k) }
