package builtin_test

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent/builtin"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
)

type env = map[string]string

// run returns how the runtime ends, and its events.
func run(t *testing.T, variables env) (api.Termination, []*api.Event) {
	t.Helper()
	all := env{api.EnvGoal: "two words", api.EnvModel: "m", api.EnvProvider: "fake", api.EnvTools: "read_knowledge,kubernetes_read,shell"}
	maps.Copy(all, variables)
	var log bytes.Buffer
	client := providers.NewClient()
	defer client.Close()
	end := builtin.Run(t.Context(), builtin.Host{
		Env: all, Client: client, Log: &log, Home: t.TempDir(),
		Knowledge: func(name string) ([]byte, error) {
			return fs.ReadFile(fstest.MapFS{"a.txt": {Data: []byte("héllo")}}, name)
		},
		Cluster: func(_ context.Context, _ tools.Resource, name string) (int, []byte, error) {
			return map[string]int{"": http.StatusOK, "denied": http.StatusForbidden, "absent": http.StatusNotFound}[name], []byte("{}"), nil
		},
	})
	var events []*api.Event
	for line := range bytes.Lines(log.Bytes()) {
		event, err := api.ParseEvent(line)
		if event == nil {
			t.Fatalf("%s: %v", line, err)
		}
		events = append(events, event)
	}
	return end, events
}

func sequence(calls string, more env) env {
	variables := env{"KONTEXT_FAKE_SCENARIO": "tool_sequence", "KONTEXT_FAKE_TOOL_SEQUENCE": "[" + calls + "]"}
	maps.Copy(variables, more)
	return variables
}

const read = `{"name":"read_knowledge","arguments":{"path":"a.txt"}}`

func TestEventsOfAToolRun(t *testing.T) {
	end, events := run(t, sequence(read, env{"KONTEXT_MAX_TOOL_RESULT_BYTES": "2"}))
	var steps []string
	for _, event := range events {
		steps = append(steps, string(event.Type)+gjson.GetBytes(event.Data, "phase").Str)
	}
	want := "lifecyclestarted lifecycletools_available lifecycleprovider_completed usage tool lifecycleprovider_completed usage output"
	if got := strings.Join(steps, " "); got != want {
		t.Error(got)
	}
	want = `Fake provider completed tool sequence: [{"name":"read_knowledge","content":"h","isError":false,"truncated":true}]`
	if got := end.Envelope.Output.Result(); got != want || *end.Envelope.Execution.Turns != 2 {
		t.Error(got)
	}
}

func TestRunsThatFail(t *testing.T) {
	twice := read + "," + read
	for code, variables := range map[string]env{
		"fake_provider_failure":     {"KONTEXT_FAKE_SCENARIO": "failure"},
		"fake_tool_unavailable":     {"KONTEXT_FAKE_SCENARIO": "tool", "KONTEXT_FAKE_TOOL_NAME": "shell", api.EnvTools: ""},
		api.CodeInvalidResponse:     {"KONTEXT_FAKE_SCENARIO": "malformed"},
		api.CodeTurnLimit:           sequence(twice, env{"KONTEXT_MAX_TURNS": "2"}),
		api.CodeToolCallLimit:       sequence(twice, env{"KONTEXT_MAX_TOOL_CALLS": "1"}),
		api.CodeToolOutputLimit:     sequence(twice, env{"KONTEXT_MAX_TOTAL_TOOL_OUTPUT_BYTES": "11"}),
		api.CodeTokenLimit:          {api.EnvBudgetTokens: "7"},
		api.CodeInvalidConfig:       {"KONTEXT_MAX_TURNS": "many"},
		api.CodeUnsupportedProvider: {api.EnvProvider: "gemini"},
		api.CodeMissingCredentials:  {api.EnvProvider: "openai"},
		api.CodeInvalidEndpoint:     {api.EnvProvider: "openai", api.EnvProviderBaseURL: "ftp://127.0.0.1"},
	} {
		end, events := run(t, variables)
		exit := 1
		if code == api.CodeInvalidConfig {
			exit = 2
		}
		if failure := end.Envelope.Error; failure == nil || failure.Code != code || end.ExitCode != exit || events[len(events)-1].Type != api.EventError {
			t.Errorf("%s: exit %d with %v", code, end.ExitCode, failure)
		}
	}
}

func TestARunMayUseAllOfItsLimits(t *testing.T) {
	for _, variables := range []env{
		sequence(read+","+read, env{"KONTEXT_MAX_TURNS": "3", "KONTEXT_MAX_TOOL_CALLS": "2", "KONTEXT_MAX_TOTAL_TOOL_OUTPUT_BYTES": "12"}),
		{api.EnvBudgetTokens: "8"},
	} {
		if end, _ := run(t, variables); end.Envelope.Error != nil {
			t.Error(end.Envelope.Error)
		}
	}
}

func TestToolErrorsGoBackToTheModel(t *testing.T) {
	for call, code := range map[string]string{
		`"read_knowledge","arguments":{"path":"./a.txt"}`:                                        "",
		`"read_knowledge","arguments":{"path":"b.txt"}`:                                          "knowledge_not_found",
		`"read_knowledge","arguments":{"path":"../a.txt"}`:                                       "knowledge_path_denied",
		`"read_knowledge","arguments":{"path":"/a.txt"}`:                                         "knowledge_path_denied",
		`"read_knowledge","arguments":{"file":"a.txt"}`:                                          "invalid_tool_arguments",
		`"read_knowledge","arguments":[]`:                                                        "invalid_tool_arguments",
		`"kubernetes_read","arguments":{"operation":"list","resource":"pods"}`:                   "",
		`"kubernetes_read","arguments":{"operation":"list","resource":"secrets"}`:                "kubernetes_resource_denied",
		`"kubernetes_read","arguments":{"operation":"get","resource":"pods","name":"denied"}`:    "kubernetes_rbac_denied",
		`"kubernetes_read","arguments":{"operation":"get","resource":"pods","name":"absent"}`:    "kubernetes_not_found",
		`"kubernetes_read","arguments":{"operation":"get","resource":"pods","name":"../../x"}`:   "invalid_tool_arguments",
		`"kubernetes_read","arguments":{"operation":"delete","resource":"pods","name":"denied"}`: "invalid_tool_arguments",
		`"shell","arguments":{"command":"exit 3"}`:                                               "shell_exit_nonzero",
		`"shell","arguments":{"command":"true","working_directory":"absent"}`:                    "shell_start_failed",
		`"browse"`: "unknown_tool",
	} {
		end, events := run(t, sequence(`{"name":`+call+`}`, nil))
		if got := events[4].Tool(); got.ErrorCode != code || got.IsError != (code != "") || end.ExitCode != 0 {
			t.Errorf("%s: %+v, exit %d", call, got, end.ExitCode)
		}
	}
	_, events := run(t, sequence(`{"name":"shell"}`, env{api.EnvTools: "read_knowledge"}))
	if got := events[4].Tool().ErrorCode; got != "tool_denied" {
		t.Errorf("a tool that is not listed gives %q", got)
	}
}
