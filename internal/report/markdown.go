package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// MaxMarkdownBytes fits a pull request's comment, and so a job's summary too.
const MaxMarkdownBytes = 60_000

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

// fenced keeps the first of some printable lines from being read as markup.
func fenced(lines []string, maxLines int) string {
	const maxLineBytes = 500
	var shown []string
	for _, line := range lines[:min(len(lines), maxLines)] {
		shown = append(shown, excerpt(line, maxLineBytes))
	}
	text := strings.Join(shown, "\n")
	return fmt.Sprintf("%s\n%s\n%[1]s\n", fenceFor(text, 3), text)
}

// MistakeMarkdown stands in for the report of a run that could not start.
func MistakeMarkdown(mistake error) []byte {
	const maxLines = 60
	return fmt.Appendf(nil, "## %s Nothing ran\n\n%s\n", looks[records.Failed].icon, fenced(printable(strings.Split(mistake.Error(), "\n")), maxLines))
}

// Markdown gives the verdict and its reason, then what changed, and then the details.
func (r *Report) Markdown() []byte {
	var m markdown
	look := r.look()
	m.blockf("## %s %s: %s\n", look.icon, look.headline, code(r.Summary.Suite))
	if reason := r.reason(); reason != "" {
		m.blockf("**%s**\n", reason)
	}
	m.blockf("%s.\n", r.Summary.Tally())
	for _, caveat := range r.caveats() {
		m.blockf("%s\n", caveat)
	}
	if leader := r.Variants.Leader(code); leader != "" && r.Baseline == nil {
		m.blockf("%s\n", leader)
	}
	for _, pair := range r.baselinePairs() {
		m.baseline(pair)
	}
	if r.Baseline != nil {
		m.blockf("**Checks**\n")
	}
	for _, c := range r.checks() {
		m.blockf("- %s %s %s: %s", looks[c.Verdict].icon, c.Kind, code(c.Name), code(c.Message))
	}
	if shown := cmp.Or(r.Baseline, r.Variants); len(shown.Variants) > 0 {
		m.table(shown.Table())
	}
	for _, pair := range r.Variants.Pairs {
		m.blockf("**%s against %s:** %s\n\n%s%s", code(pair.Candidate), code(pair.Base), pair.Sentence(), changeItems(pair.Changes()), items(pair.Notes()))
	}
	m.failures(r.failures())
	if m.full {
		m.WriteString(cutNotice)
	}
	return []byte(m.String())
}

// baseline puts the cases before the statistics, to which one broken case is noise.
func (m *markdown) baseline(pair compare.Pair) {
	title := "Against the baseline"
	if pair.Variant != "" {
		title += ", in " + code(pair.Variant)
	}
	changes := pair.Changes()
	if known := pair.With(compare.Known); len(known) > 0 {
		changes = append(changes, compare.Change{What: "already failing", Cases: known, Labels: known})
	}
	m.blockf("**%s**\n\n%s- overall pass rate: %s\n%s", title, changeItems(changes), pair.Sentence(), items(pair.Notes()))
}

func changeItems(changes []compare.Change) (list string) {
	for _, change := range changes {
		list += fmt.Sprintf("- **%d %s:** %s\n", len(change.Cases), change.What, codes(change.Labels))
	}
	return list
}

func items(texts []string) (list string) {
	for _, text := range texts {
		list += "- " + text + "\n"
	}
	return list
}

func (m *markdown) failures(all []failure) {
	const maxTrials, maxLines = 25, 12
	var section string
	for _, f := range all[:min(len(all), maxTrials)] {
		if f.section() != section {
			section = f.section()
			m.blockf("### %s\n", section)
		}
		m.blockf("%s %s\n\n%s", looks[f.verdict].icon, code(f.title()), fenced(f.why(), maxLines))
	}
	if len(all) > maxTrials {
		m.blockf("The records have the other %d.", len(all)-maxTrials)
	}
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
