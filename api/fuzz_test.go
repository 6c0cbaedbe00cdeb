package api

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzParseTermination(f *testing.F) {
	for _, message := range []string{
		"", "text", `{"result":"a","tokensUsed":1}`, `{"apiVersion":"kontext.dev/result/v1alpha1","outcome":"Failed","error":{"message":"m"}}`,
		`{"apiVersion":"kontext.dev/result/v1alpha1","outcome":"Succeeded","output":{"mediaType":"text/plain","value":"a"},"usage":{"totalTokens":1}}`,
	} {
		f.Add(0, []byte(message))
	}
	f.Fuzz(func(t *testing.T, exitCode int, message []byte) {
		end := ParseTermination(exitCode, message)
		if end.Status().Phase == PhaseSucceeded && (exitCode != 0 || end.Malformed != nil || end.Envelope != nil && end.Envelope.Outcome != OutcomeSucceeded) {
			t.Fatalf("%+v succeeded", end)
		}
		if end.Envelope == nil {
			return
		}
		fitted := end.Envelope.Fit()
		if again, err := ParseEnvelope(fitted); err != nil || again.Outcome != end.Envelope.Outcome || len(fitted) > MaxTerminationBytes {
			t.Fatalf("%s: %v", fitted, err)
		}
	})
}

func FuzzParseEvent(f *testing.F) {
	for _, data := range []EventData{
		Lifecycle{Phase: "started"}, TextOutput("a"), TurnUsage{Turn: 1}, Errorf("code", "m"), ToolUse{Name: "t", Count: 1, Arguments: []byte(`{"a":{"b":1}}`)},
	} {
		f.Add(EventLine(data))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		event, err := ParseEvent(line)
		if ClaimsEvent(line) != (event != nil || err != nil) {
			t.Fatal("a line that claims to be an event was passed over")
		}
		if event == nil || event.Type != EventTool {
			return
		}
		tool := event.Tool()
		if selected := (Keys{"a": {"b": {}}}).Select(gjson.ParseBytes(tool.Arguments)); tool.Name == "" || tool.Count < 1 || !json.Valid(selected) {
			t.Fatalf("%+v", tool)
		}
	})
}
