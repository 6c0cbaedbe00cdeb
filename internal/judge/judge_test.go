package judge

import "testing"

func TestOnlyOneWholeVerdictCounts(t *testing.T) {
	const good = `{"pass":true,"score":1,"rationale":"ok"}`
	if verdict, err := parseVerdict([]byte(" " + good + "\n")); err != nil || !verdict.Pass || *verdict.Score != 1 {
		t.Errorf("%+v, %v", verdict, err)
	}
	for _, reply := range []string{
		"", "true", "[" + good + "]", good + good, "Verdict: " + good, good[:len(good)-1],
		`{"score":1,"rationale":"ok"}`, `{"pass":true,"rationale":"ok"}`, `{"pass":true,"score":1}`,
		`{"pass":"true","score":1,"rationale":"ok"}`, `{"PASS":true,"score":1,"rationale":"ok"}`,
		`{"pass":true,"score":1.5,"rationale":"ok"}`, `{"pass":true,"score":-1,"rationale":"ok"}`,
		`{"pass":true,"score":1,"rationale":"ok","pass":false}`, `{"pass":true,"score":1,"rationale":"ok","more":1}`,
	} {
		if _, err := parseVerdict([]byte(reply)); err == nil {
			t.Errorf("%q was accepted", reply)
		}
	}
}
