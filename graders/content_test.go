package graders_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/records"
)

// outcome loads a grader and applies it, and returns pass, fail, error, or the mistake in it.
func outcome(config string, observe func(graders.Grader) *records.Observation) string {
	name, rest, _ := strings.Cut(config, " ")
	kinds := graders.Builtin()
	check := kinds[slices.IndexFunc(kinds, func(kind graders.Kind) bool { return kind.Type == name })].New()
	file := strictyaml.Parse("grader", []byte("{"+rest+"}"))
	if len(file.Documents) != 1 || !file.Documents[0].Decode(check) {
		return file.Err().Error()
	}
	if faults := check.(graders.Preparer).Prepare(); len(faults) > 0 {
		return faults[0].Message
	}
	grader := graders.Grader{Type: name, Check: check}
	return [...]string{"pass", "fail", "error"}[grade(grader, observe(grader)).Verdict()]
}

func TestChecksOnAnAnswer(t *testing.T) {
	const order = `{"total": 12.50, "id": 9007199254740993, "code": "007", "none": null, "items": [{"sku": "a"}], "result": 1}`
	for _, c := range []struct{ answer, config, want string }{
		{"STRASSE 5", "statusResult statusResult: {contains: straße, ignoreCase: true}", "pass"},
		{"Paris", "statusResult statusResult: {notContains: PARIS, ignoreCase: true}", "fail"},
		{"Paris", "statusResult statusResult: {regex: ^paris$}", "fail"},
		{"Paris", "statusResult statusResult: {regex: ^paris$, ignoreCase: true}", "pass"},
		{"Paris", `statusResult statusResult: {regex: "(?=P)"}`, "error parsing regexp"},
		{strings.Repeat("[", 4<<20) + `\`, "statusResult statusResult: {contains: x}", "fail"},

		{order, "jsonPath path: total, equals: 12.5", "pass"},
		{order, `jsonPath path: total, equals: "12.5"`, "fail"},
		{order, "jsonPath path: total, equals: 12.4, tolerance: 0.1", "pass"},
		{order, "jsonPath path: total, equals: 12.39, tolerance: 0.1", "fail"},
		{order, "jsonPath path: id, equals: 9007199254740992", "fail"},
		{order, "jsonPath path: code, equals: 7", "fail"},
		{order, "jsonPath path: code, equals: 007", "pass"},
		{order, "jsonPath path: none, equals: null", "pass"},
		{order, "jsonPath path: absent, equals: null", "fail"},
		{order, "jsonPath path: none, exists: false", "fail"},
		{order, "jsonPath path: absent, exists: false", "pass"},
		{order, `jsonPath path: "items.#", equals: 1`, "pass"},
		{order, "jsonPath path: items, equals: [{sku: a}]", "pass"},
		{order, "jsonPath path: items, equals: [{}]", "fail"},
		{order, "jsonPath path: $.secret, exists: false", "gjson syntax"},
		{order, `jsonPath path: "items[0].secret", exists: false`, "gjson syntax"},
		{order, `jsonPath path: 'items.#(sku=="z")#', exists: true`, "fail"},
		{order, `jsonPath path: 'items.#(sku=="a[0]")#', exists: false`, "pass"},
		{order, `jsonPath path: 'items.#.price', exists: true`, "fail"},
		{`{"e": []}`, "jsonPath path: e, exists: true", "pass"},
		{order, `jsonPath path: "items.#(sku=='a')", exists: false`, "gjson syntax"},
		{order, `jsonPath path: 'items.#(sku=="a"', exists: false`, "gjson syntax"},
		{order, `jsonPath path: /items/0, exists: false`, "gjson syntax"},
		{order, `jsonPath path: items.@nosuch, exists: false`, "no such modifier"},
		{order, "jsonSchema schema: {format: emial}", `did you mean "email"`},
		{order, `expr expr: 'find(output.items, .sku == "z") != "q"'`, "fail"},
		{order, `expr expr: 'find(output.items, .sku == "a").sku matches "^a$" && max(output.total, 1) > 2'`, "pass"},
		{`{"e": []}`, "expr expr: mean(output.e) < 5", "fail"},
		{order, `expr expr: 'not (output.none contains "x")'`, "fail"},
		{"null", `expr expr: '"error" not in output'`, "fail"},
		{order, "expr expr: output.code < 20", "fail"},
		{order, "jsonPath path: total", "needs one of"},
		{"Here it is:\n```JSON\n" + order + "\n```\nAnything else?", "jsonPath path: total, equals: 12.5", "pass"},
		{"```\n{\"a\": \"```\"}\n```", "jsonPath path: a, exists: true", "pass"},
		{"```json\n{\"a\":1}\n```\nor\n```json\n{\"a\":2}\n```", "jsonPath path: a, equals: 1", "fail"},
		{`{"a": 1, "b": `, "jsonPath path: a, equals: 1", "fail"},
		{`{"a": 1, "a": 2}`, "jsonPath path: a, equals: 1", "fail"},
		{"no JSON", "jsonPath path: a, exists: false", "fail"},

		{order, `jsonSchema schema: {properties: {items: {items: {$ref: "#/$defs/i"}}}, $defs: {i: {required: [sku]}}}`, "pass"},
		{order, "jsonSchema schema: {properties: {code: {format: date}}}", "fail"},
		{order, `jsonSchema schema: {$ref: "http://127.0.0.1:1/s.json"}`, "never fetched"},
		{order, `jsonSchema schema: {$ref: "file:///dev/null"}`, "never fetched"},
		{order, "jsonSchema schema: {type: objekt}", "no valid JSON Schema"},
		{order, "jsonSchema schema: {properties: {a: {requried: [b]}}}", `did you mean "required"`},
		{order, "jsonSchema schema: {}", "must be a mapping"},

		{order, `expr expr: 'output.total > 12 && output.items[-1].sku == "a" && output.none == nil'`, "pass"},
		{order, "expr expr: output.id == 9007199254740992", "fail"},
		{order, "expr expr: output.absent != 5", "fail"},
		{order, `expr expr: 'all(output.items, .price != 0)'`, "fail"},
		{order, `expr expr: '"absent" not in output'`, "pass"},
		{"text", "expr expr: output != nil", "fail"},
		{"", `expr expr: 'not (result contains "x")'`, "error"},
		{order, "expr expr: usage.outputTokens != 5", "error"},
		{order, "expr expr: usage.dollars < 1", "error"},
		{order, `expr expr: 'phase == "Succeeded" && usage.dollars < 1'`, "fail"},
		{order, "expr expr: output.total", "error"},
		{order, "expr expr: usage.token < 5", `did you mean "usage.tokens"`},
		{order, "expr expr: result > 5", "mismatched types"},
		{order, "expr expr: turns", "true or false"},
		{order, "expr expr: 1 < 2", "reads nothing"},
		{order, `expr expr: '$env["result"] != ""'`, "$env hides"},
		{order, `expr expr: 'usage[result] != 5'`, "outright"},
		{order, `expr expr: 'let u = usage; u.tokens != 5'`, "outright"},
		{order, `expr expr: 'usage?.dollars != 5'`, "absent pass"},
		{order, `expr expr: 'get(output, "x") != 5'`, "unknown name get"},
	} {
		got := outcome(c.config, func(g graders.Grader) *records.Observation { return answering(c.answer, g.Needs()) })
		if got != c.want && (len(c.want) <= len("error") || !strings.Contains(got, c.want)) {
			t.Errorf("%s on %.40q: %s, want %s", c.config, c.answer, got, c.want)
		}
	}
}

func TestToolArguments(t *testing.T) {
	calls := func(arguments ...string) func(graders.Grader) *records.Observation {
		return func(grader graders.Grader) *records.Observation {
			seen := observe(0)
			seen.Events = records.NewEventLog(grader.Needs(), grader.Check.(graders.ArgumentReader).Arguments())
			for i, given := range arguments {
				seen.Events.Line(api.EventLine(api.ToolUse{Name: "t", Count: i + 1, Arguments: []byte(given)}), true)
			}
			if stored := jsonx.Must(records.Project(seen, grader.Needs())); bytes.Contains(stored, []byte("private")) {
				t.Errorf("%s", stored)
			}
			return seen
		}
	}
	for _, c := range []struct {
		config string
		made   []string
		want   string
	}{
		{"calls: [{name: t, arguments: {f: {a: 1}}}]", []string{`{"f":{"a":1.0,"b":"private"},"g":"private"}`}, "pass"},
		{"calls: [{name: t, arguments: {f: {a: 1}}}]", []string{`{"f":"private"}`}, "fail"},
		{"calls: [{name: t, arguments: {a: 1}}]", []string{`{"a":1,"a":2}`}, "fail"},
		{"calls: [{name: t, arguments: {a: 1}}]", []string{""}, "error"},
		{"order: anyOrder, calls: [{name: t}, {name: t, arguments: {a: 1}}]", []string{`{"a":1}`, `{"a":2}`}, "pass"},
		{"order: anyOrder, calls: [{name: t}, {name: t}]", []string{`{}`}, "fail"},
		{"order: inOrder, calls: [{name: t, arguments: {a: 2}}, {name: t, arguments: {a: 1}}]", []string{`{"a":1}`, `{"a":2}`}, "fail"},
		{"calls: [{name: t, arguments: {l: [{a: 1}]}}]", []string{`{"l":[{"a":1,"b":"private"}]}`}, "pass"},
		{"calls: []", nil, "error"},
	} {
		if got := outcome("toolSequence "+c.config, calls(c.made...)); got != c.want {
			t.Errorf("%s on %v: %s, want %s", c.config, c.made, got, c.want)
		}
	}
}
