package graders_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/records"
)

// observe returns a run that has every artifact, whatever is needed.
func observe(needs records.Needs) *records.Observation { return answering("Paris, France", needs) }

func answering(answer string, needs records.Needs) *records.Observation {
	end := api.Termination{ExitCode: 1, Envelope: &api.Envelope{
		Outcome: api.OutcomeFailed, Error: api.Errorf("gave_up", "no"),
		Output:    api.TextOutput(answer),
		Usage:     &api.Usage{TotalTokens: new(int64(0)), InputTokens: new(int64(3))},
		Execution: &api.Execution{Model: "m", Turns: new(2), ToolCalls: new(2)},
	}}
	seen := &records.Observation{Status: end.Status(), Events: records.NewEventLog(needs, nil)}
	seen.CompletedAt = seen.StartedAt.Add(2 * time.Second)
	seen.Ended(end)
	for _, event := range []api.EventData{
		api.Lifecycle{Phase: "started"},
		api.ToolUse{Name: "search", Count: 1, Arguments: []byte(`{"q":"a"}`)},
		api.ToolUse{Name: "search", Count: 2, IsError: true, ErrorCode: "denied"},
	} {
		seen.Events.Line(api.EventLine(event), true)
	}
	return seen
}

func configure(t *testing.T, kind graders.Kind, config string) graders.Grader {
	t.Helper()
	check, file := kind.New(), strictyaml.Parse("grader", []byte("{"+config+"}"))
	if len(file.Documents) != 1 || !file.Documents[0].Decode(check) {
		t.Fatal(file.Err())
	}
	if preparer, ok := check.(graders.Preparer); ok && len(preparer.Prepare()) > 0 {
		t.Fatal(preparer.Prepare())
	}
	return graders.Grader{Type: kind.Type, Check: check}
}

var examples = map[string]struct {
	pass, fail []string
	// stored lists what the passing examples may add to a record.
	stored []string
}{
	"terminalPhase": {[]string{"phase: Failed"}, []string{"phase: Succeeded", "phase: BudgetExceeded"}, nil},
	"duration":      {[]string{"maxDuration: 2s"}, []string{"maxDuration: 1999ms"}, nil},
	"statusResult": {
		[]string{`statusResult: {exact: "Paris, France"}`, "statusResult: {contains: Paris}", "statusResult: {notContains: Lyon}"},
		[]string{"statusResult: {exact: Paris}", `statusResult: {exact: ""}`, "statusResult: {contains: paris}", "statusResult: {notContains: Paris}"},
		[]string{"outputState", "resultType", "statusResult"},
	},
	"structuredOutput": {
		[]string{"structuredOutput: {present: true, valid: true, mediaType: text/plain}"},
		[]string{"structuredOutput: {present: false}", "structuredOutput: {valid: false}", "structuredOutput: {mediaType: application/json}"},
		[]string{"outputState", "statusOutput.mediaType", "statusOutput.value"},
	},
	"usageFields": {
		[]string{"usageFields: [tokens, inputTokens]"}, []string{"usageFields: [tokens, outputTokens]", "usageFields: [dollars]"},
		[]string{"statusUsage.inputTokens", "statusUsage.tokens"},
	},
	"envelopeOutcome":   {[]string{"outcome: Failed"}, []string{"outcome: Succeeded"}, []string{"envelope.outcome"}},
	"envelopeErrorCode": {[]string{"errorCode: gave_up"}, []string{"errorCode: gave"}, []string{"envelope.error.code"}},
	"executionModel":    {[]string{"model: m"}, []string{"model: M"}, []string{"envelope.execution.model"}},
	"envelopeTurns":     {[]string{"turns: 2"}, []string{"turns: 0", "turns: 3"}, []string{"envelope.execution.turns"}},
	"envelopeToolCalls": {[]string{"toolCalls: 2"}, []string{"toolCalls: 0"}, []string{"envelope.execution.toolCalls"}},
	"eventCount": {
		[]string{"event: {type: error, count: 0}"}, []string{"event: {type: tool, count: 0}", "event: {type: usage, count: 1}"},
		[]string{"events.counts.error", "events.seen"},
	},
	"toolEvents": {
		[]string{"tool: {name: search, count: 2}", "tool: {name: search, count: 1, isError: true, errorCode: denied}", "tool: {name: shell, count: 0}"},
		[]string{"tool: {name: search, count: 1}", "tool: {name: search, count: 2, isError: false}",
			"tool: {name: search, count: 1, errorCode: other}", "tool: {name: search, count: 1, truncated: true}"},
		[]string{"events.counts.tool", "events.metadata", "events.seen", "events.tools"},
	},
	"jsonPath": {
		[]string{"path: city, equals: Paris"}, []string{"path: city, equals: Lyon", "path: town, exists: true"},
		[]string{"outputState", "resultType", "statusResult"},
	},
	"jsonSchema": {[]string{"schema: {required: [city]}"}, []string{"schema: {type: array}"}, []string{"outputState", "resultType", "statusResult"}},
	"toolSequence": {
		[]string{"calls: [{name: search}, {name: search, isError: true}]", "order: inOrder, calls: [{name: search}]"},
		[]string{"calls: []", "calls: [{name: search}]", "order: inOrder, calls: [{name: search, isError: true}, {name: search}]"},
		[]string{"events.metadata", "events.seen", "events.tools"},
	},
	"expr": {
		[]string{"expr: turns == 2 && exitCode == 1", "expr: usage.tokens == 0", `expr: 'any(tools, .errorCode == "denied")'`},
		[]string{`expr: errorCode == ""`, "expr: durationMillis < 2000"}, []string{"envelope.execution.turns", "podExitCode"},
	},
	"podExitCode": {[]string{"exitCode: 1"}, []string{"exitCode: 0"}, []string{"podExitCode"}},
}

