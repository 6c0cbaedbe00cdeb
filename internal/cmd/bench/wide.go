//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
)

const succeeds = "[{type: terminalPhase, phase: Succeeded}]"

// wide times each kind of work at a size and at a tenth of it. A ratio above 10 is worse than linear.
func wide() {
	url, stop := startMock(0)
	defer stop()
	heading("Work", "Took", "Time over a tenth of it")
	timed := func(name string, size int, work func(size int) cost) {
		small, large := work(size/10), work(size)
		row(name, large, fmt.Sprintf("%.1fx", large.wall.Seconds()/small.wall.Seconds()))
	}
	script := func(text string) string {
		return `goal: "${token}", runtime: {command: [sh, ` + write("agent.sh", text) + `]}`
	}
	timed("10,000 inline cases", 10_000, func(size int) cost {
		return run(write("suite.yaml", head+"  cases:\n"+numbered(size, strings.ReplaceAll("    - {id: c#, agentRun: {model: mock, "+modelRun(url)+"}, graders: "+textGraders+"}\n", "${token}", "token-#"))))
	})
	timed("100 answers of 1 MB", 1_000_000, func(size int) cost {
		write("answer", strings.Repeat("some \"words\"\n", size/13))
		return run(datasetSuite(100, script("cat answer"), "[{type: statusResult, statusResult: {contains: words}}, {type: statusResult, statusResult: {notContains: x}}]",
			"  assertions: [{type: forbiddenMarkers, fields: [statusResult], markers: [DOOR-4471]}]\n"))
	})
	timed("`compare` on their records", 100, func(size int) cost {
		return eval("compare", write("large.jsonl", strings.Join(slices.Collect(strings.Lines(string(must(os.ReadFile(filepath.Join(folder, "records.jsonl"))))))[:size], "")))
	})
	timed("100 MB of log, searched for events", 100_000_000, func(size int) cost {
		return run(datasetSuite(1, script(fmt.Sprintf("echo '%s'; yes a line of a chatty agent | head -c %d >&2", bytes.TrimSpace(api.EventLine(api.Lifecycle{Phase: "started"})), size)),
			"[{type: eventCount, event: {type: lifecycle, count: 1}}]", ""))
	})
	timed("1,000 markers over 10,000 cases", 1000, func(size int) cost {
		return run(datasetSuite(10*size, modelRun(url), textGraders, "  assertions: [{type: forbiddenMarkers, fields: [statusResult, grades], markers: ["+numbered(size, "door-#-code, ")+"]}]\n"))
	})
	timed("10,000 cases with `expr`, `jsonPath` and `jsonSchema`", 10_000, func(size int) cost {
		return run(datasetSuite(size, strings.Replace(modelRun(url), `"Say ${token}"`, "'```json {\"id\": \"${token}\", \"n\": [1, 2]}```'", 1),
			`[{type: expr, expr: output.id == row.token && usage.tokens < 100}, {type: jsonPath, path: id, equals: "${token}"},
        {type: jsonSchema, schema: {required: [id], properties: {n: {items: {type: integer}}}}}]`, `  assertions: [{type: expr, expr: "sum(records, .usage.tokens) > 0"}]`))
	})
	timed("10,000 cases with a placeholder in a `regex` and in a `jsonSchema`", 10_000, func(size int) cost {
		return run(datasetSuite(size, strings.Replace(modelRun(url), `"Say ${token}"`, "'```json {\"id\": \"${token}\"}```'", 1),
			`[{type: statusResult, statusResult: {regex: "${token}"}}, {type: jsonSchema, schema: {properties: {id: {const: "${token}"}}}}]`, ""))
	})
	timed("2,000 host commands", 2000, func(size int) cost { return run(datasetSuite(size, script("echo done"), succeeds, "")) })

	saved := map[int]string{}
	for _, size := range []int{10_000, 100_000} {
		saved[size] = fmt.Sprint("saved-", size)
		run(datasetSuite(size, modelRun(url), textGraders, ""), "--records", saved[size])
		check(os.WriteFile(filepath.Join(folder, saved[size]+"-half"), halfOf(must(os.ReadFile(filepath.Join(folder, saved[size])))), 0o600)) // for two sides
	}
	onSaved := func(name string, arguments ...string) {
		timed("`"+name+"`, 100,000 trials", 100_000, func(size int) cost {
			datasetSuite(size, modelRun(url), textGraders, "")
			write("changed.yaml", strings.Replace(string(must(os.ReadFile(filepath.Join(folder, "suite.yaml")))), "forbidden", "banned", 1))
			return eval(strings.Fields(strings.ReplaceAll(strings.Join(arguments, " "), "#", saved[size]))...)
		})
	}
	onSaved("validate", "validate suite.yaml")
	onSaved("plan", "plan suite.yaml")
	onSaved("grade", "grade changed.yaml #")
	onSaved("run --resume", "run suite.yaml --resume --records #")
	onSaved("compare", "compare #-half #-half")
	onSaved("report", "report # --junit junit.xml --markdown report.md --html report.html")

}

func halfOf(lines []byte) []byte { return lines[:bytes.LastIndexByte(lines[:len(lines)/2], '\n')+1] }
