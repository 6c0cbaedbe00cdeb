package mcptools

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/mcptest"
)

func connectTo(t *testing.T, handler http.Handler) (Sessions, error) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	sessions, err := Connect(t.Context(), []Server{{Name: "s", URL: address}})
	t.Cleanup(sessions.Close)
	return sessions, err
}

func add(t *testing.T, sessions Sessions) agent.ToolResult {
	i := slices.IndexFunc(sessions[0].Tools, func(tool agent.Tool) bool { return tool.Name == "add" })
	return sessions[0].Tools[i].Call(t.Context(), []byte(`{"a":1,"b":2}`))
}

func TestARemoteSessionIsOpenedAgain(t *testing.T) {
	const body = `{"jsonrpc":"2.0","id":"x","error":{"code":-32000,"message":"No valid session ID"}}`
	const mistake = `{"jsonrpc":"2.0","id":3,"error":{"code":-32602,"message":"invalid params"}}`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{404, "", ""}, {404, body, ""}, {400, body, ""}, {400, "", ""}, {400, mistake, CodeToolError},
		{401, "", agent.CodeToolUnavailable}, {401, body, agent.CodeToolUnavailable}, {503, "", agent.CodeToolUnavailable},
	} {
		var refuseNext atomic.Bool
		tools := mcptest.Handler()
		sessions, err := connectTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if refuseNext.Swap(false) {
				http.Error(w, c.body, c.status)
			} else {
				tools.ServeHTTP(w, r)
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
		refuseNext.Store(true)
		if first, second := add(t, sessions), add(t, sessions); first.ErrorCode != c.want || second.Content != "3" || !sessions.Alive(t.Context()) {
			t.Errorf("%d %s: %+v, then %+v", c.status, c.body, first, second)
		}
	}
}

// answering is a server that gives its own reply to one method.
func answering(method string, result mcp.Result, err error) http.Handler {
	server := mcptest.NewServer()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, asked string, request mcp.Request) (mcp.Result, error) {
			if asked == method {
				return result, err
			}
			return next(ctx, asked, request)
		}
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestAServersOwnErrorIsNoOutage(t *testing.T) {
	for _, code := range []int64{-32000, -32001, -32602} {
		sessions, err := connectTo(t, answering("tools/call", nil, &jsonrpc.Error{Code: code, Message: "no such order"}))
		if err != nil {
			t.Fatal(err)
		}
		if result := add(t, sessions); result.ErrorCode != CodeToolError || result.Content != "no such order" {
			t.Errorf("%d: %+v", code, result)
		}
	}
}

func TestAServerThatIsDownIsNotAliveUntilItIsBack(t *testing.T) {
	var down atomic.Bool
	tools := mcptest.Handler()
	sessions, err := connectTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		tools.ServeHTTP(w, r)
	}))
	if err != nil {
		t.Fatal(err)
	}
	down.Store(true)
	if result := add(t, sessions); result.ErrorCode != agent.CodeToolUnavailable || sessions.Alive(t.Context()) {
		t.Errorf("alive after %+v", result)
	}
	if down.Store(false); !sessions.Alive(t.Context()) || add(t, sessions).Content != "3" {
		t.Error("it did not come back")
	}
}

func TestPagesThatNeverEndAreRefused(t *testing.T) {
	page := &mcp.ListToolsResult{NextCursor: "again", Tools: []*mcp.Tool{{Name: "a", InputSchema: map[string]string{"type": "object"}}}}
	_, err := connectTo(t, answering("tools/list", page, nil))
	if failure, ok := errors.AsType[*openError](err); !ok || failure.what != errRepeatedTool.Error() {
		t.Error(err)
	}
}