func eachKind(t *testing.T, test func(*testing.T, graders.Kind)) {
	for _, kind := range graders.Builtin() {
		t.Run(kind.Type, func(t *testing.T) {
			if example := examples[kind.Type]; kind.Doc == "" || len(example.pass) == 0 || len(example.fail) == 0 {
				t.Fatal("a grader needs a Doc, and examples that pass and fail")
			}
			test(t, kind)
		})
	}
}

func example(kind graders.Kind, grader graders.Grader) *records.Observation {
	if strings.HasPrefix(kind.Type, "json") {
		return answering(`{"city": "Paris"}`, grader.Needs())
	}
	return observe(grader.Needs())
}

func grade(grader graders.Grader, seen *records.Observation) *records.Record {
	record := records.Project(seen, grader.Needs())
	grader.Apply(record)
	return record
}

func TestEachGraderPassesAndFails(t *testing.T) {
	eachKind(t, func(t *testing.T, kind graders.Kind) {
		for want, configs := range map[records.Verdict][]string{records.Passed: examples[kind.Type].pass, records.Failed: examples[kind.Type].fail} {
			for _, config := range configs {
				grader := configure(t, kind, config)
				if record := grade(grader, example(kind, grader)); record.Verdict() != want {
					t.Errorf("%s: verdict %v, want %v: %s", config, record.Verdict(), want, jsonx.Must(record.Grades))
				}
			}
		}
	})
}

func leaves(into map[string]bool, path string, value gjson.Result) map[string]bool {
	if !value.IsObject() {
		into[path[1:]] = true
	}
	for key, child := range value.Map() {
		leaves(into, path+"."+key, child)
	}
	return into
}

func TestEachGraderStoresOnlyWhatItDeclares(t *testing.T) {
	paths := func(record *records.Record) map[string]bool {
		return leaves(map[string]bool{}, "", gjson.ParseBytes(jsonx.Must(record)))
	}
	always := paths(records.Project(observe(0), 0))
	eachKind(t, func(t *testing.T, kind graders.Kind) {
		grader := configure(t, kind, examples[kind.Type].pass[0])
		stored := paths(grade(grader, example(kind, grader)))
		maps.DeleteFunc(stored, func(path string, _ bool) bool { return always[path] })
		if diff := cmp.Diff(examples[kind.Type].stored, slices.Sorted(maps.Keys(stored))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestNoGraderPassesWithoutItsEvidence(t *testing.T) {
	eachKind(t, func(t *testing.T, kind graders.Kind) {
		for _, config := range examples[kind.Type].pass {
			grader := configure(t, kind, config)
			seen := observe(grader.Needs())
			seen.Lacks(grader.Needs(), "it is gone")
			if record := grade(grader, seen); record.Verdict() != records.Errored || record.Grades[0].Message != "it is gone" {
				t.Errorf("%s: %s", config, jsonx.Must(record.Grades))
			}
		}
	})
}

type panicking struct{}

func (panicking) Needs() records.Needs                           { return 0 }
func (panicking) Expected() json.RawMessage                      { return nil }
func (panicking) Grade(*records.Record) (graders.Finding, error) { panic("bug") }

func TestAGraderThatPanicsGivesAnError(t *testing.T) {
	if verdict := grade(graders.Grader{Type: "own", Check: panicking{}}, observe(0)).Verdict(); verdict != records.Errored {
		t.Errorf("verdict %v", verdict)
	}
}
