package conformance

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func testTools(w *world) {
	remote := "  - {name: web, type: mcp, transport: streamable-http, urlEnv: WEB_URL, headers: [{name: X-Team, valueEnv: TEAM}]," +
		" auth: {type: workload-identity-token, audience: \"a b; c\"}}\n"
	s := w.serve("openai", w.config(w.stdioTool("env: [GIVEN, OTHER, UNSET]")+remote),
		"GIVEN=${OTHER}", "OTHER=2", "WEB_URL="+w.toolsURL, "TEAM=blue", "AGENTKIT_WORKLOAD_IDENTITY_TOKEN_COMMAND=printf 'for %s'")
	s.expect(completions, chat("call calc_env"), 200, answer, "GIVEN=${OTHER} OTHER=2")
	s.expect(completions, chat(`call web_header {"name":"X-Team"}`), 200, answer, "blue")
	s.expect(completions, chat(`call web_header {"name":"Authorization"}`), 200, answer, "Bearer for a b; c")
	w.has(w.lastAsked().Body, `tools.#(function.name=="calc_add").function.parameters.required`, `["a","b"]`)

	// A tool's failure, and a model's mistake, go back to the model.
	s.expect(completions, chat("call calc_fail"), 200, answer, "it failed")
	s.expect(completions, chat("call absent"), 200, "usage.total_tokens", "10")
	s.expect(completions, chat("call calc_add {"), 200, "usage.total_tokens", "10")

	// Arguments that were cut off are not completed, and what came with a call goes back with it.
	s.expect(completions, chat(`call calc_add {"a":1,"b":2`), 200)
	if result := w.lastAsked().Prompt(); result == "3" {
		w.Error("the tool ran on arguments that the model did not finish")
	}
	w.has(w.lastAsked().Body, "messages.2.reasoning_content", "because")

	// One session serves every request, and the agent is unhealthy without it.
	pid, _ := os.ReadFile(filepath.Join(w.folder, "tool.pid"))
	s.expect(completions, chat("call calc_pid"), 200, answer, string(pid))
	s.expect(completions, chat("call calc_pid"), 200, answer, string(pid))
	s.expect(completions, chat("call calc_crash"), 502, "error.code", "MCPToolProtocolError")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if status, _ := s.send("GET /healthz", ""); status == http.StatusServiceUnavailable {
			break
		} else if time.Now().After(deadline) {
			w.Fatal("the agent stays healthy without its tool")
		}
	}

	s.expect(completions, chat("x"), 502, "error.code", "MCPToolProtocolError")

	// A turn cannot send the process's credentials elsewhere.
	orka := w.serve("orka", w.config("tools:\n"+remote), "WEB_URL="+w.toolsURL, "TEAM=blue", "AGENTKIT_WORKLOAD_IDENTITY_TOKEN=t")
	orka.expect(turns, turn("moved", "x", "input.env", `[{"name":"WEB_URL","value":"`+w.model.URL+`"}]`), 202)
	w.has(orka.frames("moved", ""), "1.error.code", "invalid_configuration")

	for _, protocol := range []string{"openai", "orka"} {
		w.refusesToStart(protocol, w.config(w.stdioTool("env: [GIVEN]")), "does not declare", "GIVEN=${MODEL_KEY}")
	}
	w.refusesToStart("openai", w.config("tools:\n"+remote), "exited with code 1", "WEB_URL="+w.toolsURL, "TEAM=blue", "AGENTKIT_WORKLOAD_IDENTITY_TOKEN_COMMAND=false")
	w.refusesToStart("openai", w.config(`tools: [{name: t, command: [sh, -c, "echo bad $MODEL_KEY >&2"], env: [MODEL_KEY]}]`), "t printed: bad [MODEL_KEY]")
	w.refusesToStart("openai", w.config("tools: [{name: t, command: [no-such-program]}]"), "was not found")
	w.refusesToStart("openai", w.config("tools:\n"+remote), "WEB_URL is empty or not set")
	w.refusesToStart("openai", w.config(""), "MODEL_KEY is empty or not set", "MODEL_KEY=")
	w.refusesToStart("openai", w.config("env: [{name: NEEDED, required: true}]"), "NEEDED is empty or not set")
	w.refusesToStart("openai", w.config(""), "needs AGENTKIT_AUTH_TOKEN", "AGENTKIT_AUTH_TOKEN=", "AGENTKIT_BIND=0.0.0.0")
	w.refusesToStart("orka", w.config(""), "needs AGENTKIT_AUTH_TOKEN", "AGENTKIT_AUTH_TOKEN=")
	w.refusesToStart("foundry", w.config(""), "AGENTKIT_PORT must be", "AGENTKIT_PORT=65536")
}

func (w *world) refusesToStart(protocol, config, why string, env ...string) {
	w.Helper()
	command := w.command(protocol, config, env...)
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), why) {
		w.Errorf("exit code %d and %q, want 2 and %q", command.ProcessState.ExitCode(), out, why)
	}
}

func testSkills(w *world) {
	const skill, skills = "---\nname: refunds\ndescription: How to refund.\n---\nAsk for the order.", "context: {providers: [{type: skills, source: filesystem, path: /agent/skills}]}"
	w.write("skills/refunds/SKILL.md", skill)
	s := w.serve("openai", w.config(skills))
	s.expect(completions, chat(`call load_skill {"skill_name":"refunds"}`), 200, answer, skill)
	if system := w.lastAsked().Body.Get("messages.0.content").Str; !strings.Contains(system, "refunds: How to refund.") || strings.Contains(system, "Ask for") {
		w.Errorf("the instructions are %q", system)
	}
	w.write("skills/other/SKILL.md", skill)
	w.refusesToStart("openai", w.config(skills), "its folder's name")
}
