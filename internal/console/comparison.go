package console

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Comparison prints a report on its own.
func Comparison(out io.Writer, report *compare.Report) { newScreen(out).comparison(report) }

func (s *screen) comparison(report *compare.Report) {
	const maxNamed = 8
	var table strings.Builder
	Table(&table, report.Table())
	look := faint
	for line := range strings.Lines(table.String()) {
		s.line(span{look, strings.TrimRight(line, "\n")})
		look = plain
	}
	for _, variant := range report.Variants {
		if len(variant.Flaky) > 0 {
			s.line(span{faint, strings.TrimSuffix("flaky in "+variant.Name, " in ") + ": "}, span{plain, textx.Some(variant.Flaky, maxNamed)})
		}
	}
	for _, pair := range report.Pairs {
		s.line()
		s.line(span{plain, pair.Candidate + " against " + pair.Base + ": "},
			span{map[compare.Verdict]style{compare.Better: green, compare.Worse: red}[pair.Verdict], pair.Sentence()})
		for _, note := range pair.Notes() {
			s.line(span{plain, "  " + note})
		}
		for _, change := range pair.Changes() {
			s.line(span{faint, "  " + change.What + ": "}, span{plain, textx.Some(change.Labels, maxNamed)})
		}
	}
}

// Table writes rows in aligned columns, with their cells made printable.
func Table(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = textx.Inert(textx.Printable(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a reader may have gone away
}
