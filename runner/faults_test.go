package runner_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets/local"
)

type panics struct{}

func (panics) Needs() records.Needs      { return records.NeedResult }
func (panics) Expected() json.RawMessage { return nil }

func (panics) Grade(record *records.Record) (graders.Finding, error) {
	if record.CaseID == "faulty" {
		panic("a bug")
	}
	return graders.Finding{Pass: true}, nil
}

func hangs(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func resets(w http.ResponseWriter, _ *http.Request) {
	connection, _, _ := http.NewResponseController(w).Hijack()
	_ = connection.(*net.TCPConn).SetLinger(0)
	_ = connection.Close()
}

func sends(size int, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for spaces := bytes.Repeat([]byte(" "), size); http.NewResponseController(w).Flush() == nil; time.Sleep(pause) {
			_, _ = w.Write(spaces)
		}
	}
}

func throttles(times int32) http.HandlerFunc {
	var asked atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) <= times {
			w.Header().Set("Retry-After", "0.01")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.WriteString(w, modeltest.Text("fine").Body)
	}
}

// TestFaults runs a faulty case beside a sound one. TestMain looks for stray goroutines.
func TestFaults(t *testing.T) {
	const answers = "{type: terminalPhase, phase: Succeeded}, {type: statusResult, statusResult: {exact: fine}}"
	for name, c := range map[string]struct {
		provider                http.HandlerFunc
		script, timeout, grader string
		want                    records.Verdict
		reason                  string
	}{
		"a provider hangs":               {provider: hangs, timeout: "300ms", want: records.Errored},
		"a provider resets":              {provider: resets, want: records.Errored, reason: api.CodeNetwork},
		"a provider trickles":            {provider: sends(1, 10*time.Millisecond), timeout: "300ms", want: records.Errored},
		"a provider sends endless bytes": {provider: sends(1<<20, 0), want: records.Errored, reason: api.CodeEndpointError},
		"a storm of 429s passes":         {provider: throttles(2), want: records.Passed},
		"a storm of 429s lasts":          {provider: throttles(1000), want: records.Errored, reason: api.CodeRateLimited},
		"an agent forks":                 {script: "(sleep 60 & echo $! >pid) >/dev/null 2>&1; echo fine", want: records.Passed},
		"an agent ignores SIGTERM":       {script: "trap : TERM; echo $$ >pid; while :; do sleep 1; done", timeout: "1s", want: records.Errored},
		"an agent floods its log":        {script: "yes | head -c 20000000 >&2; echo fine", want: records.Passed},
		"an agent floods its answer":     {script: "yes $(printf %01000d 0)", timeout: "1s", want: records.Errored},
		"a grader panics":                {script: "echo fine", grader: "{type: panics}", want: records.Errored},
	} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			t.Chdir(t.TempDir())
			t.Setenv("TMPDIR", temp)
			run := fmt.Sprintf("runtime: {command: [sh, -c, %q]}", c.script)
			if c.provider != nil {
				server := httptest.NewServer(c.provider)
				defer server.Close()
				run = fmt.Sprintf("provider: openai-compatible, settings: {baseURL: %q}", server.URL)
			}
			_ = os.WriteFile("suite.yaml", fmt.Appendf(nil, `{apiVersion: kontext.dev/eval/v1alpha1, kind: EvalSuite, metadata: {name: s}, spec: {
  defaults: {agentRun: {goal: g, model: m}, graders: [%s]},
  cases: [{id: faulty, timeout: %s, agentRun: {%s}}, {id: sound, agentRun: {runtime: {command: [echo, fine]}}}]}}`,
				cmp.Or(c.grader, answers), cmp.Or(c.timeout, "1m"), run), 0o600)
			suite, err := suites.Load("suite.yaml", suites.Options{Graders: []graders.Kind{{Type: "panics", New: func() graders.Check { return &panics{} }}}})
			if err != nil {
				t.Fatal(err)
			}
			summary := mustRun(t.Context(), t, runner.Config{Suite: suite, Target: local.New(local.Config{}), KeepLogs: true})
			if summary.Verdict() != c.want || summary.Total != 2 {
				t.Errorf("%+v", summary)
			}
			for record, err := range records.Read(summary.RecordPath) {
				if err != nil || record.CaseID == "sound" && !record.Pass || record.CaseID == "faulty" && record.Reason != c.reason {
					t.Errorf("%s: %v", jsonx.Must(record), err)
				}
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
			if text, err := os.ReadFile("pid"); err == nil {
				pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
				for deadline := time.Now().Add(10 * time.Second); process.Alive(pid); time.Sleep(10 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatal("a process is left")
					}
				}
			}
		})
	}
}

func TestTheRateCoversEveryTurn(t *testing.T) {
	server := modeltest.Serve(modeltest.Commanded(nil))
	defer server.Close()
	t.Chdir(t.TempDir())
	_ = os.WriteFile("suite.yaml", fmt.Appendf(nil, `{apiVersion: kontext.dev/eval/v1alpha1, kind: EvalSuite, metadata: {name: s}, spec: {cases: [{id: a, repeats: 3,
  agentRun: {goal: call absent, model: m, provider: openai-compatible, settings: {baseURL: %q}}, graders: [{type: envelopeTurns, turns: 2}]}]}}`, server.URL), 0o600)
	suite, err := suites.Load("suite.yaml", suites.Options{})
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	summary := mustRun(t.Context(), t, runner.Config{Suite: suite, Target: local.New(local.Config{}), RequestsPerMinute: 600})
	if requests := server.Requests(); !summary.Pass || len(requests) != 6 || requests[5].At.Sub(began) < 500*time.Millisecond {
		t.Errorf("%d requests: %+v", len(requests), summary)
	}
}
