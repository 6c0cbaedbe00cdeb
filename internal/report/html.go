package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html"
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
	Note   string `json:"note"`
	Leader string `json:"leader"`
	// Gated is set if there is a baseline, whose comparison then comes first.
	Gated     bool              `json:"gated"`
	StartedAt time.Time         `json:"startedAt"`
	Checks    []check           `json:"checks"`
	Variants  []compare.Summary `json:"variants"`
	// Rates has the baseline's variants too.
	Rates []compare.Summary `json:"rates"`
	Table [][]string        `json:"table"`
	Pairs []pagePair        `json:"pairs"`
	Cases []pageCase        `json:"cases"`
}

type pagePair struct {
	Title    string           `json:"title"`
	Verdict  compare.Verdict  `json:"verdict"`
	Sentence string           `json:"sentence"`
	Notes    []string         `json:"notes"`
	Changes  []compare.Change `json:"changes"`
}

type pageCase struct {
	ID string `json:"id"`
	// Change is what became of the case since the baseline.
	Change string `json:"change,omitempty"`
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
	data := pageData{StartedAt: r.Summary.StartedAt, Checks: r.checks(), Variants: r.Variants.Variants, Rates: shown.Variants, Table: shown.Table()}
	data.Leader, data.Gated = r.Variants.Leader(textx.Printable), r.Baseline != nil
	if !r.Whole {
		data.Note = withoutSummary
	}
	for _, pair := range r.pairs() {
		data.Pairs = append(data.Pairs, pagePair{pair.Candidate + " against " + pair.Base, pair.Verdict, pair.Sentence(), pair.Notes(), pair.Changes()})
	}
	changes := map[string]string{}
	for _, pair := range cmp.Or(r.Baseline, &compare.Report{}).Pairs {
		for _, change := range pair.Changes() {
			for _, id := range change.Cases {
				if changes[id] != "broke" {
					changes[id] = change.What
				}
			}
		}
	}
	for _, t := range r.trials {
		column := slices.IndexFunc(data.Variants, func(variant compare.Summary) bool { return variant.Name == t.Variant })
		if column < 0 {
			continue
		}
		if len(data.Cases) == 0 || data.Cases[len(data.Cases)-1].ID != t.CaseID {
			data.Cases = append(data.Cases, pageCase{t.CaseID, changes[t.CaseID], make([][]pageTrial, len(data.Variants))})
		}
		cell := &data.Cases[len(data.Cases)-1].Cells[column]
		*cell = append(*cell, pageTrial{t.verdict, t.Repeat, t.millis, t.confirmation, t.details})
	}
	return data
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
		"@SUITE@", html.EscapeString(textx.Printable(r.Summary.Suite)), "@HEADLINE@", html.EscapeString(r.headline()), "@TALLY@", html.EscapeString(r.Summary.Tally()),
		"@VERDICT@", [...]string{"pass", "fail", "error"}[r.Summary.Verdict()], "@STYLE@", style, "@SCRIPT@", script,
		"@DATA@", strings.ReplaceAll(string(jsonx.Must(r.pageData())), "<", `\u003c`),
	).Replace(pageHTML))
}
