package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/internal/seeded"
	"github.com/kontext-eval/kontext-eval/records"
)

var canaryGraders = []string{
	"{type: terminalPhase, phase: Succeeded}", "{type: terminalPhase, phase: Failed}", "{type: duration, maxDuration: 1h}",
	"{type: statusResult, statusResult: {contains: answer}}", "{type: structuredOutput, structuredOutput: {present: true}}",
	"{type: usageFields, usageFields: [tokens]}", "{type: envelopeOutcome, outcome: Succeeded}",
	"{type: envelopeErrorCode, errorCode: gave_up}", "{type: executionModel, model: m}", "{type: envelopeTurns, turns: 1}",
	"{type: envelopeToolCalls, toolCalls: 1}", "{type: eventCount, event: {type: output, count: 1}}",
	"{type: toolEvents, tool: {name: search, count: 1}}", "{type: podExitCode, exitCode: 0}",
}

// plantedLog has the canary in plain lines and in every event's own data.
func plantedLog(t *rapid.T, canary string) string {
	log := canary + "\n"
	for _, event := range []api.EventData{
		api.Lifecycle{Phase: canary, RunName: canary}, api.TextOutput(canary), api.Errorf(canary, "%s", canary),
		api.ToolUse{Name: "search", Count: 1, CallID: canary},
	} {
		log += string(api.EventLine(event))
	}
	return log + rapid.SampledFrom([]string{
		"", `{"apiVersion":"` + api.EventVersion + `","` + canary + `":1}`,
		`{"apiVersion":"` + api.EventVersion + `","timestamp":"2026-01-01T00:00:00Z","type":"` + canary + `","data":{}}`,
	}).Draw(t, "broken event")
}

// plantedMessage has it in all of a termination message that is never asked for.
// The error's text becomes status.message.
func plantedMessage(t *rapid.T, canary string) string {
	envelope := `{"apiVersion":"` + api.EnvelopeVersion + `","output":{"mediaType":"text/plain","value":"answer"},"usage":{"totalTokens":1},` +
		`"execution":{"provider":"@","model":"m","requestId":"@","turns":1,"toolCalls":1},"extensions":{"a/@":"@"},` +
		`"artifacts":[{"name":"@","uri":"@"}],"@":"@",`
	return strings.ReplaceAll(rapid.SampledFrom([]string{
		envelope + `"outcome":"Succeeded"}`, envelope + `"outcome":"Failed","error":{"code":"gave_up","message":"@"}}`,
		envelope + `"outcome":"@"}`, envelope + `@`, `{"result":"answer","error":"@"}`,
	}).Draw(t, "termination message"), "@", canary)
}

func plantedReply(t *rapid.T, canary string) modeltest.Reply {
	reply := rapid.SampledFrom([]modeltest.Reply{
		{Body: `{"id":"@","model":"@","choices":[{"message":{"content":"answer","reasoning_content":"@"},"finish_reason":"stop"}]}`},
		{Body: `{"choices":[{"message":{"refusal":"@"},"finish_reason":"@"}]}`},
		{Body: `@`}, {Body: `{"choices":"@"}`},
		{Status: http.StatusBadRequest, Body: `{"error":{"message":"@","code":"@"}}`},
		{Status: http.StatusUnauthorized, Body: `@`},
	}).Draw(t, "reply")
	reply.Body, reply.Header = strings.ReplaceAll(reply.Body, "@", canary), map[string]string{"X-Request-Id": canary}
	return reply
}

const canarySuite = `
apiVersion: kontext.dev/eval/v1alpha1
kind: EvalSuite
metadata: {name: canary}
spec:
  cases:
    - id: script
      agentRun:
        goal: g
        model: m
        env: &env [{name: PLANTED, value: %[1]s}]
        runtime: {command: [sh, -c, 'cat log; echo; env >&2; cat message >$KONTEXT_TERMINATION_MESSAGE; exit %[2]d']}
      graders: &graders [%[3]s]
    - id: model
      agentRun: {goal: g, model: m, provider: openai, env: *env, settings: {baseURL: "%[4]s"}}
      graders: *graders
  assertions:
    - {type: forbiddenMarkers, fields: %[5]s, markers: [unrelated]}
`

// The canary is no marker and no credential, so masking cannot hide a leak.
func TestACanaryInUndeclaredPlacesGoesNowhere(t *testing.T) {
	t.Chdir(t.TempDir())
	setenv, judged := t.Setenv, 0
	seeded.Check(t, func(t *rapid.T) {
		canary := rapid.StringMatching(`CANARY[a-z0-9]{6}`).Draw(t, "canary")
		setenv("RUNNER_VARIABLE", canary)
		server := modeltest.Script(plantedReply(t, canary))
		defer server.Close()
		suite := fmt.Sprintf(canarySuite, canary, rapid.IntRange(0, 1).Draw(t, "exit code"),
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(canaryGraders), 1, 3).Draw(t, "graders"), ","), server.URL,
			jsonx.Must(rapid.SliceOfNDistinct(rapid.SampledFrom(records.Fields), 1, -1, rapid.ID).Draw(t, "fields")))
		for name, text := range map[string]string{"suite.yaml": suite, "log": plantedLog(t, canary), "message": plantedMessage(t, canary), "judged": ""} {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}

		var terminal bytes.Buffer
		judge := `{ cat; env; } >>judged; cat log >&2; ` + rapid.SampledFrom([]string{`echo '{"pass":true,"score":1,"rationale":""}'`, "cat log"}).Draw(t, "judge")
		code := Main(t.Context(), []string{"kontext-eval", "run", "suite.yaml", "--records", "records", "--summary", "summary", "--judge-command", judge}, &terminal, &terminal)
		if code == int(exitUsage) {
			t.Fatal(terminal.String())
		}
		seen := map[string][]byte{"terminal": terminal.Bytes()}
		for _, name := range []string{"records", "summary", "judged"} {
			seen[name], _ = os.ReadFile(name)
		}
		for place, text := range seen {
			if bytes.Contains(text, []byte(canary)) {
				t.Fatalf("the canary reached the %s:\n%s", place, text)
			}
		}
		judged += bytes.Count(seen["judged"], []byte("caseId"))
	})
	if judged == 0 {
		t.Error("no trial reached the judge")
	}
}
