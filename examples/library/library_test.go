// This example runs a suite from go test, with a grader of its own. Copy the folder into your module.
package library_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets/local"
)

// wordCount's json tags are its keys in a suite.
type wordCount struct {
	Most int `json:"most" required:"true" min:"1"`
}

// Needs makes the runner collect the answer, and nothing else.
func (*wordCount) Needs() records.Needs { return records.NeedResult }

func (w *wordCount) Expected() json.RawMessage { return fmt.Appendf(nil, `{"most":%d}`, w.Most) }

func (w *wordCount) Grade(record *records.Record) (graders.Finding, error) {
	if record.StatusResult == nil {
		return graders.Finding{}, errors.New("the run gave no answer to count")
	}
	words := len(strings.Fields(*record.StatusResult))
	return graders.Finding{Pass: words <= w.Most, Observed: fmt.Append(nil, words)}, nil
}

func TestSuite(t *testing.T) {
	suite, err := suites.Load("suite.yaml", suites.Options{
		Graders: []graders.Kind{{Type: "wordCount", New: func() graders.Check { return &wordCount{} }}},
	})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	outcome, err := runner.Run(t.Context(), runner.Config{
		Suite: suite, Target: local.New(local.Config{Workdir: suite.Target.Workdir}),
		RecordsPath: filepath.Join(folder, "records.jsonl"), SummaryPath: filepath.Join(folder, "summary.json"),
	})
	if err != nil {
		t.Fatal(err)
	}
	if !outcome.Pass {
		t.Error(outcome.Tally())
	}
}
