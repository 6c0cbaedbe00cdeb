package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
)

const indent = "      "

func label(verdict records.Verdict) span {
	switch verdict {
	case records.Passed:
		return span{green, "PASS  "}
	case records.Failed:
		return span{red, "FAIL  "}
	default:
		return span{yellow, "ERROR "}
	}
}

// trial prints a result's line, and why it did not pass.
func (s *screen) trial(result runner.Result, suitePath string) {
	record := result.Record
	note := "  " + compare.Millis(&record.DurationMillis)
	if record.Confirmation {
		note += "  confirming rerun"
	}
	if result.Resumed {
		note += "  from the earlier run"
	}
	if !record.Pass {
		note += fmt.Sprintf("  %s:%d", suitePath, result.Trial.Line)
		if result.Trial.Dataset != "" {
			note += fmt.Sprintf(", %s row %d", result.Trial.Dataset, result.Trial.Row)
		}
	}
	s.line(label(record.Verdict()), span{plain, record.Identity().String()}, span{faint, note})
	if record.Pass {
		return
	}
	if record.InfrastructureError && len(record.CollectionErrors) > 0 { // the grades would only repeat it
		s.detail("error", record.CollectionErrors[len(record.CollectionErrors)-1])
	} else {
		s.grades(record)
		s.judgement(record.Judge)
		s.detail("reason", record.Reason)
	}
	s.detail("hint", result.Hint)
	for line := range strings.Lines(result.Log) {
		s.line(span{faint, indent + "log | "}, span{plain, strings.TrimRight(line, "\r\n")})
	}
}

func (s *screen) grades(record *records.Record) {
	for _, grade := range record.Grades {
		if grade.Pass {
			continue
		}
		s.line(span{plain, indent + strings.TrimSuffix(grade.Label()+": "+grade.Message, ": ")})
		s.detail("  expected", string(grade.Expected))
		s.detail("  observed", string(grade.Observed))
	}
	for _, message := range record.CollectionErrors {
		if !slices.ContainsFunc(record.Grades, func(grade records.Grade) bool { return grade.Message == message }) {
			s.detail("error", message)
		}
	}
}

func (s *screen) judgement(judge *records.Judgement) {
	switch {
	case judge == nil:
	case judge.Error != "":
		s.detail("judge", judge.Error)
	case judge.Score != nil:
		s.detail("judge", fmt.Sprintf("score %v: %s", *judge.Score, judge.Rationale))
	default:
		s.detail("judge", judge.Rationale)
	}
}

func (s *screen) detail(name, text string) {
	if text != "" {
		s.line(span{faint, indent + name + ": "}, span{plain, text})
	}
}
