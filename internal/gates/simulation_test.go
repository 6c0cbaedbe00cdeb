package gates

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/records"
)

// These simulations give the figures in docs/statistics.md; -v prints them.
const simulations = 2000

func trial(id int, passed bool) *records.Record {
	return &records.Record{CaseID: strconv.Itoa(id), Grades: []records.Grade{{Pass: passed}}}
}

func study(random *rand.Rand, rates []float64, factor float64, repeats int) *compare.Study {
	var s compare.Study
	for id, rate := range rates {
		for range repeats {
			s.Add(trial(id, random.Float64() < rate*factor))
		}
	}
	return &s
}

// simulate draws case pass rates from Beta(2, 0.6), and scales the candidate's by factor.
func simulate(cases, repeats int, factor float64) (verdicts map[compare.Verdict]float64, covered float64) {
	random := rand.New(rand.NewPCG(1, uint64(cases*100+repeats)))
	verdicts = map[compare.Verdict]float64{}
	for range simulations {
		rates, truth := make([]float64, cases), 0.0
		for i := range rates {
			rates[i] = beta(random)
			truth += rates[i] * (factor - 1) / float64(cases)
		}
		report := compare.Between(study(random, rates, 1, repeats), study(random, rates, factor, repeats))
		verdicts[report.Verdict] += 1.0 / simulations
		if report.Interval[0] <= truth && truth <= report.Interval[1] {
			covered += 1.0 / simulations
		}
	}
	return verdicts, covered
}

// beta draws from Beta(2, 0.6) by Jöhnk's method.
func beta(random *rand.Rand) float64 {
	for {
		if x, y := math.Pow(random.Float64(), 1/2.0), math.Pow(random.Float64(), 1/0.6); x+y <= 1 {
			return x / (x + y)
		}
	}
}

func TestVerdictsAndIntervalsKeepTheirPromises(t *testing.T) {
	for _, size := range [][2]int{{1, 30}, {20, 1}, {20, 5}, {100, 5}} {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			t.Parallel()
			same, coveredSame := simulate(size[0], size[1], 1)
			dropped, coveredDropped := simulate(size[0], size[1], 0.87)
			falseCalls := same[compare.Better] + same[compare.Worse]
			t.Logf("false calls %.4f, coverage %.4f and %.4f, drop found %.4f", falseCalls, coveredSame, coveredDropped, dropped[compare.Worse])
			if falseCalls > 0.05 || min(coveredSame, coveredDropped) < 0.93 || size[0] == 100 && dropped[compare.Worse] < 0.9 {
				t.Fail()
			}
		})
	}
}

// gateFails runs 100 cases that pass 95% of the time, as the runner does. The
// first case always passed in the baseline if it is to break.
func gateFails(random *rand.Rand, breakOne bool) bool {
	rates := slices.Repeat([]float64{0.95}, 100)
	if breakOne {
		rates[0] = 1
	}
	base := study(random, rates, 1, 1)
	if breakOne {
		rates[0] = 0
	}
	run := study(random, rates, 1, 1)
	for range Confirmations {
		for id, rate := range rates {
			if name := strconv.Itoa(id); run.Case(name, "").BrokeSince(base.Case(name, "")) {
				rerun := trial(id, random.Float64() < rate)
				rerun.Confirmation = true
				run.Add(rerun)
			}
		}
	}
	return slices.ContainsFunc(Baseline(base, run, compare.Between(base, run), 1), func(gate records.GateResult) bool { return !gate.Pass })
}

func TestTheBaselineGateTellsNoiseFromABreak(t *testing.T) {
	t.Parallel()
	random, falseAlarms := rand.New(rand.NewPCG(2, 2)), 0
	for range simulations {
		if gateFails(random, false) {
			falseAlarms++
		}
		if !gateFails(random, true) {
			t.Fatal("a broken case got through")
		}
	}
	if t.Logf("false alarms %.4f", float64(falseAlarms)/simulations); falseAlarms > simulations/20 {
		t.Fail()
	}
}
