package providers_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/modeltest"
)

func serve(t *testing.T, replies ...modeltest.Reply) *modeltest.Server {
	server := modeltest.Script(replies...)
	t.Cleanup(server.Close)
	return server
}

func ask(t *testing.T, client *providers.Client, name, url string) agent.Result {
	provider, err := providers.FromEnvironment(map[string]string{
		api.EnvProvider: name, api.EnvProviderBaseURL: url + "/v1", api.EnvAPIKeyEnv: "KEY", "KEY": "key\n",
	}, client)
	if err != nil {
		return agent.Result{Err: err}
	}
	loop := agent.Loop{
		Provider: provider, Settings: agent.Settings{Model: "Model/1", System: "Be brief.", Temperature: new(0.0), MaxOutputTokens: 9},
		Tools: []agent.Tool{tools.ReadKnowledge(func(string) ([]byte, error) { return []byte("a note"), nil })},
	}
	return loop.Run(t.Context(), []agent.Message{{Role: agent.RoleUser, Text: "goal"}})
}

func expect(t *testing.T, request modeltest.Request, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := request.Body.Get(path).Raw; got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func TestOpenAIToolConversation(t *testing.T) {
	server := serve(t, modeltest.ToolCall("read_knowledge", `{"path":"a"}`), modeltest.Text("done"))
	result := ask(t, providers.NewClient(), "openai", server.URL)
	if usage := string(jsonx.Must(result.Usage)); result.Answer != "done" || usage != `{"inputTokens":6,"outputTokens":4,"totalTokens":10}` {
		t.Fatalf("%+v, %s", result, usage)
	}
	last := server.Requests()[1]
	if last.Path != "/v1/chat/completions" || last.Header.Get("Authorization") != "Bearer key" {
		t.Error(last.Path, last.Header)
	}
	expect(t, last, map[string]string{
		"model": `"Model/1"`, "temperature": "0", "max_tokens": "9", "messages.#.role": `["system","user","assistant","tool"]`,
		"messages.3.content": `"a note"`, "messages.3.tool_call_id": `"call-1"`, "tools.0.function.parameters.required": `["path"]`,
	})
}

func TestAnthropicToolConversation(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "from-the-environment")
	t.Setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
	const blocks = `[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"tool_use","id":"u1","name":"read_knowledge","input":{"path":"a"}}]`
	server := serve(t,
		modeltest.Reply{Body: `{"content":` + blocks + `,"stop_reason":"tool_use","usage":{"input_tokens":1,"cache_read_input_tokens":10,"output_tokens":2}}`},
		modeltest.Reply{Body: `{"content":[{"type":"text","text":"done"}],"stop_reason":"end_turn","usage":{"input_tokens":3,"output_tokens":0}}`})
	result := ask(t, providers.NewClient(), "anthropic", server.URL)
	if usage := string(jsonx.Must(result.Usage)); result.Answer != "done" || usage != `{"inputTokens":14,"outputTokens":2,"totalTokens":16}` {
		t.Fatalf("%+v, %s", result, usage)
	}
	last := server.Requests()[1]
	if last.Path != "/v1/messages" || last.Header.Get("X-Api-Key") != "key" || last.Header.Get("Authorization") != "Bearer key" || last.Header.Get("Anthropic-Version") == "" {
		t.Error(last.Path, last.Header)
	}
	expect(t, last, map[string]string{
		"temperature": "0", "max_tokens": "9", "system.0.text": `"Be brief."`, "messages.1.content": blocks,
		"messages.2.content.0.tool_use_id": `"u1"`, "tools.0.input_schema.required": `["path"]`,
	})
}

func TestMissingUsageIsNotZero(t *testing.T) {
	const choices = `"choices":[{"message":{"content":"x"},"finish_reason":"stop"}]`
	for body, want := range map[string]string{
		`{` + choices + `}`:                            `{}`,
		`{` + choices + `,"usage":{"total_tokens":0}}`: `{"totalTokens":0}`,
	} {
		result := ask(t, providers.NewClient(), "openai", serve(t, modeltest.Reply{Body: body}).URL)
		if got := string(jsonx.Must(result.Usage)); got != want || result.Err != nil {
			t.Errorf("usage %s, want %s; %v", got, want, result.Err)
		}
	}
	partly := serve(t, modeltest.ToolCall("x", "{}"), modeltest.Reply{Body: `{` + choices + `}`})
	if usage := ask(t, providers.NewClient(), "openai", partly.URL).Usage; usage != (api.Usage{}) {
		t.Errorf("a partial sum passes for the whole: %s", jsonx.Must(usage))
	}
}

