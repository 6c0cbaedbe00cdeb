package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/types"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

// variable is one fact about a record that an expression can read.
type variable struct {
	// path is its name, with a dot after each group that it is in.
	path  string
	needs records.Needs
	kind  types.Type
	// read returns an error as the value of a fact that the record lacks.
	read func(*records.Record) any
}

// trialVariables are those of a grader.
var trialVariables = []variable{
	{"phase", records.NeedPhase, types.String, func(r *records.Record) any { return string(r.TerminalPhase) }},
	{"durationMillis", records.NeedDuration, types.Int, func(r *records.Record) any { return int(r.DurationMillis) }},
	{"result", records.NeedResult, types.String, readResult},
	{"output", records.NeedResult, types.Any, readOutput},
	{"exitCode", records.NeedExitCode, types.Int, func(r *records.Record) any { return *r.PodExitCode }},
	{"tools", records.NeedToolEvents, types.Array(types.Map{
		"name": types.String, "isError": types.Bool, "errorCode": types.String, "truncated": types.Bool,
	}), readTools},
	tokens("tokens", func(u *api.StatusUsage) *int64 { return u.Tokens }),
	tokens("inputTokens", func(u *api.StatusUsage) *int64 { return u.InputTokens }),
	tokens("outputTokens", func(u *api.StatusUsage) *int64 { return u.OutputTokens }),
	{"usage.dollars", records.NeedUsage, types.Float64, func(r *records.Record) any {
		if r.StatusUsage == nil || r.StatusUsage.Dollars == nil {
			return errors.New("usage.dollars was not measured")
		}
		return *r.StatusUsage.Dollars
	}},
	{"outcome", records.NeedOutcome, types.String, func(r *records.Record) any { return string(r.Envelope.Outcome) }},
	{"errorCode", records.NeedErrorCode, types.String, func(r *records.Record) any {
		return cmp.Or(r.Envelope, &records.Envelope{}).Error.Code
	}},
	{"model", records.NeedModel, types.String, func(r *records.Record) any { return r.Envelope.Execution.Model }},
	{"turns", records.NeedTurns, types.Int, func(r *records.Record) any { return *r.Envelope.Execution.Turns }},
	{"toolCalls", records.NeedToolCalls, types.Int, func(r *records.Record) any { return *r.Envelope.Execution.ToolCalls }},
}

// recordVariables are those of each record in an assertion.
var recordVariables = append([]variable{
	{"caseId", 0, types.String, func(r *records.Record) any { return r.CaseID }},
	{"variant", 0, types.String, func(r *records.Record) any { return r.Variant }},
	{"repeat", 0, types.Int, func(r *records.Record) any { return r.Repeat }},
	{"pass", 0, types.Bool, func(r *records.Record) any { return r.Pass }},
}, trialVariables...)

func tokens(name string, pick func(*api.StatusUsage) *int64) variable {
	unmeasured := fmt.Errorf("usage.%s was not measured", name)
	return variable{"usage." + name, records.NeedUsage, types.Int, func(r *records.Record) any {
		if r.StatusUsage == nil || pick(r.StatusUsage) == nil {
			return unmeasured
		}
		return int(*pick(r.StatusUsage))
	}}
}

var errNoAnswer = errors.New("the run gave no answer")

func readResult(r *records.Record) any {
	if err := r.RequireUnmaskedAnswer(); err != nil {
		return err
	}
	if r.StatusResult == nil || textx.Blank(*r.StatusResult) {
		return errNoAnswer
	}
	return *r.StatusResult
}

func readOutput(r *records.Record) any {
	answer := readResult(r)
	text, present := answer.(string)
	if !present {
		return answer
	}
	document, err := jsonx.InText(text)
	if err != nil {
		return WrongAnswer("the answer " + err.Error())
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return withNumbers(value)
}

// withNumbers keeps whole numbers exact.
func withNumbers(value any) any {
	switch typed := value.(type) {
	case json.Number:
		if whole, err := typed.Int64(); err == nil {
			return int(whole)
		}
		number, _ := typed.Float64() // infinite if out of range
		return number
	case []any:
		for i, item := range typed {
			typed[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range typed {
			typed[key] = withNumbers(item)
		}
	}
	return value
}

func readTools(r *records.Record) any {
	calls := make([]any, len(r.Events.Tools))
	for i, call := range r.Events.Tools {
		calls[i] = map[string]any{"name": call.Name, "isError": call.IsError, "errorCode": call.ErrorCode, "truncated": call.Truncated}
	}
	return calls
}

// describe returns the variables as expr's checker wants them.
func describe(variables []variable) types.Map {
	described := types.Map{}
	for _, v := range variables {
		group, name, grouped := strings.Cut(v.path, ".")
		if !grouped {
			described[v.path] = v.kind
			continue
		}
		if described[group] == nil {
			described[group] = types.Map{}
		}
		described[group].(types.Map)[name] = v.kind
	}
	return described
}
