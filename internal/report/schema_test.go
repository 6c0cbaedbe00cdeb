//go:build browser

package report

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/kontext-eval/kontext-eval/records"
)

// testdata/junit.xsd is Windy Road Technology's schema of Ant's output, under Apache-2.0.
func TestJUnitFitsAntsSchema(t *testing.T) {
	all := append(hostile("<&\x00\uffff]]>"),
		&records.Record{CaseID: "passes", Repeat: 1, Grades: []records.Grade{{Type: "t", Pass: true}}},
		&records.Record{CaseID: "errs", Repeat: 1, Grades: []records.Grade{{Type: "t", Error: true}}})
	concluded := load(t, t.TempDir(), all)
	concluded.Conclude(records.Summary{
		Suite: "s", Gates: []records.GateResult{{Type: "g", Message: "missed"}}, Assertions: []records.AssertionResult{{Type: "a", Pass: true}},
	})
	for _, r := range []*Report{concluded, load(t, t.TempDir(), all), load(t, t.TempDir(), nil)} {
		lint := exec.CommandContext(t.Context(), "xmllint", "--nonet", "--noout", "--schema", "testdata/junit.xsd", "-")
		lint.Stdin = bytes.NewReader(r.JUnit())
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}
