package graders

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var statusResultKind = Kind{
	Type: "statusResult",
	Doc:  "The answer, as text, equals, contains or lacks a text. A run without an answer cannot pass notContains.",
	New:  func() Check { return &statusResult{} },
}

type statusResult struct {
	// Match takes exactly one test.
	Match textMatch `json:"statusResult" required:"true"`
}

type textMatch struct {
	// Exact is the whole answer. If empty, it also matches a run without one.
	Exact *string `json:"exact,omitempty"`
	// Contains must occur in the answer.
	Contains *string `json:"contains,omitempty"`
	// NotContains must not occur in the answer.
	NotContains *string `json:"notContains,omitempty"`
}

func (*statusResult) Needs() records.Needs        { return records.NeedResult }
func (g *statusResult) Expected() json.RawMessage { return jsonx.Must(g.Match) }

func (g *statusResult) Prepare() (faults api.Faults) {
	tests := 0
	for key, text := range map[string]*string{"exact": g.Match.Exact, "contains": g.Match.Contains, "notContains": g.Match.NotContains} {
		if text == nil {
			continue
		}
		tests++
		if *text == "" && key != "exact" {
			faults.Addf("statusResult."+key, "%s cannot be empty: every answer contains the empty text", key)
		}
	}
	if tests != 1 {
		faults.Addf("statusResult", "statusResult needs exactly one of exact, contains and notContains")
	}
	return faults
}

func (g *statusResult) Grade(record *records.Record) (Finding, error) {
	match := g.Match
	if match.NotContains != nil && (record.StatusResult == nil || textx.Blank(*record.StatusResult)) {
		return Finding{}, errors.New("the run gave no answer, so notContains has nothing to search")
	}
	if record.StatusResult == nil {
		return Finding{Pass: match.Exact != nil && *match.Exact == "", Message: "the run gave no answer"}, nil
	}
	answer := *record.StatusResult
	finding := Finding{Observed: jsonx.Must(answer)}
	switch {
	case match.Exact != nil:
		finding.Pass = answer == *match.Exact
	case match.Contains != nil:
		finding.Pass = contains(answer, *match.Contains)
	default:
		if finding.Pass = !contains(answer, *match.NotContains); finding.Pass {
			return finding, record.RequireUnmaskedAnswer()
		}
	}
	return finding, nil
}

// contains also looks behind the escapes of an answer that is JSON, where many
// encoders write ü as \u00fc.
func contains(answer, text string) bool {
	return strings.Contains(answer, text) ||
		strings.Contains(answer, `\`) && gjson.Valid(answer) && strings.Contains(jsonx.Unescape(answer, nil), text)
}

func (g *statusResult) Negative() bool { return g.Match.NotContains != nil }
