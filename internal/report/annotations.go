package report

import (
	"bytes"
	"cmp"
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

// Annotation is an error that GitHub shows at a place in a file, or with no File on the job.
type Annotation struct {
	File         string
	Line, Column int
	Title        string
	Message      []string
}

// Commands returns the workflow commands for as many annotations as GitHub shows.
func Commands(annotations []Annotation) []byte {
	const maxTitleBytes, maxBytes = 200, 2000
	var out bytes.Buffer
	for _, a := range annotations[:min(len(annotations), maxAnnotations)] {
		out.WriteString("::error ")
		if a.File != "" {
			fmt.Fprintf(&out, "file=%s,line=%d,", escapeProperty.Replace(a.File), cmp.Or(a.Line, 1))
		}
		if a.Column > 0 {
			fmt.Fprintf(&out, "col=%d,", a.Column)
		}
		fmt.Fprintf(&out, "title=%s::%s\n", escapeProperty.Replace(textx.Printable(excerpt(a.Title, maxTitleBytes))),
			escapeMessage.Replace(excerpt(strings.Join(printable(a.Message), "\n"), maxBytes)))
	}
	return out.Bytes()
}

// Places says where things are in a suite's file.
type Places struct {
	File string
	// Case gives the line of a case, and Assertions has that of each of the summary's.
	Case       func(id string) int
	Assertions []int
}

// Annotations marks what kept a run from passing.
func (r *Report) Annotations(places Places) (all []Annotation) {
	if r.Summary.Verdict() == records.Passed {
		return nil
	}
	for _, c := range r.checks() {
		a := Annotation{File: places.File, Title: c.Kind + " " + c.Name, Message: []string{c.Message}}
		if c.assertion > 0 {
			a.Line = places.Assertions[c.assertion-1]
		}
		if c.Verdict != records.Passed {
			all = append(all, a)
		}
	}
	for _, f := range r.failures() {
		if f.isNews() && len(all) < maxAnnotations {
			all = append(all, Annotation{File: places.File, Line: places.Case(f.CaseID), Title: f.title(), Message: f.why()})
		}
	}
	return all
}
