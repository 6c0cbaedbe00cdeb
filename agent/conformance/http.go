package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const completions = "POST /v1/chat/completions"

func chat(prompt string) string {
	return `{"messages":[{"role":"user","content":` + quoted(prompt) + `}]}`
}

const answer = "choices.0.message.content"

func testOpenAI(w *world) {
	s := w.serve("openai", w.config(w.stdioTool("")))
	s.leavesOpen("GET /healthz")
	s.guards("GET /v1/models")
	s.guards(completions)
	s.expect("GET /v1/models", "", 200, "data.#.id", `["tiny"]`)
	s.expect(completions, `{"model":"other","tool_choice":"auto","tools":[],"messages":[{"role":"system","content":"s"},{"role":"developer","content":"d"},`+
		`{"role":"user","content":"q"},{"role":"assistant","content":null},{"role":"tool","content":"t"},{"role":"assistant","content":"a"},`+
		`{"role":"user","content":[{"type":"text","text":"2+"},{"type":"image_url"},"2?"]}]}`,
		200, "object", "chat.completion", "model", "tiny", answer, "2+2?", "choices.0.finish_reason", "stop", "usage.total_tokens", "5")
	w.has(w.lastAsked().Body, "model", "tiny", "messages.#.content", `["Answer with a number.","s","q","a","2+2?"]`,
		"messages.#.role", `["system","system","user","assistant","user"]`)
	if key := w.lastAsked().Header.Get("Authorization"); key != "Bearer model-key" {
		w.Errorf("the model got the key %q", key)
	}
	s.expect(completions, chat(`call calc_add {"a":1,"b":2}`), 200, answer, "3", "usage.prompt_tokens", "6", "usage.total_tokens", "10")
	s.expect(completions, chat("unmeasured"), 200, answer, "4", "usage", "-")
	s.expect(completions, chat("empty"), 200, answer, "")
	s.expect(completions, chat(""), 200, answer, "")
	s.expect(completions, chat("length"), 200, answer, "cut", "choices.0.finish_reason", "length")
	s.expect(completions, chat("loop calc_pid"), 502, "error.type", "agent_error", "error.code", "turn_limit_exceeded")
	failed := s.expect(completions, chat("status 400"), 400, "error.type", "agent_error", "error.code", "BadRequestError")
	if strings.Contains(failed.Raw, "PROVIDER-BODY") {
		w.Errorf("the provider is quoted: %s", failed.Raw)
	}
	for body, code := range map[string]string{
		`{"stream":true,"tools":[{}]}`: "stream_unsupported", `{"tools":[{}],"tool_choice":"required"}`: "tools_unsupported",
		`{"tool_choice":{"type":"function"}}`: "tool_choice_unsupported", `{}`: "", `{"messages":[{"role":"assistant","content":"x"}]}`: "",
	} {
		s.expect(completions, body, 400, "error.type", "invalid_request_error", "error.code", code)
	}
	s.expect(completions, "{", 422, "detail.#", "1")
	s.expect(completions, `{"messages":"x"}`, 422, "detail.#", "1")
	s.expect(completions, chat(strings.Repeat("x", 8<<20)), 413, "error.code", "request_body_too_large")

	var asking sync.WaitGroup
	for i := range 16 {
		asking.Go(func() {
			s.expect(completions, chat(fmt.Sprintf(`call calc_add {"a":%d,"b":0}`, i)), 200, answer, strconv.Itoa(i), "usage.total_tokens", "10")
		})
	}
	asking.Wait()
}

func testFoundry(w *world) {
	const invocations, responses, text = "POST /invocations", "POST /responses", "output.0.content.0.text"
	s := w.serve("foundry", w.config(w.stdioTool("")), "AGENTKIT_FOUNDRY_MAX_REQUEST_BODY_BYTES=1000")
	s.leavesOpen("GET /readiness")
	s.guards(invocations)
	s.guards(responses)
	s.expect(invocations, `{"message":{"b":1,"a":2}}`, 200, "response", `{"a":2,"b":1}`, "usage.total_tokens", "5")
	s.expect(invocations, `{"message":"unmeasured"}`, 200, "usage", "-")
	s.expect(invocations, `{"message":"status 401"}`, 401, "error.code", "AuthenticationError")
	s.expect(invocations, `{}`, 400)
	s.expect(responses, `{"input":"call calc_add {\"a\":1,\"b\":2}"}`, 200, "status", "completed", text, "3", "usage.input_tokens", "6")
	s.expect(responses, `{"input":["a","b"]}`, 200, text, "a\nb")
	s.expect(responses, `{"stream":true,"input":[{"role":"user","content":"q"},{"role":"assistant","content":[{"text":"a"}]},{"role":"user","content":"r"}]}`, 200, text, "r")
	w.has(w.lastAsked().Body, "messages.#.content", `["Answer with a number.","q","a","r"]`)
	s.expect(responses, `{"input":"length"}`, 502, "error.code", "max_tokens_reached")
	s.expect(responses, `{"input":"`+strings.Repeat("x", 1000)+`"}`, 413, "error.code", "request_body_too_large")
	for body, code := range map[string]string{
		"{": "invalid_json", "[]": "invalid_request", `{"tools":[{}]}`: "tools_unsupported", `{"tool_choice":"required"}`: "tool_choice_unsupported",
		"{}": "missing_input", `{"input":[{"role":"assistant","content":"x"}]}`: "invalid_input",
	} {
		s.expect(responses, body, 400, "error.code", code, "error.type", "-")
	}
}

