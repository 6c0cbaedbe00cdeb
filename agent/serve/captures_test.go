package serve

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
)

// shape replaces each value with its type, and keeps the codes that clients act on.
func shape(key string, value gjson.Result) string {
	switch {
	case key == "detail" && value.IsArray():
		return "faults"
	case value.Type == gjson.JSON:
		var parts []string
		for name, item := range value.ForEach {
			parts = append(parts, name.Str+":"+shape(name.Str, item))
		}
		return value.Raw[:1] + strings.Join(slices.Sorted(slices.Values(parts)), ",") + value.Raw[len(value.Raw)-1:]
	case slices.Contains([]string{"code", "type", "object", "status", "reason", "finish_reason", "seq", "severity"}, key):
		return value.Raw
	}
	return value.Type.String()
}

func shapeOfText(text string) (shapes []string) {
	if gjson.Valid(text) {
		return []string{shape("", gjson.Parse(text))}
	}
	for line := range strings.Lines(text) {
		if data, found := strings.CutPrefix(line, "data: "); found {
			line = shape("", gjson.Parse(strings.TrimSpace(data)))
		}
		shapes = append(shapes, line)
	}
	return shapes
}

// TestCapturedExchanges replays what AgentKit's own server was asked, if the
// captures are at hand.
func TestCapturedExchanges(t *testing.T) {
	folder := filepath.Join("../../..", "shared", "contracts", "agentkit-captures")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the captures are not beside the checkout")
	}
	ended := make(chan struct{})
	commanded := modeltest.Commanded(ended)
	model := modeltest.Serve(func(i int, request modeltest.Request) modeltest.Reply {
		request.Body = gjson.Parse(strings.NewReplacer("status:", "status ", `"nousage"`, `"unmeasured"`, `"slow"`, `"hang"`).Replace(request.Body.Raw))
		return commanded(i, request)
	})
	defer model.Close()
	defer close(ended)
	b, _ := newBuilder(&abi.Config{Model: abi.Model{BaseURL: model.URL, Name: "tiny"}, Instructions: new("")}, Builtin)
	built, err := b.build(t.Context(), nil)
	harness, _ := newOrka(b)
	if err != nil {
		t.Fatal(err)
	}
	defer harness.close()
	const token = "test-token"
	for protocol, handler := range map[string]http.Handler{
		"openai": openAI{built, "tiny"}.routes(token), "foundry": foundry{built, "tiny", 1 << 20}.routes(token), "orka": harness.routes(token),
	} {
		captured, err := os.ReadFile(filepath.Join(folder, protocol+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(captured)) {
			replay(t, handler, gjson.Parse(line))
		}
	}
}

func bodyOf(message gjson.Result) string {
	if message.Get("bodyNote").Exists() {
		return strings.Repeat("x", 1<<20+1)
	}
	return message.Get("body").Raw + message.Get("bodyText").Str
}

func replay(t *testing.T, handler http.Handler, exchange gjson.Result) {
	name, sent := exchange.Get("name").Str, exchange.Get("request")
	request, got := httptest.NewRequest(sent.Get("method").Str, sent.Get("path").Str, strings.NewReader(bodyOf(sent))), httptest.NewRecorder()
	request.Header.Set("Authorization", sent.Get("headers.Authorization").Str)
	handler.ServeHTTP(got, request)
	want := bodyOf(exchange.Get("response"))
	switch name { // the differences that the docs list
	case "model-omits-usage":
		want, _ = sjson.Delete(want, "usage")
	case "model-truncated":
		want, _ = sjson.Set(want, "choices.0.finish_reason", "length")
	}
	if diff := cmp.Diff(shapeOfText(want), shapeOfText(got.Body.String())); diff != "" || got.Code != int(exchange.Get("response.status").Int()) {
		t.Errorf("%s: status %d\n%s", name, got.Code, diff)
	}
}
