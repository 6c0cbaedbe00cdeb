package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/dom.js
	domScript string
	//go:embed page/plots.js
	plotsScript string
	//go:embed page/cases.js
	casesScript string
	//go:embed page/page.js
	pageScript string
)

// pageData is all that the page's script gets. It puts each text into the page as text.
type pageData struct {
	// Lead has the sentences under the verdict, and Caveats what it does not cover.
	Lead    []string `json:"lead"`
	Caveats []string `json:"caveats"`
	// Looks is indexed by verdict.
	Looks []look `json:"looks"`
	// Gated is set if there is a baseline, whose comparison then comes first.
	Gated     bool          `json:"gated"`
	StartedAt time.Time     `json:"startedAt"`
	Checks    []check       `json:"checks"`
	Variants  []pageVariant `json:"variants"`
	// Rates has the baseline's variants too.
	Rates []compare.Summary `json:"rates"`
	Table [][]string        `json:"table"`
	Pairs []pagePair        `json:"pairs"`
	Cases []pageCase        `json:"cases"`
}

// pageVariant is a column of the grid.
type pageVariant struct {
	Name string `json:"name"`
	// Series is its place in Rates, which gives its colour.
	Series int `json:"series"`
}

type pagePair struct {
	Title   string          `json:"title"`
	Verdict compare.Verdict `json:"verdict"`
	// Doubtful is set if errors could explain the verdict, and Folded if the pair is shown only on demand.
	Doubtful bool         `json:"doubtful"`
	Folded   bool         `json:"folded"`
	Sentence string       `json:"sentence"`
	Notes    []string     `json:"notes"`
	Changes  []pageChange `json:"changes"`
}

type pageChange struct {
	What  string `json:"what"`
	Cases string `json:"cases"`
}

type pageCase struct {
	ID string `json:"id"`
	// Changes is what became of the case since the baseline, in any variant.
	Changes []string `json:"changes,omitempty"`
	// Cells has the trials in each variant.
	Cells [][]pageTrial `json:"cells"`
}

type pageTrial struct {
	Verdict      records.Verdict `json:"verdict"`
	Repeat       int             `json:"repeat"`
	Millis       int64           `json:"millis"`
	Confirmation bool            `json:"confirmation,omitempty"`
	Details      *details        `json:"details,omitempty"`
}

func (r *Report) pageData() pageData {
	shown := cmp.Or(r.Baseline, r.Variants)
	lead := []string{r.Variants.Leader(textx.Printable), r.reason()}
	if r.Baseline != nil { // a gate's reader wants the reason first, and a study's the leader
		slices.Reverse(lead)
	}
	data := pageData{
		Lead: slices.DeleteFunc(lead, textx.Blank), Caveats: r.caveats(), Looks: looks[:],
		Gated: r.Baseline != nil, StartedAt: r.Summary.StartedAt, Checks: r.checks(), Pairs: r.pagePairs(), Cases: r.pageCases(),
	}
	for _, row := range shown.Table() {
		data.Table = append(data.Table, printable(row))
	}
	series := map[string]int{}
	for i, rate := range shown.Variants {
		rate.Name, rate.Flaky = textx.Printable(rate.Name), nil
		data.Rates, series[rate.Variant] = append(data.Rates, rate), i // the run's side follows the baseline's
	}
	for _, variant := range r.Variants.Variants {
		data.Variants = append(data.Variants, pageVariant{textx.Printable(variant.Name), series[variant.Variant]})
	}
	return data
}

// pagePairs has the comparisons with the baseline. Of those between variants, it leaves
// one row unfolded: all of them if they fit, or else the leader's with its closest rivals.
func (r *Report) pagePairs() (all []pagePair) {
	const row, maxListed = 3, 6
	add := func(pair compare.Pair, folded bool) {
		shown := pagePair{textx.Printable(pair.Candidate + " against " + pair.Base), pair.Verdict, pair.ErrorsCouldExplain, folded, pair.Sentence(), pair.Notes(), nil}
		for _, change := range pair.Changes() {
			shown.Changes = append(shown.Changes, pageChange{change.What, textx.Printable(textx.Some(change.Labels, maxListed))})
		}
		all = append(all, shown)
	}
	for _, pair := range r.baselinePairs() {
		add(pair, false)
	}
	pairs := slices.Clone(r.Variants.Pairs)
	if len(pairs) > row {
		best := r.Variants.Best().Name
		distance := func(pair compare.Pair) float64 {
			if pair.Difference == nil || pair.Base != best && pair.Candidate != best {
				return math.Inf(1)
			}
			return math.Abs(*pair.Difference)
		}
		slices.SortStableFunc(pairs, func(a, b compare.Pair) int { return cmp.Compare(distance(a), distance(b)) })
	}
	for i, pair := range pairs {
		add(pair, i >= row || r.Baseline != nil)
	}
	return all
}

func (r *Report) pageCases() (all []pageCase) {
	changes := map[string][]string{}
	for _, pair := range r.baselinePairs() {
		for _, change := range pair.Changes() {
			for _, id := range change.Cases {
				if !slices.Contains(changes[id], change.What) {
					changes[id] = append(changes[id], change.What)
				}
			}
		}
	}
	variants := r.Variants.Variants
	var last string
	for _, t := range r.trials {
		column := slices.IndexFunc(variants, func(variant compare.Summary) bool { return variant.Name == t.Variant })
		if column < 0 {
			continue
		}
		if t.CaseID != last {
			all, last = append(all, pageCase{textx.Printable(t.CaseID), changes[t.CaseID], make([][]pageTrial, len(variants))}), t.CaseID
		}
		cell := &all[len(all)-1].Cells[column]
		*cell = append(*cell, pageTrial{t.verdict, t.Repeat, t.millis, t.confirmation, t.details})
	}
	return all
}

// HTML is one page that may load nothing, and run no script or style but its own.
func (r *Report) HTML() []byte {
	// A browser would turn the line endings of a Windows checkout into others than were digested.
	unix := strings.NewReplacer("\r\n", "\n")
	style, script := unix.Replace(pageStyle), unix.Replace(`"use strict";`+domScript+plotsScript+casesScript+pageScript)
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return []byte(strings.NewReplacer(
		"@POLICY@", "default-src 'none'; img-src data:; style-src "+digest(style)+"; script-src "+digest(script),
		"@SUITE@", html.EscapeString(textx.Printable(r.Summary.Suite)), "@HEADLINE@", html.EscapeString(r.look().headline), "@TALLY@", html.EscapeString(r.Summary.Tally()),
		"@VERDICT@", r.look().Word, "@STYLE@", style, "@SCRIPT@", script,
		"@DATA@", strings.ReplaceAll(string(jsonx.Must(r.pageData())), "<", `\u003c`),
	).Replace(pageHTML))
}
