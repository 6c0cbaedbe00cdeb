package stats

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 5e-5 {
		t.Errorf("%s is %.6f, want %.6f", what, got, want)
	}
}

// The first four are the examples in Newcombe (1998), "Two-sided confidence
// intervals for the single proportion", Statistics in Medicine 17, method 5.
func TestIntervalAgreesWithPublishedValues(t *testing.T) {
	for count, want := range map[Count][2]float64{
		{81, 263}: {0.2527, 0.3676}, {15, 148}: {0.0578, 0.1617}, {0, 20}: {0, 0.1684}, {1, 29}: {0.0009, 0.1776}, {1, 1}: {0.025, 1},
	} {
		near(t, fmt.Sprint("low of ", count), count.Interval()[0], want[0])
		near(t, fmt.Sprint("high of ", count), count.Interval()[1], want[1])
	}
}

func TestPassK(t *testing.T) {
	near(t, "pass@2", Count{2, 5}.AnyOf(2), 0.7) // 1 - C(3,2)/C(5,2)
	near(t, "pass^2", Count{2, 5}.AllOf(2), 0.1) // C(2,2)/C(5,2)
	near(t, "pass@4", Count{2, 5}.AnyOf(4), 1)
	near(t, "pass^3", Count{2, 5}.AllOf(3), 0)
}

func TestKnownPValues(t *testing.T) {
	once := func(broke, fixed, same int) []Pair {
		return slices.Concat(slices.Repeat([]Pair{{Count{1, 1}, Count{0, 1}}}, broke),
			slices.Repeat([]Pair{{Count{0, 1}, Count{1, 1}}}, fixed), slices.Repeat([]Pair{{Count{1, 1}, Count{1, 1}}}, same))
	}
	// One case is Fisher's exact test, here on his tea tasting: 2 * 17/70.
	near(t, "tea", Compare([]Pair{{Count{1, 4}, Count{3, 4}}}).P, 34.0/70)
	// Cases that run once are McNemar's exact test.
	near(t, "6 to 0", Compare(once(6, 0, 14)).P, 2.0/64)
	near(t, "9 to 1", Compare(once(9, 1, 0)).P, 22.0/1024)
	near(t, "no change", Compare(once(0, 0, 5)).P, 1)
	if got := Holm([]float64{0.04, 0.01, 0.03}); math.Abs(got[0]-0.06)+math.Abs(got[1]-0.03)+math.Abs(got[2]-0.06) > 1e-12 {
		t.Errorf("Holm gives %v", got)
	}
	if got := Percentile([]int{15, 20, 35, 40, 50}, 40); got != 20 {
		t.Errorf("the 40th percentile is %d", got)
	}
}

// shuffles counts the ways to deal the results that give the candidate each number of passes.
func shuffles(pairs []Pair, passes int, ways map[int]float64) {
	if len(pairs) == 0 {
		ways[passes]++
		return
	}
	p := pairs[0]
	passed := uint(1)<<(p.Base.Passed+p.Candidate.Passed) - 1
	for dealt := range uint(1) << (p.Base.Trials + p.Candidate.Trials) {
		if bits.OnesCount(dealt) == p.Candidate.Trials {
			shuffles(pairs[1:], passes+bits.OnesCount(dealt&passed), ways)
		}
	}
}

func TestTheTestAgreesWithEnumerationAndTheIntervalWithTheTest(t *testing.T) {
	count := rapid.Custom(func(t *rapid.T) Count {
		trials := rapid.IntRange(1, 3).Draw(t, "trials")
		return Count{rapid.IntRange(0, trials).Draw(t, "passed"), trials}
	})
	pair := rapid.Custom(func(t *rapid.T) Pair { return Pair{count.Draw(t, "base"), count.Draw(t, "candidate")} })
	seeded.Check(t, func(t *rapid.T) {
		pairs, ways, observed := rapid.SliceOfN(pair, 1, 4).Draw(t, "pairs"), map[int]float64{}, 0
		shuffles(pairs, 0, ways)
		for _, p := range pairs {
			observed += p.Candidate.Passed
		}
		var all, atMost float64
		for passes, n := range ways {
			if all += n; passes <= observed {
				atMost += n
			}
		}
		if got, _ := tails(pairs); math.Abs(got-atMost/all) > 1e-9 {
			t.Fatalf("the lower tail is %v, want %v", got, atMost/all)
		}
		d := Compare(pairs)
		if low, high := d.Interval[0], d.Interval[1]; !(low <= d.Mean && d.Mean <= high && low < high) || d.P > Alpha && low*high > 0 {
			t.Fatalf("%+v", d)
		}
	})
}
