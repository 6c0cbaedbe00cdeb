package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// MaxMarkdownBytes fits a pull request's comment, and so a job's summary too.
const MaxMarkdownBytes = 60_000

var icons = [...]string{"✅", "❌", "⚠️"}

// markdown takes whole blocks for as long as they fit.
type markdown struct {
	strings.Builder
	full bool
}

const cutNotice = "\n_The report is cut here; the records have the rest._\n"

func (m *markdown) blockf(format string, args ...any) {
	block := fmt.Sprintf(format, args...) + "\n"
	if m.full = m.full || m.Len()+len(block)+len(cutNotice) > MaxMarkdownBytes; !m.full {
		m.WriteString(block)
	}
}

var backticks = regexp.MustCompile("`+")

func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// code keeps a text from being read as markup, a link or a mention.
func code(text string) string {
	const maxBytes = 400
	text = textx.Printable(excerpt(text, maxBytes))
	fence := fenceFor(text, 1)
	if len(fence) > 1 || textx.Blank(text) {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codes(texts []string) string {
	const maxListed = 20
	shown := slices.Clone(texts)
	for i := range shown[:min(len(shown), maxListed)] {
		shown[i] = code(shown[i])
	}
	return textx.Some(shown, maxListed)
}

// Markdown gives the verdict, then what broke and what was fixed, and then the details.
func (r *Report) Markdown() []byte {
	var m markdown
	m.blockf("## %s %s: %s\n\n%s.\n", icons[r.Summary.Verdict()], r.headline(), code(r.Summary.Suite), r.Summary.Tally())
	if !r.Whole {
		m.blockf("%s\n", withoutSummary)
	}
	if leader := r.Variants.Leader(code); leader != "" && r.Baseline == nil {
		m.blockf("%s\n", leader)
	}
	if r.Baseline != nil {
		for _, pair := range r.Baseline.Pairs {
			m.pair("Against the baseline"+strings.Repeat(", in "+code(pair.Variant), min(len(pair.Variant), 1)), pair)
		}
	}
	for _, c := range r.checks() {
		m.blockf("- %s %s %s: %s", icons[c.Verdict], c.Kind, code(c.Name), code(c.Message))
	}
	if shown := cmp.Or(r.Baseline, r.Variants); len(shown.Variants) > 0 {
		m.table(shown.Table())
	}
	for _, pair := range r.Variants.Pairs {
		m.pair(code(pair.Candidate)+" against "+code(pair.Base), pair)
	}
	const maxTrials, maxLines, maxLineBytes = 25, 12, 500
	worst, news := r.worst(maxTrials)
	for i, t := range worst {
		if i == 0 && news > 0 {
			m.blockf("### New failures\n")
		} else if i == news {
			m.blockf("### %s\n", map[bool]string{false: "Trials that did not pass", true: "Other trials that did not pass"}[r.Baseline != nil])
		}
		why := t.why()
		why = why[:min(len(why), maxLines)]
		for j, line := range why {
			why[j] = textx.Printable(excerpt(line, maxLineBytes))
		}
		text := strings.Join(why, "\n")
		m.blockf("%s %s\n\n%s\n%s\n%[3]s\n", icons[t.verdict], code(t.String()), fenceFor(text, 3), text)
	}
	if len(worst) == maxTrials {
		m.blockf("The records have the rest.")
	}
	if m.full {
		m.WriteString(cutNotice)
	}
	return []byte(m.String())
}

func (m *markdown) pair(title string, pair compare.Pair) {
	block := fmt.Sprintf("**%s:** %s\n\n", title, pair.Sentence())
	for _, change := range pair.Changes() {
		block += fmt.Sprintf("- **%d %s:** %s\n", len(change.Cases), change.What, codes(change.Cases))
	}
	for _, note := range pair.Notes() {
		block += "- " + note + "\n"
	}
	m.blockf("%s", block)
}

func (m *markdown) table(rows [][]string) {
	block := "\n| " + strings.Join(rows[0], " | ") + " |\n|" + strings.Repeat("---|", len(rows[0])) + "\n"
	for _, row := range rows[1:] {
		// A bar ends a cell even inside code, and a backslash before it would undo its escape.
		name := strings.ReplaceAll(code(row[0]), "|", "¦")
		block += "| " + name + " | " + strings.NewReplacer("~", `\~`, "$", `\$`).Replace(strings.Join(row[1:], " | ")) + " |\n"
	}
	m.blockf("%s", block)
}
