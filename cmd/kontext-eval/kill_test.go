//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/modeltest"
	"github.com/kontext-eval/kontext-eval/records"
)

func TestAHundredKillsLoseNothing(t *testing.T) {
	t.Parallel()
	const kills, rows, concurrency = 100, 400, 4
	asked := make(chan struct{}, 10*rows)
	server := modeltest.Serve(func(_ int, request modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		time.Sleep(5 * time.Millisecond)
		return modeltest.Text(request.Prompt())
	})
	defer server.Close()
	folder, ids := t.TempDir(), "id\n"
	for i := range rows {
		ids += fmt.Sprintln(i)
	}
	path := func(name string) string { return filepath.Join(folder, name) }
	_ = os.WriteFile(path("ids.csv"), []byte(ids), 0o600)
	_ = os.WriteFile(path("suite.yaml"), fmt.Appendf(nil, `{apiVersion: kontext.dev/eval/v1alpha1, kind: EvalSuite, metadata: {name: s}, spec: {cases: [{id: "${id}", dataset: ids.csv,
  agentRun: {goal: "${id}", model: m, provider: openai-compatible, settings: {baseURL: %q}}, graders: [{type: statusResult, statusResult: {exact: "${id}"}}]}]}}`, server.URL), 0o600)
	start := func() *exec.Cmd {
		run := exec.Command("kontext-eval", "run", "suite.yaml", "--resume", "--records", "records", "--summary", "summary", "--concurrency", strconv.Itoa(concurrency))
		if run.Dir, run.Env = folder, append(os.Environ(), "TMPDIR="+folder); run.Start() != nil {
			t.Fatal("the program did not start")
		}
		return run
	}
	stored := func() (runs map[string]bool) {
		text, _ := os.ReadFile(path("records"))
		runs = map[string]bool{}
		for line := range strings.Lines(string(text)) {
			if gjson.Valid(line) {
				runs[gjson.Get(line, "run.name").Str] = true
			}
		}
		return runs
	}

	// Half of the kills fall in the start and the rewriting of the file, and half among the trials.
	random, startup, before := rand.New(rand.NewPCG(7, 7)), time.Duration(0), map[string]bool{}
	for i := range kills {
		for len(asked) > 0 {
			<-asked
		}
		run, began, wait := start(), time.Now(), time.Duration(random.Float64()*float64(startup))
		if i%2 == 0 && len(before) < rows {
			<-asked
			startup, wait = time.Since(began), time.Duration(random.Float64()*float64(10*time.Millisecond))
		}
		time.Sleep(wait)
		_, _ = run.Process.Kill(), run.Wait()
		after := stored()
		for name := range before {
			if !after[name] {
				t.Fatalf("kill %d lost %s", i, name)
			}
		}
		if summary, err := os.ReadFile(path("summary")); err == nil && (!gjson.ValidBytes(summary) || gjson.GetBytes(summary, "pass").Bool() && len(after) < rows) {
			t.Fatalf("after kill %d: %s", i, summary)
		}
		before = after
	}

	err, cases := start().Wait(), map[string]bool{}
	for record, readErr := range records.Read(path("records")) {
		if readErr != nil || cases[record.CaseID] || !record.Pass {
			t.Fatalf("%+v: %v", record, readErr)
		}
		cases[record.CaseID] = true
	}
	if requests := len(server.Requests()); err != nil || len(cases) != rows || requests > rows+kills*concurrency {
		t.Errorf("%d cases after %d requests: %v", len(cases), requests, err)
	}
}
