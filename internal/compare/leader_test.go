package compare

import (
	"fmt"
	"testing"

	"github.com/kontext-eval/kontext-eval/records"
)

func TestLeader(t *testing.T) {
	// A side has 20 cases: so many pass, so many are errors, and the others fail.
	type side struct {
		passed, errors int
		dollars        float64
		millis         int64
	}
	for want, sides := range map[string][]side{
		"a has the highest pass rate, 100%. On these cases it is better than b.":                  {{20, 0, 1, 1}, {2, 1, 1, 1}},
		"a has the highest pass rate, 100%. Errors could change this order: b (20 of 20 trials).": {{20, 0, 1, 1}, {0, 20, 1, 1}},
		"b has the highest pass rate, 100%. Errors could change this order: a (15 of 20 trials).": {{3, 15, 1, 1}, {20, 0, 1, 1}},
		"a has the highest pass rate, 95%. These runs cannot tell it from b.":                     {{19, 1, 1, 1}, {18, 0, 1, 1}},
		"Tied at 0%: a, b.": {{0, 0, 1, 100}, {0, 0, 1, 101}},
		"Tied at 100%: a, b. b is the cheapest of them. a is the fastest of them. On these cases a is better than c.": {{20, 0, 2, 1}, {20, 0, 1, 2}, {0, 0, 1, 1}},
	} {
		var study Study
		for v, s := range sides {
			for i := range 20 {
				study.Add(&records.Record{
					CaseID: fmt.Sprint(i), Variant: "abc"[v : v+1], DurationMillis: s.millis, EstimatedDollars: &s.dollars,
					Grades: []records.Grade{{Pass: i < s.passed, Error: i >= 20-s.errors}},
				})
			}
		}
		if got := Variants(&study).Leader(func(name string) string { return name }); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
