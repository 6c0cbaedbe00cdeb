package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// maxAnnotations is as many errors as GitHub shows for a step.
const maxAnnotations = 10

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations returns the workflow commands that mark, in the suite's file, what
// kept a run from passing. Line gives the line of a case.
func (r *Report) Annotations(file string, line func(id string) int) []byte {
	if r.Summary.Verdict() == records.Passed {
		return nil
	}
	var out bytes.Buffer
	left := maxAnnotations
	annotate := func(line int, title string, why []string) {
		const maxBytes = 2000
		for i, text := range why {
			why[i] = textx.Printable(text)
		}
		if left--; left >= 0 {
			fmt.Fprintf(&out, "::error file=%s,line=%d,title=%s::%s\n", escapeProperty.Replace(file), max(line, 1),
				escapeProperty.Replace(textx.Printable(excerpt(title, 200))), escapeMessage.Replace(excerpt(strings.Join(why, "\n"), maxBytes)))
		}
	}
	for _, c := range r.checks() {
		if c.Verdict != records.Passed {
			annotate(1, c.Kind+" "+c.Name, []string{c.Message})
		}
	}
	worst, news := r.worst(maxAnnotations)
	if news > 0 { // the others are tolerated
		worst = worst[:news]
	}
	for _, t := range worst {
		annotate(line(t.CaseID), t.String(), t.why())
	}
	return out.Bytes()
}
