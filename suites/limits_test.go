package suites

import (
	"os"
	"strings"
	"testing"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	_ = os.WriteFile("rows.csv", []byte("q\n"+strings.Repeat("x\n", 101)), 0o600)
	for text, want := range map[string]string{
		"a: [" + strings.Repeat("1,", 1_000_001) + "]": "lines and commas",
		`{apiVersion: kontext.dev/eval/v1alpha1, kind: EvalSuite, metadata: {name: s}, spec: {cases: [{id: a, dataset: rows.csv, repeats: 1000000,
		  agentRun: {goal: "${q}", model: m}, graders: [{type: terminalPhase, phase: Succeeded}]}]}}`: "101000000 trials",
	} {
		_ = os.WriteFile("suite.yaml", []byte(strings.ReplaceAll(text, "\t", "")), 0o600)
		if _, err := Load("suite.yaml", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