const turns = "POST /v1/turns"

// turn returns the body of a request, with pairs of an sjson path and its JSON.
func turn(id, prompt string, changes ...string) string {
	body := `{"version":"orka.harness.v1","namespace":"n","taskName":"t","sessionName":"s","runtimeSessionID":"r","correlationID":"c","turnID":"` + id +
		`","deadline":"2099-01-01T00:00:00Z","authIdentity":{"subject":"e"},"input":{"prompt":` + quoted(prompt) + `}}`
	for change := range slices.Chunk(changes, 2) {
		body, _ = sjson.SetRaw(body, change[0], change[1])
	}
	return body
}

// frames returns a turn's events as a JSON list.
func (s server) frames(id, query string) gjson.Result {
	s.Helper()
	_, stream := s.send("GET /v1/turns/"+id+"/events"+query, "")
	var frames []string
	for line := range strings.Lines(stream) {
		if data, found := strings.CutPrefix(line, "data: "); found {
			frames = append(frames, data)
		}
	}
	return gjson.Parse("[" + strings.Join(frames, ",") + "]")
}

func testOrka(w *world) {
	s := w.serve("orka", w.config(w.stdioTool("env: [USER_KEY]")), "AGENTKIT_ORKA_MAX_TERMINAL_TURNS=5")
	s.leavesOpen("GET /v1/health")
	s.leavesOpen("GET /v1/capabilities")
	s.guards(turns)
	s.guards("GET /v1/turns/a/events")
	s.guards("POST /v1/turns/a/cancel")
	run := func(id, prompt string, changes ...string) gjson.Result {
		s.expect(turns, turn(id, prompt, changes...), 202, "eventStreamPath", "/v1/turns/"+id+"/events")
		return s.frames(id, "")
	}
	w.has(run("a", `call calc_add {"a":1,"b":2}`, "metadata", `{"k":"v"}`), "#.type", `["TurnStarted","RuntimeOutput","TurnCompleted"]`,
		"#.seq", "[1,2,3]", "1.content.usage.total_tokens", "10", "2.completed.result", "3", "2.completed.finalEventSeq", "3", "2.metadata.k", "v")
	w.has(s.frames("a", "?afterSeq=2"), "#.seq", "[3]")
	w.has(s.frames("a", "?afterSeq=9"), "#", "0")
	s.expect(turns, turn("a", "x"), 409)

	s.expect(turns, turn("slow", "hang"), 202)
	s.expect(turns, turn("b", "x"), 429)
	s.expect("POST /v1/turns/slow/cancel", turn("slow", "", "correlationID", `"other"`), 400)
	s.expect("POST /v1/turns/slow/cancel", turn("slow", ""), 202)
	w.has(s.frames("slow", ""), "#.type", `["TurnStarted","TurnCancelled"]`)
	w.has(run("late", "x", "deadline", `"2001-01-01T00:00:00Z"`), "1.error.code", "DeadlineExceeded")
	w.has(run("refused", "status 401"), "1.type", "TurnFailed", "1.failed.reason", "AuthenticationError")

	// A turn's variables reach its own tools and model, and no other turn's.
	w.has(run("own", "call calc_env", "input.env", `[{"name":"USER_KEY","value":"1"},{"name":"MODEL_KEY","value":"2"}]`), "2.completed.result", "USER_KEY=1")
	if key := w.lastAsked().Header.Get("Authorization"); key != "Bearer 2" {
		w.Errorf("the model got the key %q", key)
	}
	w.has(run("next", "call calc_env"), "@reverse.0.completed.result", "")
	s.expect("GET /v1/turns/a/events", "", 404)
	for _, change := range [][]string{
		{"version", `"v2"`}, {"turnID", `"a/b"`}, {"authIdentity", "{}"}, {"deadline", `"soon"`}, {"input", "{}"}, {"taskName", `""`},
		{"toolExecutionMode", `"brokered"`}, {"input.env", `[{"name":"OTHER","value":"1"}]`},
	} {
		s.expect(turns, turn("bad", "x", change...), 400)
	}
}
