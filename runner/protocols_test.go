package runner_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// observe does one run with every need that the target supplies, and sums its record up.
func observe(t *testing.T, spec suites.TargetSpec) string {
	t.Helper()
	target, err := runner.ProtocolTarget(spec)
	if err == nil {
		err = target.Open(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	request := &targets.Request{Suite: "s", CaseID: "c", Namespace: "n", Spec: &api.AgentRunSpec{Goal: "g", Model: "m"}, Needs: target.Supplies(), Timeout: 20 * time.Second}
	record := records.Project(target.Run(t.Context(), request), request.Needs)
	if stored := jsonx.Must(record); bytes.Contains(stored, []byte("QUOTED")) {
		t.Errorf("the agent's error text is stored: %s", stored)
	}
	switch {
	case record.InfrastructureError || api.IsInfrastructure(record.Reason):
		return "outage"
	case record.TerminalPhase != api.PhaseSucceeded:
		if record.StatusResult != nil {
			t.Errorf("a failed run has the answer %q", *record.StatusResult)
		}
		return "failed " + record.Reason
	case !record.Collected.Any(records.NeedResult):
		return "unreadable"
	}
	summary := fmt.Sprintf("%.20s %s", *record.StatusResult, jsonx.Must(record.StatusUsage.Total()))
	for _, call := range record.Events.Tools {
		summary += fmt.Sprint(" ", call.Name, ":", !call.IsError)
	}
	return summary
}

func TestRepliesOverHTTP(t *testing.T) {
	completion := func(finish, usage string) string {
		return `{"choices":[{"message":{"content":"4"},"finish_reason":"` + finish + `"}],"usage":{"prompt_tokens":` + usage + `,"completion_tokens":0}}`
	}
	failure := func(keys string) string { return `{"error":{"message":"QUOTED",` + keys + `}}` }
	const output = `"output":[{"type":"reasoning"},{"type":"message","content":[{"type":"output_text","text":"4"},{"type":"output_text","text":"2"}]}]`
	for _, c := range []struct {
		protocol   string
		status     int
		body, want string
	}{
		{"openai", 200, completion("stop", "9"), "4 9"},
		{"openai", 200, completion("stop", "0"), "4 null"},
		{"openai", 200, completion("length", "9"), "failed max_tokens_reached"},
		{"openai", 200, completion("abort", "9"), "outage"},
		{"openai", 200, completion("stop", `5,"total_tokens":0`), "4 5"},
		{"foundry", 200, `{"status":"failed","error":{"code":"rate_limit_exceeded"}}`, "outage"},
		{"foundry", 200, `{"status":"completed","output":[{"type":"function_call"}]}`, "failed invalid_provider_response"},
		{"foundry", 200, `{"status":"completed","output":[{"type":"message","status":"incomplete"}]}`, "failed max_tokens_reached"},
		{"openai", 200, "<html>QUOTED", "outage"},
		{"openai", 307, "", "outage"},
		{"openai", 401, failure(`"type":"invalid_request_error"`), "outage"},
		{"openai", 422, `{"detail":[]}`, "outage"},
		{"openai", 400, failure(`"code":"invalid_json"`), "outage"},
		{"openai", 400, failure(`"code":"context_length_exceeded"`), "failed context_window_exceeded"},
		{"openai", 400, failure(`"type":"agent_error","code":"BadRequestError"`), "failed BadRequestError"},
		{"openai", 429, failure(`"type":"agent_error","code":"RateLimitError"`), "outage"},
		{"openai", 503, failure(`"type":"agent_error","code":"ModelAuthRejected"`), "outage"},
		{"openai", 502, failure(`"type":"agent_error","code":"AgentRunFailed"`), "failed AgentRunFailed"},
		{"foundry", 200, `{"status":"completed",` + output + `,"usage":{"total_tokens":3}}`, "42 3"},
		{"foundry", 200, `{"status":"incomplete",` + output + `}`, "failed max_tokens_reached"},
		{"foundry", 200, `{"status":"in_progress","output":[]}`, "outage"},
		{"foundry", 401, `{"detail":"QUOTED"}`, "outage"},
		{"foundry", 413, failure(`"code":"request_body_too_large"`), "outage"},
		{"foundry", 503, failure(`"code":"ModelUnavailable","upstream_status":429`), "outage"},
		{"foundry", 502, failure(`"code":"RuntimeFailure"`), "failed RuntimeFailure"},
	} {
		server := modeltest.Script(modeltest.Reply{Status: c.status, Body: c.body, Header: map[string]string{"Location": "/elsewhere"}})
		if got := observe(t, suites.TargetSpec{Type: c.protocol, URL: server.URL}); got != c.want || len(server.Requests()) != 1 {
			t.Errorf("%s %d %s: %q after %d requests, want %q", c.protocol, c.status, c.body, got, len(server.Requests()), c.want)
		}
		server.Close()
	}
}

func TestAnOpenAIURLWorksWithOrWithoutV1(t *testing.T) {
	server := modeltest.Script(modeltest.Text("4"))
	defer server.Close()
	for i, path := range []string{"", "/", "/v1", "/v1/", "/v1/chat/completions"} {
		if observe(t, suites.TargetSpec{Type: "openai", URL: server.URL + path}); server.Requests()[i].Path != "/v1/chat/completions" {
			t.Errorf("%q went to %s", path, server.Requests()[i].Path)
		}
	}
}

func TestOrkaWaitsWhileBusyAndResumesADroppedStream(t *testing.T) {
	frames := []string{
		`{"seq":1,"type":"TurnStarted"}`, `{"seq":2,"type":"RuntimeOutput","contentText":"4","content":{"usage":{"total_tokens":7}}}`,
		`{"seq":3,"type":"TurnCompleted","completed":{"result":"4"}}`,
	}
	var starts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/events"): // one frame, and half of the next
			after, _ := strconv.Atoi(r.URL.Query().Get("afterSeq"))
			fmt.Fprintf(w, ": ping\r\n\r\ndata: %s\r\n\r\ndata: {\"seq\":", frames[after])
		case r.URL.Path != "/v1/turns":
		case starts.Add(1) == 1:
			http.Error(w, `{"detail":"maxConcurrentTurns limit reached"}`, http.StatusTooManyRequests)
		case starts.Load() == 2:
			http.Error(w, `{"error":"maximum concurrent turns reached"}`, http.StatusConflict)
		default: // accepted, but the reply is lost
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	if got := observe(t, suites.TargetSpec{Type: "orka", URL: server.URL}); got != "4 7" || starts.Load() != 3 {
		t.Errorf("%q after %d starts", got, starts.Load())
	}
}

func TestAnAgentOutOfReachHasNotExceededItsBudget(t *testing.T) {
	server := modeltest.Serve(func(_ int, request modeltest.Request) modeltest.Reply {
		if strings.HasSuffix(request.Path, "/events") {
			return modeltest.Reply{Status: http.StatusServiceUnavailable}
		}
		return modeltest.Reply{Status: http.StatusAccepted}
	})
	defer server.Close()
	mute := httptest.NewUnstartedServer(nil) // which never shakes hands
	defer mute.Close()
	for protocol, address := range map[string]string{"orka": server.URL, "openai": "https://" + mute.Listener.Addr().String()} {
		target, err := runner.ProtocolTarget(suites.TargetSpec{Type: protocol, URL: address})
		if err = cmp.Or(err, target.Open(t.Context())); err != nil {
			t.Fatal(err)
		}
		spec := &api.AgentRunSpec{Goal: "g", Budget: &api.Budget{Wallclock: "200ms"}}
		if record := records.Project(target.Run(t.Context(), &targets.Request{Spec: spec, Timeout: time.Minute}), records.NeedPhase); !record.InfrastructureError {
			t.Errorf("%s: %s", protocol, jsonx.Must(record))
		}
		_ = target.Close()
	}
}

// TestCapturedReplies reads what AgentKit's own server answered, if the captures
// are at hand.
func TestCapturedReplies(t *testing.T) {
	folder := filepath.Join("../..", "shared", "contracts", "agentkit-captures")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the captures are not beside the checkout")
	}
	unusual := map[string]string{
		"model-omits-usage": "4 null", "model-empty-text": " 10", "model-400": "failed BadRequestError", "empty-events": " null", "replay-after-2": "4 null",
		"cancel-events": "outage", "expired-events": "outage", "model-401-events": "outage", "replay-past-end": "outage",
	}
	for protocol, route := range map[string]string{"openai": "/completions", "foundry": "/responses", "orka": "/events"} {
		captured, _ := os.ReadFile(filepath.Join(folder, protocol+".jsonl"))
		for line := range strings.Lines(string(captured)) {
			name, response := gjson.Get(line, "name").Str, gjson.Get(line, "response")
			if !strings.Contains(gjson.Get(line, "request.path").Str, route) {
				continue
			}
			server := modeltest.Serve(func(_ int, request modeltest.Request) modeltest.Reply {
				if !strings.HasSuffix(request.Path, route) {
					return modeltest.Reply{Status: http.StatusAccepted}
				}
				return modeltest.Reply{Status: int(response.Get("status").Int()), Body: response.Get("body").Raw + response.Get("bodyText").Str}
			})
			want := cmp.Or(unusual[name], map[bool]string{true: "4 10", false: "outage"}[response.Get("status").Int() == http.StatusOK])
			if got := observe(t, suites.TargetSpec{Type: protocol, URL: server.URL}); got != want {
				t.Errorf("%s %s: %q, want %q", protocol, name, got, want)
			}
			server.Close()
		}
	}
}

// acpAgent opens a session, reads the prompt, and then runs script.
func acpAgent(script string) []string {
	return []string{"sh", "-c", `
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
update() { say '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":'"$1"'}}'; }
chunk() { update '"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }
end() { say '"id":3,"result":{"stopReason":"'"${1:-end_turn}"'"}'; }
echo a banner; read -r _; say '"id":1,"result":{"protocolVersion":1}'
read -r _; chunk welcome; say '"id":2,"result":{"sessionId":"s"}'; read -r _
` + script}
}

func TestRepliesOverACP(t *testing.T) {
	const permission = `say '"id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"1","title":"rm"},"options":[` +
		`{"optionId":"ever","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}'
read -r reply; chunk "$(echo "$reply" | sed 's/.*"optionId":"\([a-z]*\).*/\1/')"; end`
	for script, want := range map[string]string{
		`chunk 4; update '"agent_thought_chunk","content":{"text":"QUOTED"}'; chunk 2; end`: "42 null",
		`i=0; while [ $i -lt 5000 ]; do chunk x; i=$((i+1)); done; end`:                     strings.Repeat("x", 20) + " null",
		`update '"tool_call","toolCallId":"1","title":"a"'; update '"tool_call","toolCallId":"2","title":"b"'
		 update '"tool_call_update","toolCallId":"1","title":"a QUOTED","status":"completed"'; chunk 4; end`: "4 null a:true b:false",
		`say '"method":"session/update","params":{"sessionId":"t","update":{"sessionUpdate":"agent_message_chunk","content":{"text":"1"}}}'
		 chunk 4; end; chunk 2`: "4 null",
		`update '"agent_message_chunk","content":{"type":"resource","resource":{"text":"4"}}'; end`: "4 null",
		`update '"tool_call","toolCallId":"1","kind":"execute","title":"rm QUOTED"'; chunk 4; end`:  "4 null execute:false",
		permission:                             "no null rm:false",
		`chunk 4; chunk '"'; end`:              "unreadable",
		`chunk 4; end max_tokens`:              "failed max_tokens_reached",
		`chunk 4; exit 3`:                      "failed agent_process_exit",
		`chunk 4; end; trap "" TERM; sleep 60`: "4 null",
		`say '"id":3,"error":{"code":-32603,"message":"QUOTED","data":{"code":"ValueError"}}'`:     "failed ValueError",
		`say '"id":3,"error":{"code":-32603,"message":"QUOTED","data":{"code":"RateLimitError"}}'`: "outage",
		`say '"id":3,"error":{"code":-32000,"message":"QUOTED"}'`:                                  "outage",
	} {
		if got := observe(t, suites.TargetSpec{Type: "acp", Command: acpAgent(script)}); got != want {
			t.Errorf("%s: %q, want %q", script, got, want)
		}
	}
	if got := observe(t, suites.TargetSpec{Type: "acp", Command: acpAgent(permission), AllowPermissions: true}); !strings.HasPrefix(got, "yes") {
		t.Errorf("with permission: %q", got)
	}
	if got := observe(t, suites.TargetSpec{Type: "acp", Command: []string{"false"}}); got != "outage" {
		t.Errorf("an agent that does not start: %q", got)
	}
}
