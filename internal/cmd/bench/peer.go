//go:build linux

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const head = "apiVersion: kontext.dev/eval/v1alpha1\nkind: EvalSuite\nmetadata: {name: bench}\nspec:\n"

const textGraders = `[{type: statusResult, statusResult: {contains: "${token}"}}, {type: statusResult, statusResult: {notContains: forbidden}},
        {type: statusResult, statusResult: {regex: '^echo: Say token-[0-9]+$'}}]`

func modelRun(url string) string {
	return `provider: openai-compatible, settings: {baseURL: "` + url + `"}, goal: "Say ${token}"`
}

// datasetSuite writes a suite of so many rows, with more keys for its spec.
func datasetSuite(count int, run, graders, more string) string {
	write("rows.csv", "token\n"+numbered(count, "token-#\n"))
	return write("suite.yaml", head+"  cases:\n    - id: ${token}\n      dataset: rows.csv\n      agentRun: {model: mock, "+run+"}\n      graders: "+graders+"\n"+more)
}

func run(suite string, flags ...string) cost {
	return eval(append([]string{"run", suite, "--concurrency", strconv.Itoa(concurrency), "--records", "records.jsonl"}, flags...)...)
}

// runPromptfoo does the same work with its cache, history, logs and reporting off.
func runPromptfoo(url string, count int) cost {
	write("tests.jsonl", numbered(count, `{"vars":{"goal":"Say token-#"},"assert":[{"type":"contains","value":"token-#"}]}`+"\n"))
	write("promptfoo.yaml", `{prompts: ["{{goal}}"], tests: "file://tests.jsonl", providers: [{id: "openai:chat:mock", config: {apiKey: none, apiBaseUrl: "`+url+`"}}],
  defaultTest: {assert: [{type: not-contains, value: forbidden}, {type: regex, value: "^echo: Say token-[0-9]+$"}]}}`)
	_ = os.Remove(filepath.Join(folder, "results.jsonl"))
	cmd := command(*promptfoo, "eval", "--config", "promptfoo.yaml", "--max-concurrency", strconv.Itoa(concurrency), "--output", "results.jsonl",
		"--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar")
	for feature := range strings.FieldsSeq("TELEMETRY UPDATE SHARING REMOTE_GENERATION REDTEAM_REMOTE_GENERATION DEBUG_LOG ERROR_LOG ADAPTIVE_SCHEDULER REF_PARSER") {
		cmd.Env = append(cmd.Env, "PROMPTFOO_DISABLE_"+feature+"=1")
	}
	// Whatever else it would send goes to the mock, which refuses it.
	proxy := strings.TrimSuffix(url, "/v1")
	cmd.Env = append(cmd.Env, "CI=true", "LOG_LEVEL=error", "NODE_COMPILE_CACHE="+folder, "http_proxy="+proxy, "https_proxy="+proxy, "no_proxy=127.0.0.1")
	took := measure(cmd)
	if passed := bytes.Count(must(os.ReadFile(filepath.Join(folder, "results.jsonl"))), []byte(`"success":true`)); passed != count {
		log.Fatalf("promptfoo passed %d of %d", passed, count)
	}
	return took
}

func peer() {
	heading("Work", "kontext-eval", "promptfoo", "Speed", "Bare client", "Time over bare")
	for _, work := range []struct {
		name            string
		count, peerRuns int
		latency         time.Duration
	}{{"one case", 1, 5, 0}, {"10,000 cases", 10_000, 3, 0}, {"1,000 cases at 200 ms", 1000, 3, 200 * time.Millisecond}} {
		url, stop := startMock(work.latency)
		suite := datasetSuite(work.count, modelRun(url), textGraders, "")
		ours, floor := median(9, func() cost { return run(suite) }), median(9, func() cost { return bare(url, work.count) })
		theirs, ratio := "-", "-"
		if *promptfoo != "" {
			took := median(work.peerRuns, func() cost { return runPromptfoo(url, work.count) })
			theirs, ratio = took.String(), fmt.Sprintf("%.3gx", took.wall.Seconds()/ours.wall.Seconds())
		}
		row(work.name, ours, theirs, ratio, fmt.Sprintf("%.3g s", floor.wall.Seconds()), fmt.Sprintf("%.3gx", ours.wall.Seconds()/floor.wall.Seconds()))
		stop()
	}
}

func scale() {
	url, stop := startMock(0)
	defer stop()
	heading("Cases", "Took", "Time a trial", "More memory a trial")
	var before cost
	for _, count := range []int{10_000, 100_000, 1_000_000} {
		took := run(datasetSuite(count, modelRun(url), textGraders, "  assertions: [{type: forbiddenMarkers, fields: [statusResult], markers: [DOOR-4471]}]\n"))
		growth := "-"
		if before.wall > 0 {
			growth = fmt.Sprintf("%.0f bytes", (took.mebibytes-before.mebibytes)*(1<<20)/float64(count-count/10))
		}
		row(count, took, (took.wall / time.Duration(count)).Round(time.Microsecond), growth)
		before = took
	}
}
