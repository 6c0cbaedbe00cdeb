package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// distribution gives the chances of consecutive whole numbers.
type distribution struct {
	least   int
	chances []float64
}

// negligible chances are dropped from the ends, which keeps sums over many cases quick.
const negligible = 1e-30

func (d distribution) trimmed() distribution {
	for d.chances[0] < negligible {
		d.least, d.chances = d.least+1, d.chances[1:]
	}
	for d.chances[len(d.chances)-1] < negligible {
		d.chances = d.chances[:len(d.chances)-1]
	}
	return d
}

// shuffled is the distribution of the candidate's passes when a case's results
// are dealt to its two sides at random: hypergeometric.
func (p Pair) shuffled() distribution {
	passed, trials, drawn := p.Base.Passed+p.Candidate.Passed, p.Base.Trials+p.Candidate.Trials, p.Candidate.Trials
	d := distribution{least: max(0, passed-p.Base.Trials)}
	for k := d.least; k <= min(passed, drawn); k++ {
		d.chances = append(d.chances, math.Exp(logChoose(passed, k)+logChoose(trials-passed, drawn-k)-logChoose(trials, drawn)))
	}
	return d.trimmed()
}

func logChoose(n, k int) float64 {
	return -math.Log(float64(n+1)) - mathext.Lbeta(float64(n-k+1), float64(k+1))
}

// sum returns the distribution of the total of independent parts.
func sum(parts []distribution) distribution {
	switch len(parts) {
	case 0:
		return distribution{chances: []float64{1}}
	case 1:
		return parts[0]
	}
	a, b := sum(parts[:len(parts)/2]), sum(parts[len(parts)/2:])
	total := distribution{a.least + b.least, make([]float64, len(a.chances)+len(b.chances)-1)}
	for i, x := range a.chances {
		for j, y := range b.chances {
			total.chances[i+j] += x * y
		}
	}
	return total.trimmed()
}

// tails returns the exact chances that, with results shuffled within each case,
// the candidate passes at most, and at least, as many trials as it did.
func tails(pairs []Pair) (atMost, atLeast float64) {
	var parts []distribution
	observed := 0
	for _, pair := range pairs {
		if pair.variance() > 0 {
			parts, observed = append(parts, pair.shuffled()), observed+pair.Candidate.Passed
		}
	}
	total := sum(parts)
	for i, chance := range total.chances {
		if total.least+i <= observed {
			atMost += chance
		}
		if total.least+i >= observed {
			atLeast += chance
		}
	}
	return atMost, atLeast
}
