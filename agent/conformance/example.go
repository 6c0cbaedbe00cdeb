package conformance

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// testExample runs one suite through all four protocols.
func testExample(w *world) {
	text, _ := example.ReadFile("example/suite.yaml")
	withTools := w.config(w.stdioTool(""))
	w.write("agent.yaml", w.config(""))
	for _, variable := range append(w.acpEnv(w.config("")), "AGENTKIT_AUTH_TOKEN="+token, "TOOL_TOKEN=tool-token") {
		name, value, _ := strings.Cut(variable, "=")
		w.Setenv(name, value)
	}
	suite, err := suites.Load(w.write("suite.yaml", strings.NewReplacer(
		"http://127.0.0.1:8080", w.serve("openai", withTools).url, "http://127.0.0.1:8088", w.serve("foundry", withTools).url,
		"http://127.0.0.1:8090", w.serve("orka", withTools).url, "http://127.0.0.1:9001/mcp", w.toolsURL, "kontext-agent", quoted(w.program),
	).Replace(string(text))), suites.Options{})
	if err != nil {
		w.Fatal(err)
	}
	all := targets.ByVariant{}
	for _, variant := range suite.Variants {
		if all[variant.Name], err = runner.ProtocolTarget(*variant.Target); err != nil {
			w.Fatal(err)
		}
	}
	path := filepath.Join(w.folder, "records.jsonl")
	outcome, err := runner.Run(w.Context(), runner.Config{Suite: suite, Target: all, Concurrency: 4, RecordsPath: path, SummaryPath: path + ".summary"})
	if err != nil {
		w.Fatal(err)
	}
	if stored, _ := os.ReadFile(path); !outcome.Pass || outcome.Passed != 16 {
		w.Errorf("%s:\n%s", outcome.Tally(), stored)
	}
}
