package serve

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheSDKNeverSeesAnIDTwice(t *testing.T) {
	var out strings.Builder
	gate, seen := newACPGate(&out), map[string]bool{}
	for range 2 {
		_, prompt, _ := gate.admit([]byte(`{"jsonrpc":"2.0","id":"same","method":"session/prompt","params":{"sessionId":"s"}}`), true)
		_, cancel, _ := gate.admit([]byte(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"s"}}`), true)
		id := gjson.Get(prompt, "id").Raw
		if seen[id] || gjson.Get(cancel, "params.requestId").Raw != id {
			t.Fatalf("%s, then %s", prompt, cancel)
		}
		seen[id] = true
		_, _ = gate.Write([]byte(`{"jsonrpc":"2.0","id":` + id + `,"result":{}}`))
	}
	if out.String() != strings.Repeat(`{"jsonrpc":"2.0","id":"same","result":{}}`+"\n", 2) {
		t.Error(out.String())
	}
}
