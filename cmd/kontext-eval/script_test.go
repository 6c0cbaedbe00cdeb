package main

import (
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/mcptest"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

var update = flag.Bool("update", false, "rewrite the expected output inside the scripts")

func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"kontext-eval": main, "mcp-server": mcptest.Main})
}

// TestScripts runs the program as a user does. $REPO is the checkout.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(repo, "testdata", "script"), UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "root" {
				return false, errors.New("unknown condition")
			}
			return os.Geteuid() == 0, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonEquals, "record": recordEquals, "model": model,
			"expand": expand, "await": await, "gone": gone, "calls": calls, "mcp": serveMCP, "lines": countLines,
		},
	})
}

// exits CODE ARG... runs kontext-eval and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("kontext-eval", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE PATH WANT... compares values in a JSON file. An absent one is "-".
func jsonEquals(ts *testscript.TestScript, _ bool, args []string) {
	compare(ts, ts.ReadFile(args[0]), args[1:])
}

// record FILE ID PATH WANT... does the same for the only record of a case.
func recordEquals(ts *testscript.TestScript, _ bool, args []string) {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(ts.ReadFile(args[0]))), func(line string) bool {
		return gjson.Get(line, "caseId").Str != args[1]
	})
	if len(lines) != 1 {
		ts.Fatalf("%d records of %q, want 1", len(lines), args[1])
	}
	compare(ts, lines[0], args[2:])
}

func compare(ts *testscript.TestScript, document string, pairs []string) {
	if !gjson.Valid(document) {
		ts.Fatalf("not JSON: %s", document)
	}
	for pair := range slices.Chunk(pairs, 2) {
		got := "-"
		if value := gjson.Get(document, pair[0]); value.Exists() {
			got = value.String()
		}
		if got != pair[1] {
			ts.Fatalf("%s is %q, want %q, in %.3000s", pair[0], got, pair[1], document)
		}
	}
}

// model starts a chat completions server at $MODEL. It answers a prompt "status N"
// with that status, "pause N" with that Retry-After, "nothing" with no text,
// "whoami" with the Authorization header, "request PATH" with that part of the
// request, and any other with itself. On other paths it does what an acceptance asks.
func model(ts *testscript.TestScript, _ bool, _ []string) {
	server := modeltest.Serve(func(_ int, request modeltest.Request) modeltest.Reply {
		if request.Path != "/v1/chat/completions" {
			return modeltest.Obedient(0, request)
		}
		if request.Body.Get("model").Str == "judge" {
			return judge(request)
		}
		switch verb, rest, _ := strings.Cut(request.Prompt(), " "); verb {
		case "status":
			status, _ := strconv.Atoi(rest)
			return modeltest.Reply{Status: status, Body: `{"error":{"message":"PROVIDER-BODY"}}`}
		case "pause":
			return modeltest.Reply{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": rest}}
		case "quote":
			return modeltest.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"bad key ` + request.Header.Get("Authorization") + `"}}`}
		case "nothing":
			return modeltest.Text("")
		case "whoami":
			return modeltest.Text("<" + request.Header.Get("Authorization") + ">")
		case "request":
			return modeltest.Text(request.Body.Get(rest).String())
		}
		return modeltest.Text(request.Prompt())
	})
	ts.Defer(server.Close)
	ts.Setenv("MODEL", server.URL+"/v1")
	servers.Store(ts, server)
}

var servers sync.Map // *testscript.TestScript to *modeltest.Server

// judge does what the first line of its rubric says: "reply TEXT", "status N" or "slow".
// Its rationale for "echo" is the Authorization header.
func judge(request modeltest.Request) modeltest.Reply {
	_, rubric, _ := strings.Cut(request.Body.Get("messages.0.content").Str, "Rubric:\n")
	rubric, _, _ = strings.Cut(rubric, "\n\n")
	switch verb, rest, _ := strings.Cut(rubric, " "); verb {
	case "reply":
		return modeltest.Text(rest)
	case "status":
		status, _ := strconv.Atoi(rest)
		return modeltest.Reply{Status: status, Body: `{"error":{"message":"` + request.Header.Get("Authorization") + `"}}`}
	case "slow":
		time.Sleep(3 * time.Second)
	}
	return modeltest.Text(`{"pass": true, "score": 1, "rationale": "` + request.Header.Get("Authorization") + `"}`)
}

// calls MODEL COUNT [PATH WANT...] checks the requests for a model, and values in the last one.
func calls(ts *testscript.TestScript, _ bool, args []string) {
	server, _ := servers.Load(ts)
	requests := slices.DeleteFunc(server.(*modeltest.Server).Requests(), func(r modeltest.Request) bool { return r.Body.Get("model").Str != args[0] })
	if strconv.Itoa(len(requests)) != args[1] {
		ts.Fatalf("%d requests for %s, want %s", len(requests), args[0], args[1])
	}
	if len(args) > 2 {
		compare(ts, requests[len(requests)-1].Body.Raw, args[2:])
	}
}

// mcp starts a streamable HTTP server at $MCP/mcp, which $MCP/moved redirects to.
func serveMCP(ts *testscript.TestScript, _ bool, _ []string) {
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcptest.Handler())
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	server := httptest.NewServer(mux)
	ts.Defer(server.Close)
	ts.Setenv("MCP", server.URL)
}

// lines FILE COUNT counts the lines of a file.
func countLines(ts *testscript.TestScript, _ bool, args []string) {
	if count := strings.Count(ts.ReadFile(args[0]), "\n"); strconv.Itoa(count) != args[1] {
		ts.Fatalf("%s has %d lines, want %s", args[0], count, args[1])
	}
}

// expand FILE... replaces @NAME@ with the value of that variable.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		text := regexp.MustCompile(`@[A-Z_]+@`).ReplaceAllStringFunc(ts.ReadFile(file), func(name string) string { return ts.Getenv(strings.Trim(name, "@")) })
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}

// await FILE... waits until each file has content.
func await(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		eventually(ts, file+" to be written", func() bool {
			info, err := os.Stat(ts.MkAbs(file))
			return err == nil && info.Size() > 0
		})
	}
}

// gone FILE... checks that the processes whose ids the files hold have ended.
func gone(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(file)))
		ts.Check(err)
		eventually(ts, "the process in "+file+" to end", func() bool { return !process.Alive(pid) })
	}
}

func eventually(ts *testscript.TestScript, what string, done func() bool) {
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}
