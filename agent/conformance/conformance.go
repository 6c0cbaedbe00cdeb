// Package conformance tests an adapter on all four protocols, as real processes
// with a mock model and real MCP servers. An adapter's only test is:
//
//	func TestMain(m *testing.M)        { conformance.Main(m, main) }
//	func TestConformance(t *testing.T) { conformance.Run(t) }
package conformance

import (
	"bufio"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/mcptest"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

//go:embed example
var example embed.FS

// The test's own binary plays these parts, chosen by its first argument.
const (
	asAdapter = "serve"
	asTools   = "mcp-server"
)

// Main is the TestMain of a program whose main function serves an agent.
func Main(m *testing.M, main func()) {
	switch part := append(os.Args, "")[1]; part {
	case asAdapter:
		main()
	case asTools:
		os.Args = os.Args[1:]
		mcptest.Main()
	default:
		os.Exit(m.Run())
	}
}

// Run runs the tests.
func Run(t *testing.T) {
	for name, test := range map[string]func(*world){
		"openai": testOpenAI, "foundry": testFoundry, "orka": testOrka, "acp": testACP, "tools": testTools, "skills": testSkills,
	} {
		t.Run(name, func(t *testing.T) { test(newWorld(t)) })
	}
	t.Run("example", func(t *testing.T) { testExample(newWorld(t)) })
}

const token = "test-token"

// world is a folder, a model and an MCP server for one test.
type world struct {
	*testing.T
	folder, program string
	model           *modeltest.Server
	toolsURL        string
}

func newWorld(t *testing.T) *world {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	w := &world{T: t, folder: t.TempDir(), program: program, model: modeltest.Serve(modeltest.Commanded(ended))}
	tools := httptest.NewServer(mcptest.Handler())
	w.toolsURL = tools.URL + "/mcp"
	t.Cleanup(func() {
		close(ended)
		w.model.Close()
		tools.Close()
	})
	return w
}

func (w *world) write(name, text string) string {
	path := filepath.Join(w.folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		w.Fatal(err)
	}
	return path
}

// config returns the example's agent.yaml, for this world's model and with more keys.
func (w *world) config(more string) string {
	text, _ := example.ReadFile("example/agent.yaml")
	return strings.ReplaceAll(string(text), "http://127.0.0.1:9000", w.model.URL) + more
}

func (w *world) stdioTool(more string) string {
	return fmt.Sprintf("tools:\n  - {name: calc, command: [%q, %s, %q], %s}\n", w.program, asTools, filepath.Join(w.folder, "tool.pid"), more)
}

func (w *world) command(protocol, config string, env ...string) *exec.Cmd {
	command := exec.Command(w.program, asAdapter, "--protocol", protocol, "--config", w.write(protocol+".yaml", config))
	command.Dir = w.folder
	command.Env = append(process.Inherit("PATH"), "GORACE=atexit_sleep_ms=0", "MODEL_KEY=model-key", "AGENTKIT_AUTH_TOKEN="+token)
	command.Env = append(command.Env, env...)
	return command
}

// server is an adapter's process.
type server struct {
	*world
	url string
}

// serve starts a server, which must exit with 0 when the test ends.
func (w *world) serve(protocol, config string, env ...string) server {
	probe := httptest.NewServer(nil)
	port := probe.Listener.Addr().(*net.TCPAddr).Port
	probe.Close()
	command := w.command(protocol, config, append(env, fmt.Sprint("AGENTKIT_PORT=", port))...)
	stderr, err := command.StderrPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); err != nil {
			w.Errorf("the server did not end well: %v", err)
		}
	})
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "serving") {
		w.Fatalf("the server did not start: %s", line)
	}
	return server{w, probe.URL}
}

// send makes a request such as "POST /path", with the token unless another Authorization is given.
func (s server) send(route, body string, authorization ...string) (status int, reply string) {
	s.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", append(authorization, "Bearer "+token)[0])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// expect checks a reply's status, and pairs of a gjson path and its value.
func (s server) expect(route, body string, status int, pairs ...string) gjson.Result {
	s.Helper()
	got, reply := s.send(route, body)
	if got != status {
		s.Errorf("%s %.200s: status %d, want %d: %s", route, body, got, status, reply)
	}
	return s.has(gjson.Parse(reply), pairs...)
}

// has takes "-" for a value that is absent.
func (w *world) has(document gjson.Result, pairs ...string) gjson.Result {
	w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		got := "-"
		if value := document.Get(pair[0]); value.Exists() {
			got = value.String()
		}
		if got != pair[1] {
			w.Errorf("%s is %q, want %q, in %.600s", pair[0], got, pair[1], document.Raw)
		}
	}
	return document
}

// lastAsked returns the model's last request.
func (w *world) lastAsked() modeltest.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func (s server) guards(route string) {
	s.Helper()
	for _, authorization := range []string{"", "Bearer wrong", "bearer " + token, "Bearer " + token + "x"} {
		if status, _ := s.send(route, "{}", authorization); status != http.StatusUnauthorized {
			s.Errorf("%s with %q: status %d", route, authorization, status)
		}
	}
}

func (s server) leavesOpen(route string) {
	s.Helper()
	if status, _ := s.send(route, "", ""); status != http.StatusOK {
		s.Errorf("%s without a token: status %d", route, status)
	}
}

func quoted(text string) string { return string(jsonx.Must(text)) }
