package suites_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/local"
)

const head = "apiVersion: kontext.dev/eval/v1alpha1\nkind: EvalSuite\nmetadata: {name: s}\n"

func load(t *testing.T, text string) (*suites.Suite, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return suites.Load(path, suites.Options{})
}

// oneCase returns a suite with a case "a" and more keys for its agentRun, its grader and the spec.
func oneCase(run, grader, spec string) string {
	if grader == "" {
		grader = "type: terminalPhase, phase: Succeeded"
	}
	return head + "spec: {cases: [{id: a, agentRun: {goal: g, model: m, " + run + "}, graders: [{" + grader + "}]}], " + spec + "}"
}

func TestLoadErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "the file holds no suite",
		"- a":                      "the suite must be a mapping",
		head:                       `needs "spec"`,
		head + "spec: {cases: []}": "cases cannot be empty",
		head + "spec: {cases: [{id: a, agentRun: {goal: g, model: m}}]}":                           `a case needs "graders"`,
		head + "spec: {cases: [~]}":                                                                "cannot be empty",
		strings.Replace(oneCase("", "", ""), "v1alpha1", "v2", 1):                                  "apiVersion cannot be",
		oneCase("", "type: toolEvents, tool: {name: x}", ""):                                       `tool needs "count"`,
		oneCase("", "type: envelopeTurns", ""):                                                     `needs "turns"`,
		oneCase("", "type: duration, maxDuration: 0s", ""):                                         "not a positive duration",
		oneCase("", `type: statusResult, statusResult: {contains: ""}`, ""):                        "contains cannot be empty",
		oneCase("", "type: statusResult, statusResult: {contains: }", ""):                          "contains must be text",
		oneCase("", "type: structuredOutput, structuredOutput: {}", ""):                            "at least one of",
		oneCase("", "type: usageFields, usageFields: [token]", ""):                                 `did you mean "tokens"`,
		oneCase("", "", "gate: {}"):                                                                "gate needs",
		oneCase("", "", "gate: {minPassRate: 90}"):                                                 "at most 1",
		oneCase("", "", "judge: {model: j}"):                                                       "no case has a rubric",
		oneCase("", "", "variants: [{name: a}, {name: a}]"):                                        "already a variant",
		oneCase("", "", "variants: [{name: a, agentRun: {modle: x}}]"):                             `did you mean "model"`,
		oneCase("", "", "assertions: [{type: expr, expr: turns > 1}]"):                             "an assertion reads records",
		oneCase("", "", `assertions: [{type: expr, expr: "all(records, .turn > 1)"}]`):             `did you mean "turns"`,
		oneCase("", "", `assertions: [{type: expr, expr: "all(records, #[.caseId] > 1)"}]`):        "computed field name",
		oneCase("settings: {mcpServers: [{name: a, transport: http}]}", "", ""):                    "must be an http://",
		oneCase("", "phase: Failed", ""):                                                           `needs a "type"`,
		oneCase("env: [{name: KONTEXT_GOAL, value: x}]", "", ""):                                   "cannot be set in env",
		oneCase("env: [{name: ANTHROPIC_API_KEY, value: x}]", "", ""):                              "use secretRef",
		oneCase("runtime: {result: {source: Stdout, format: LastLine}}", "", ""):                   "needs runtime.command",
		oneCase("budget: {wallclock: soon}", "", ""):                                               "not a positive duration",
		oneCase("settings: {baseURL: localhost}", "", ""):                                          "must be an http:// or https:// URL",
		oneCase("", "", "fixtures: [absent.yaml]"):                                                 "paths are relative to the suite file",
		oneCase("", "", "defaults: {namespace: Evals}"):                                            "lower-case",
		oneCase("", "", "assertions: [{type: fieldsEqual, records: [a], fields: [grades]}]"):       "at least 2",
		oneCase("", "", "assertions: [{type: fieldsEqual, markers: [x]}]"):                         "belongs to assertion forbiddenMarkers",
		oneCase("", "", `assertions: [{type: forbiddenMarkers, fields: [grades], markers: [""]}]`): "cannot be blank",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %q", text, err, want)
		}
	}
}

func TestAKeyInTheWrongPlaceIsNotShown(t *testing.T) {
	for _, text := range []string{
		oneCase("settings: {apiKeyEnv: sk-live-123}", "", ""),
		oneCase("settings: {apiKey: sk-live-123}", "", ""),
		oneCase(`settings: {baseURL: "https://me:sk-live-123@host/v1"}`, "", ""),
		oneCase("env: [{name: ANTHROPIC_API_KEY, value: sk-live-123}]", "", ""),
		oneCase("", "", "target: {passEnv: [KEY=sk-live-123]}"),
	} {
		if _, err := load(t, text); err == nil || strings.Contains(err.Error(), "sk-live") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAssertionsAddNeedsOnlyToTheirCases(t *testing.T) {
	suite, err := load(t, head+`
x-case: &case {agentRun: {goal: g, model: m}, graders: [{type: envelopeTurns, turns: 1}]}
spec:
  cases: [{<<: *case, id: a}, {<<: *case, id: b}]
  assertions:
    - {type: forbiddenMarkers, records: [a], fields: [statusResult, podExitCode, envelope, events], markers: [x]}
`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]records.Needs{"a": records.NeedTurns | records.NeedResult | records.NeedExitCode, "b": records.NeedTurns}
	for trial, err := range suite.Trials() {
		if err != nil || trial.Needs != want[trial.CaseID] {
			t.Errorf("%s needs %v", trial.CaseID, trial.Needs)
		}
	}
}

type withoutExitCodes struct{ targets.Target }

func (withoutExitCodes) Supplies() records.Needs { return records.NeedAll &^ records.NeedExitCode }

func TestANeedThatTheTargetCannotSupplyIsAMistake(t *testing.T) {
	for _, text := range []string{
		oneCase("", "type: podExitCode, exitCode: 0", ""),
		oneCase("", "", "assertions: [{type: forbiddenMarkers, fields: [podExitCode], markers: [x]}]"),
	} {
		suite, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if err := suite.Check(withoutExitCodes{local.New(local.Config{})}); err == nil || !strings.Contains(err.Error(), "needs exitCode") {
			t.Errorf("got %v", err)
		}
	}
}
