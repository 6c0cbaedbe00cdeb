package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const maxNamed = 5

// Best returns the first of the variants with the highest pass rate. There must be one.
func (r *Report) Best() Summary {
	return slices.MaxFunc(r.Variants, func(a, b Summary) int { return cmp.Compare(a.PassRate, b.PassRate) })
}

// Leader says which of several variants passes most, and over which of the others
// that is more than noise or errors. Name formats a variant's name.
func (r *Report) Leader(name func(string) string) string {
	if len(r.Variants) < 2 {
		return ""
	}
	best := r.Best()
	var tied []Summary
	var tiedNames, beaten, level, unmeasured []string
	for _, v := range r.Variants {
		if v.PassRate == best.PassRate {
			tied, tiedNames = append(tied, v), append(tiedNames, name(v.Name))
		}
		switch p, better := r.against(best.Name, v.Name); {
		case v.Errors > 0 && (p.ErrorsCouldExplain || float64(v.Passed+v.Errors)/float64(v.Trials) >= best.PassRate) && (v.Name != best.Name || r.tied(best)):
			unmeasured = append(unmeasured, fmt.Sprintf("%s (%d of %s)", name(v.Name), v.Errors, textx.Count(v.Trials, "trial")))
		case better:
			beaten = append(beaten, name(v.Name))
		case v.PassRate < best.PassRate:
			level = append(level, name(v.Name))
		}
	}
	sentence, subject := fmt.Sprintf("%s has the highest pass rate, %s.", name(best.Name), Percent(best.PassRate)), "it"
	if len(tied) > 1 {
		sentence, subject = fmt.Sprintf("Tied at %s: %s.", Percent(best.PassRate), textx.Some(tiedNames, maxNamed))+tieBreak(tied, name), name(best.Name)
	}
	if len(unmeasured) > 0 {
		sentence += " Errors could change this order: " + textx.Some(unmeasured, maxNamed) + "."
	}
	if len(beaten) > 0 {
		sentence += " On these cases " + subject + " is better than " + textx.Some(beaten, maxNamed) + "."
	}
	if len(level) > 0 {
		sentence += " These runs cannot tell " + subject + " from " + textx.Some(level, maxNamed) + "."
	}
	return sentence
}

func (r *Report) tied(best Summary) bool {
	return slices.ContainsFunc(r.Variants, func(v Summary) bool { return v.Name != best.Name && v.PassRate == best.PassRate })
}

// against returns the pair of two variants, and whether the first is the better.
func (r *Report) against(one, other string) (Pair, bool) {
	for _, p := range r.Pairs {
		switch [2]string{p.Base, p.Candidate} {
		case [2]string{one, other}:
			return p, p.Verdict == Worse
		case [2]string{other, one}:
			return p, p.Verdict == Better
		}
	}
	return Pair{}, false
}

// tieBreak names the cheapest and the fastest, where all were measured and one is clearly ahead.
func tieBreak(tied []Summary, name func(string) string) (sentences string) {
	const clearly = 0.9
	type entry struct {
		name  string
		value float64
	}
	var dollars, millis []entry
	for _, v := range tied {
		if v.Errors == 0 && v.Dollars != nil {
			dollars = append(dollars, entry{v.Name, v.Dollars.Mean})
		}
		if v.Errors == 0 && v.P50Millis != nil {
			millis = append(millis, entry{v.Name, float64(*v.P50Millis)})
		}
	}
	least := func(entries []entry, word string) {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
		if len(entries) == len(tied) && entries[0].value < clearly*entries[1].value {
			sentences += fmt.Sprintf(" %s is the %s of them.", name(entries[0].name), word)
		}
	}
	least(dollars, "cheapest")
	least(millis, "fastest")
	return sentences
}
