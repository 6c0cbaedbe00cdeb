package conformance

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (w *world) acpEnv(config string) []string {
	return []string{
		fmt.Sprintf("AGENTKIT_ACP_AGENT_CONFIGURATION_DIGEST=sha256:%x", sha256.Sum256([]byte(config))), "AGENTKIT_ACP_MODEL=tiny",
		"AGENTKIT_ACP_PROVIDER_BASE_URL=" + w.model.URL + "/v1", "AGENTKIT_ACP_PROVIDER_TOKEN=supervisor-token",
	}
}

// supervisor speaks to an ACP child.
type supervisor struct {
	*world
	in  io.WriteCloser
	out *bufio.Reader
}

func (s supervisor) say(lines ...string) { _, _ = io.WriteString(s.in, strings.Join(lines, "\n")+"\n") }

// hear returns the messages up to the next answer, as a JSON list with the answer first.
func (s supervisor) hear() gjson.Result {
	s.Helper()
	var updates []string
	for {
		line, err := s.out.ReadString('\n')
		if err != nil {
			s.Fatal(err)
		}
		if !gjson.Get(line, "method").Exists() {
			return gjson.Parse("[" + strings.Join(append([]string{line}, updates...), ",") + "]")
		}
		updates = append(updates, gjson.Get(line, "params.update").Raw)
	}
}

func (s supervisor) ask(line string, pairs ...string) gjson.Result {
	s.Helper()
	s.say(line)
	return s.has(s.hear(), pairs...)
}

func rpc(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func testACP(w *world) {
	config := w.config("")
	env := w.acpEnv(config)
	w.refusesToStart("acp", config+"\n", "DIGEST must be", env...)
	w.refusesToStart("acp", config, "must be the agent's model.name", append(env, "AGENTKIT_ACP_MODEL=other")...)
	w.refusesToStart("acp", config, "must be a loopback URL", append(env, "AGENTKIT_ACP_PROVIDER_BASE_URL=http://model.invalid/v1")...)
	w.refusesToStart("acp", config, "TOKEN is empty", append(env, "AGENTKIT_ACP_PROVIDER_TOKEN=")...)
	w.refusesToStart("acp", w.config(w.stdioTool("")), "tools of its own", w.acpEnv(w.config(w.stdioTool("")))...)

	command := w.command("acp", config, env...)
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		w.Fatal(err)
	}
	s := supervisor{w, in, bufio.NewReader(out)}
	defer in.Close()
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop() // an answer that never comes
	prompt := s.openSession()

	long := strings.Repeat("€", 2000)
	s.ask(prompt(5, long), "0.result.stopReason", "end_turn", "#.content.text", `["`+long[:4095]+`","`+long[4095:]+`"]`)
	s.ask(prompt(5, "status 400"), "0.error.code", "-32603", "0.error.data.code", "BadRequestError")
	s.ask(prompt(5, `call calc_add {"a":1,"b":2}`), "#.status", `["in_progress","completed"]`, "1.title", "calc_add", "3.content.text", "3")
	w.has(w.lastAsked().Body, "messages.#.role", `["system","user","assistant","user","assistant","tool"]`)
	if key := w.lastAsked().Header.Get("Authorization"); key != "Bearer supervisor-token" {
		w.Errorf("the model got the key %q", key)
	}
	for _, mistake := range []string{"absent", "calc_add {", "calc_add {}"} {
		s.ask(prompt(5, "call "+mistake), "#.status", `["in_progress","failed"]`)
	}
	s.ask(prompt(5, " "), "0.error.code", "-32602")

	cancel := `{"jsonrpc":"2.0","method":"session/cancel","params":` + gjson.Get(prompt(0, ""), "params").Raw + "}"
	s.say(prompt(6, "hang"))
	s.ask(prompt(7, "x"), "0.id", "7", "0.error.code", "-32800")
	s.ask(rpc(6, "initialize", "{}"), "0.error.code", "-32600")
	s.ask(cancel, "0.id", "6", "0.result.stopReason", "cancelled")
	for range 20 {
		s.ask(prompt(8, "hang")+"\n"+cancel, "0.result.stopReason", "cancelled")
	}
	s.say(prompt(9, "hang"))
	_ = in.Close()
	w.has(s.hear(), "0.result.stopReason", "cancelled")
	if err := command.Wait(); err != nil {
		w.Error(err)
	}
}

// openSession tries what must be refused on the way, and returns what makes a prompt.
func (s supervisor) openSession() func(id int, text string) string {
	session := func(cwd, address, header string) string {
		return rpc(2, "session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[{"type":"http","name":"calc","url":%q,"headers":[{"name":%q,"value":"Bearer t"}]}]}`, cwd, address, header))
	}
	good := session(s.folder, s.toolsURL, "Authorization")
	s.ask("{", "0.error.code", "-32700")
	s.ask(`{"jsonrpc":"2.0","id":1.5,"method":"initialize"}`, "0.error.code", "-32600")
	s.ask(strings.Repeat("x", 8<<20+1), "0.error.code", "-32600")
	s.ask(good, "0.error.code", "-32600")
	s.ask(rpc(1, "initialize", `{"protocolVersion":-1}`), "0.error.code", "-32602")
	s.ask(rpc(1, "initialize", `{"protocolVersion":1}`), "0.result.protocolVersion", "1", "0.result.agentCapabilities.mcpCapabilities.http", "true")
	s.ask(rpc(1, "session/load", "{}"), "0.error.code", "-32601")
	s.ask(session("/", s.toolsURL, "Authorization"), "0.error.code", "-32602")
	s.ask(session(s.folder, "http://tools.invalid/mcp", "Authorization"), "0.error.code", "-32602")
	s.ask(session(s.folder, s.toolsURL, "X-Other"), "0.error.code", "-32602")
	id := s.ask(good).Get("0.result.sessionId").Str
	s.ask(good, "0.error.code", "-32600")
	s.ask(rpc(3, "session/prompt", `{"sessionId":"other","prompt":[{"type":"text","text":"x"}]}`), "0.error.code", "-32602")
	return func(number int, text string) string {
		return rpc(number, "session/prompt", fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":%s}]}`, id, quoted(text)))
	}
}