func TestFailuresAndTheirRetries(t *testing.T) {
	const quoted = `{"error":{"message":"BODY"}}`
	for _, c := range []struct {
		reply    modeltest.Reply
		code     string
		attempts int
	}{
		{modeltest.Reply{Status: 401, Body: quoted}, api.CodeAuthentication, 1},
		{modeltest.Reply{Status: 400, Body: quoted}, api.CodeRequestRejected, 1},
		{modeltest.Reply{Status: 429, Body: quoted}, api.CodeRateLimited, 4},
		{modeltest.Reply{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, api.CodeRateLimited, 1},
		{modeltest.Reply{Status: 429, Header: map[string]string{"Retry-After": "3600"}}, api.CodeRateLimited, 1},
		{modeltest.Reply{Status: 503, Body: "<html>BODY"}, api.CodeEndpointError, 4},
		{modeltest.Reply{Status: 504}, api.CodeTimeout, 4},
		{modeltest.Reply{Status: 307, Header: map[string]string{"Location": "/elsewhere"}}, api.CodeInvalidEndpoint, 1},
		{modeltest.Reply{Body: "<html>BODY"}, api.CodeEndpointError, 1},
		{modeltest.Reply{Body: `{"error":{"code":401,"message":"BODY"}}`}, api.CodeAuthentication, 1},
		{modeltest.Reply{Body: `{"error":{"message":"BODY"}}`, Header: map[string]string{"Retry-After": "0"}}, api.CodeEndpointError, 4},
		{modeltest.Reply{Body: "BODY"}, api.CodeInvalidResponse, 1},
		{modeltest.Reply{Body: "{}"}, api.CodeInvalidResponse, 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":"ha"},"finish_reason":"length"}],"content":[],"stop_reason":"max_tokens"}`}, api.CodeMaxTokens, 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"refusal":"BODY"},"finish_reason":"stop"}],"content":[],"stop_reason":"refusal"}`}, api.CodeRefusal, 1},
	} {
		var all sync.WaitGroup
		for _, name := range []string{"openai", "anthropic"} {
			all.Go(func() {
				server := serve(t, c.reply)
				failure := ask(t, providers.NewClient(), name, server.URL).Err
				if failure == nil || failure.Code != c.code || len(server.Requests()) != c.attempts || strings.Contains(failure.Message, "BODY") {
					t.Errorf("%s, %+v: %v after %d attempts", name, c.reply, failure, len(server.Requests()))
				}
			})
		}
		defer all.Wait()
	}
}

func TestARefusedConnectionIsNotRetried(t *testing.T) {
	server := serve(t)
	server.Close()
	if failure := ask(t, providers.NewClient(), "openai", server.URL).Err; failure.Code != api.CodeNetwork || failure.Retryable {
		t.Errorf("%+v", failure)
	}
}

func TestRetryAfterHoldsBackEveryWorker(t *testing.T) {
	client := providers.NewClient()
	server := serve(t, modeltest.Reply{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "1"}}, modeltest.Text("ok"))
	if result := ask(t, client, "openai", server.URL); result.Answer != "ok" {
		t.Fatal(result.Err)
	}
	if requests := server.Requests(); requests[1].At.Sub(requests[0].At) < time.Second {
		t.Error("the retry came before the pause was over")
	}

	closed := serve(t, modeltest.Reply{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "3600"}}, modeltest.Text("ok"))
	ask(t, client, "openai", closed.URL)
	if other := ask(t, client, "openai", closed.URL); other.Err == nil || len(closed.Requests()) != 1 {
		t.Error("another run ignored the pause")
	}
}

func TestOnlyTheVendorsOwnEndpointCountsAsSuch(t *testing.T) {
	for url, want := range map[string]bool{
		"": true, "https://api.openai.com/v1": true, "http://api.openai.com/v1": false,
		"https://api.openai.com.example/v1": false, "https://api.openai.com@example.com": false, "https://api.anthropic.com": false,
	} {
		if got := providers.UsesVendorEndpoint(map[string]string{api.EnvProvider: "openai", api.EnvProviderBaseURL: url}); got != want {
			t.Errorf("%q: %v", url, got)
		}
	}
}
