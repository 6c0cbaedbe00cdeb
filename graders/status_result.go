package graders

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/text/cases"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var statusResultKind = Kind{
	Type: "statusResult",
	Doc: "The answer, as text, equals, contains, lacks or matches a text. An answer that is JSON is also searched behind its escapes. " +
		"A run without an answer cannot pass notContains or regex.",
	New: func() Check { return &statusResult{} },
}

type statusResult struct {
	// Match takes exactly one test.
	Match textMatch `json:"statusResult" required:"true"`

	pattern *regexp.Regexp
}

type textMatch struct {
	// Exact is the whole answer. If empty, it also matches a run without one.
	Exact *string `json:"exact,omitempty"`
	// Contains must occur in the answer.
	Contains *string `json:"contains,omitempty"`
	// NotContains must not occur in the answer.
	NotContains *string `json:"notContains,omitempty"`
	// Regex, in RE2 syntax, must match somewhere in the answer.
	Regex *string `json:"regex,omitempty" fill:"regex"`
	// IgnoreCase makes the test blind to letter case.
	IgnoreCase bool `json:"ignoreCase,omitempty"`
}

func (*statusResult) Needs() records.Needs        { return records.NeedResult }
func (g *statusResult) Expected() json.RawMessage { return jsonx.Must(g.Match) }
func (g *statusResult) Negative() bool            { return g.Match.NotContains != nil }

func (g *statusResult) Prepare() (faults api.Faults) {
	tests, keys := 0, [...]string{"exact", "contains", "notContains", "regex"}
	for i, text := range [...]*string{g.Match.Exact, g.Match.Contains, g.Match.NotContains, g.Match.Regex} {
		if text == nil {
			continue
		}
		tests++
		if *text == "" && text != g.Match.Exact {
			faults.Addf("statusResult."+keys[i], "%s cannot be empty: every answer contains the empty text", keys[i])
		}
	}
	if tests != 1 {
		faults.Addf("statusResult", "statusResult needs exactly one of exact, contains, notContains and regex")
	}
	if source := g.Match.Regex; source != nil {
		if g.Match.IgnoreCase {
			source = new("(?i)" + *source)
		}
		var err error
		if g.pattern, err = regexp.Compile(*source); err != nil {
			faults.Addf("statusResult.regex", "%v", err)
		}
	}
	return faults
}

func (g *statusResult) Grade(record *records.Record) (Finding, error) {
	match := g.Match
	switch blank := record.StatusResult == nil || textx.Blank(*record.StatusResult); {
	case blank && match.NotContains != nil:
		return Finding{}, errors.New("the run gave no answer, so notContains has nothing to search")
	case record.StatusResult == nil:
		return Finding{Pass: match.Exact != nil && *match.Exact == "", Message: noAnswer}, nil
	}
	answer := *record.StatusResult
	finding := Finding{Observed: jsonx.Must(answer)}
	switch {
	case match.Exact != nil:
		finding.Pass = g.fold(answer) == g.fold(*match.Exact)
	case match.Contains != nil:
		finding.Pass = g.contains(answer, *match.Contains)
	case match.Regex != nil:
		if finding.Pass = g.pattern.MatchString(answer); finding.Pass { // which may say what is not there
			return finding, record.RequireUnmaskedAnswer()
		}
	default:
		if finding.Pass = !g.contains(answer, *match.NotContains); finding.Pass {
			return finding, record.RequireUnmaskedAnswer()
		}
	}
	return finding, nil
}

const noAnswer = "the run gave no answer"

func (g *statusResult) fold(text string) string {
	if g.Match.IgnoreCase {
		return cases.Fold().String(text)
	}
	return text
}

// contains also looks behind the escapes of an answer that is JSON, where many
// encoders write ü as \u00fc.
func (g *statusResult) contains(answer, text string) bool {
	text = g.fold(text)
	return strings.Contains(g.fold(answer), text) ||
		strings.Contains(answer, `\`) && jsonx.Valid(jsonx.Unfence(answer)) && strings.Contains(g.fold(jsonx.Unescape(answer, nil)), text)
}
