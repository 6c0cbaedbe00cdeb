package records

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func TestNeedsSurviveJSON(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		needs := Needs(rapid.Uint32Max(uint32(NeedAll)).Draw(t, "needs"))
		var read Needs
		if err := json.Unmarshal(jsonx.Must(needs), &read); err != nil || read != needs {
			t.Fatalf("%v became %v: %v", needs, read, err)
		}
	})
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	const secret = "SECRET-SECRET-SECRET"
	redactor, err := NewRedactor(nil, []string{secret + "\n"})
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int{maxObservedBytes / 2, maxRationaleBytes, maxLogTailBytes} {
		text := strings.Repeat("x", limit-10) + secret + strings.Repeat("x", limit-10)
		record := &Record{Grades: []Grade{{Observed: jsonx.Must(text)}}}
		redactor.Record(record)
		redactor.Judgement(record, Judgement{Rationale: text})
		shown := string(jsonx.Must(record)) + redactor.Log(LogTail{Text: text}) + redactor.Log(LogTail{Text: secret[5:] + "\nend\n", Cut: true})
		if strings.Contains(shown, "SECRET") || len(record.Judge.Rationale) > maxRationaleBytes {
			t.Errorf("limit %d: %s", limit, shown)
		}
	}
}

func TestFreeTextCannotPassForAReason(t *testing.T) {
	seen := &Observation{Status: api.Status{Phase: api.PhaseFailed}, Reason: "the password is x"}
	if reason := Project(seen, 0).Reason; reason != "" {
		t.Error(reason)
	}
}

func TestTooManyToolEventsMakeTheLogIncomplete(t *testing.T) {
	seen := &Observation{Status: api.Status{Phase: api.PhaseSucceeded}, Events: NewEventLog(NeedToolEvents, nil)}
	line := api.EventLine(api.ToolUse{Name: "t", Count: 1})
	for range MaxToolEvents + 1 {
		seen.Events.Line(line, true)
	}
	if record := Project(seen, NeedToolEvents); record.Require(NeedToolEvents) == nil || !record.Events.Truncated {
		t.Error("the events count as whole")
	}
}

func TestASummaryPassesOnlyWhenAllRanAndPassed(t *testing.T) {
	passed := &Record{Grades: []Grade{{Pass: true}}}
	for name, c := range map[string]struct {
		records    []*Record
		assertions []AssertionResult
		want       Verdict
	}{
		"all":              {[]*Record{passed, passed}, []AssertionResult{{Pass: true}}, Passed},
		"one short":        {[]*Record{passed}, nil, Errored},
		"ungraded":         {[]*Record{passed, {}}, nil, Errored},
		"wrong and error":  {[]*Record{{Grades: []Grade{{}}}, {InfrastructureError: true}}, nil, Failed},
		"assertion fails":  {[]*Record{passed, passed}, []AssertionResult{{}}, Failed},
		"assertion errors": {[]*Record{passed, passed}, []AssertionResult{{Error: true}}, Errored},
	} {
		summary := Summary{ExpectedTotal: 2}
		for _, record := range c.records {
			summary.Add(record)
		}
		if summary.Finish(c.assertions); summary.Verdict() != c.want || summary.Pass != (c.want == Passed) {
			t.Errorf("%s: %+v", name, summary)
		}
	}
}
