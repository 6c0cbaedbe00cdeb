package api

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func TestStatusOfATermination(t *testing.T) {
	const envelope = `{"apiVersion":"kontext.dev/result/v1alpha1",`
	for _, c := range []struct {
		exit          int
		message       string
		phase         Phase
		result, usage string
	}{
		{0, "", PhaseSucceeded, "", "null"},
		{7, "", PhaseFailed, "", "null"},
		{0, "plain\n", PhaseSucceeded, "plain", "null"},
		{0, `{"result":"old","tokensUsed":0,"error":"ignored"}`, PhaseSucceeded, "old", `{"tokens":0}`},
		{0, `{"answer":1}`, PhaseFailed, "", "null"},
		{0, `{"result":`, PhaseFailed, "", "null"},
		{0, envelope + `"outcome":"Succeeded","new":1,"usage":{"totalTokens":5,"reasoningTokens":1}}`, PhaseSucceeded, "", `{"tokens":5}`},
		{0, envelope + `"outcome":"Succeeded","output":{"mediaType":"application/json","value":"s"}}`, PhaseSucceeded, `"s"`, "null"},
		{1, envelope + `"outcome":"Succeeded","output":{"mediaType":"text/markdown","value":"s"}}`, PhaseFailed, "s", "null"},
		{0, envelope + `"outcome":"Failed","error":{"message":"no"}}`, PhaseFailed, "", "null"},
		{0, envelope + `"outcome":"Succeeded","error":{"message":"no"}}`, PhaseFailed, "", "null"},
		{0, envelope + `"outcome":"Succeeded","usage":{"dollars":-1}}`, PhaseFailed, "", "null"},
	} {
		status, result := ParseTermination(c.exit, []byte(c.message)).Status(), ""
		if status.Output != nil {
			result = status.Output.Result()
		}
		if usage := string(jsonx.Must(status.Usage)); status.Phase != c.phase || result != c.result || usage != c.usage {
			t.Errorf("exit %d, %s: got %s, %q, %s", c.exit, c.message, status.Phase, result, usage)
		}
	}
}

func TestParseEvent(t *testing.T) {
	good := strings.TrimSpace(string(EventLine(ToolUse{Name: "t", Count: 1})))
	for line, want := range map[string]string{
		good:                           "event",
		good + "\r":                    "event",
		"see kontext.dev":              "other",
		`{"level":"info"}`:             "other",
		`{"logged":` + good + `}`:      "other",
		string(jsonx.Must(good)):       "other",
		"working..." + good:            "malformed",
		good[:len(good)-5]:             "malformed",
		good[:len(good)-1] + `,"x":1}`: "malformed",
		strings.Replace(good, `"count":1`, `"count":0`, 1):      "malformed",
		strings.Replace(good, `"type":"tool"`, `"type":"x"`, 1): "malformed",
	} {
		got := "other"
		if event, err := ParseEvent([]byte(line)); err != nil {
			got = "malformed"
		} else if event != nil {
			got = "event"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

func TestExpandFollowsKubernetes(t *testing.T) {
	for text, want := range map[string]string{
		"$(A)": "1", "$$(A)": "$(A)", "$$$(A)": "$1", "$(B)": "$(B)", "$A ${A} $(A": "$A ${A} $(A", "a$": "a$", "$$": "$",
	} {
		if got := Expand(text, map[string]string{"A": "1"}); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestEscapedTextArrivesWhole(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		if text := rapid.StringMatching(`[$()Aé]{0,12}`).Draw(t, "text"); Expand(Escape(text), map[string]string{"A": "1"}) != text {
			t.Fatal(Escape(text))
		}
	})
}

func TestAnEnvelopeIsCutOnlyAsFarAsNeeded(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := func(name string) string {
			return strings.Repeat(rapid.SampledFrom([]string{"a", "é", "\x01"}).Draw(t, "letter"), rapid.SampledFrom([]int{1, 100, 3000, 9000}).Draw(t, name))
		}
		whole := Envelope{
			APIVersion: EnvelopeVersion, Outcome: OutcomeFailed, Error: Errorf("code", "%s", text("error")),
			Output: TextOutput(text("output")), Execution: &Execution{Model: text("model")},
			Artifacts: []Artifact{{Name: text("artifact")}}, Extensions: map[string]json.RawMessage{"a/b": jsonx.Must(text("extension"))},
		}
		fitted := whole.Fit()
		read, err := ParseEnvelope(fitted)
		if err != nil || len(fitted) > MaxTerminationBytes || read.Error.Code != "code" {
			t.Fatalf("%d bytes, %v", len(fitted), err)
		}
		whole.Artifacts, whole.Extensions = nil, nil
		if kept := read.Output.Result() == whole.Output.Result(); kept == read.Output.IsTruncated() || !kept && len(jsonx.Must(whole)) < 3900 {
			t.Fatalf("%s", fitted)
		}
	})
}
