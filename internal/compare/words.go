package compare

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Percent writes a rate. Only all and nothing round to 100% and 0%.
func Percent(rate float64) string {
	if rate > 0 && rate < 1 {
		rate = min(max(rate, 0.001), 0.999)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*rate), ".0") + "%"
}

// Sentence gives the verdict with its evidence.
func (p *Pair) Sentence() string {
	if p.Cases == 0 {
		return "no case in common"
	}
	chance := fmt.Sprintf("p = %.2g", *p.P)
	if *p.P < 0.0001 {
		chance = "p < 0.0001"
	}
	if p.ErrorsCouldExplain {
		chance += "; errors could explain it"
	}
	return fmt.Sprintf("%s, %s points (95%%: %s to %s) over %s, %s",
		p.Verdict, points(*p.Difference), points(p.Interval[0]), points(p.Interval[1]), textx.Count(p.Cases, "case"), chance)
}

func points(fraction float64) string {
	return strings.NewReplacer("-0.0", "0.0", "+0.0", "0.0").Replace(fmt.Sprintf("%+.1f", 100*fraction))
}

// Notes returns what a reader should know before trusting the verdict.
func (p *Pair) Notes() (notes []string) {
	if p.RepeatsToSettle != nil {
		notes = append(notes, fmt.Sprintf("about %d repeats of each case would settle a difference of this size", *p.RepeatsToSettle))
	}
	switch differs := strings.Join(p.Differs, ", "); {
	case p.Cases == 0:
	case p.Differs == nil:
		notes = append(notes, "the records have no fingerprints to show what differs")
	case p.Confounded:
		notes = append(notes, "confounded: more than one thing differs ("+differs+")")
	case differs == "":
		notes = append(notes, "nothing that the fingerprints cover differs")
	default:
		notes = append(notes, "differs in "+differs+" only")
	}
	if p.Errors > 0 {
		notes = append(notes, textx.Count(p.Errors, "error")+" counted as not passed")
	}
	return notes
}

// Table returns a heading and a row for each variant, with "-" for what was not measured.
func (r *Report) Table() [][]string {
	const preferredK = 5
	k, judged := preferredK, false
	for _, v := range r.Variants {
		k, judged = min(k, len(v.PassK)), judged || v.JudgeTokens != nil
	}
	var rows [][]string
	for i, v := range r.Variants {
		var heading, row []string
		column := func(name, cell string) { heading, row = append(heading, name), append(row, cell) }
		column("variant", cmp.Or(v.Name, "(all)"))
		column("pass rate (95%)", fmt.Sprintf("%s (%s to %s)", Percent(v.PassRate), Percent(v.Interval[0]), Percent(v.Interval[1])))
		column("passed", strconv.Itoa(v.Passed))
		column("failed", strconv.Itoa(v.Wrong))
		column("errors", strconv.Itoa(v.Errors))
		column("flaky", fmt.Sprintf("%d/%d", len(v.Flaky), v.Cases))
		if k > 1 {
			column(fmt.Sprint("pass@", k), Percent(v.PassK[k-1].Any))
			column(fmt.Sprint("pass^", k), Percent(v.PassK[k-1].All))
		}
		column("tokens/trial", mean(v.Tokens, func(n float64) string { return fmt.Sprintf("%.0f", n) }))
		column("cost/1k trials", mean(v.Dollars, func(dollars float64) string { return v.cost(1000 * dollars) }))
		if judged {
			column("judge tokens", mean(v.JudgeTokens, func(n float64) string { return fmt.Sprintf("%.0f", n) }))
		}
		column("p50", Millis(v.P50Millis))
		column("p95", Millis(v.P95Millis))
		if i == 0 {
			rows = append(rows, heading)
		}
		rows = append(rows, row)
	}
	return rows
}

func mean(amount *Amount, format func(float64) string) string {
	if amount == nil {
		return "-"
	}
	return format(amount.Mean)
}

func (s Summary) cost(dollars float64) string {
	if s.Estimated {
		return "~" + Dollars(dollars)
	}
	return Dollars(dollars)
}

// Dollars writes cents, or two significant digits of less.
func Dollars(amount float64) string {
	digits := 2
	if amount > 0 {
		digits = max(digits, 1-int(math.Floor(math.Log10(amount))))
	}
	return fmt.Sprintf("$%.*f", digits, amount)
}

// Millis writes a duration, or "-" for none.
func Millis(millis *int64) string {
	if millis == nil {
		return "-"
	}
	return textx.Duration(time.Duration(*millis) * time.Millisecond)
}
