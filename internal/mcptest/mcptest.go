// Package mcptest is an MCP server for tests.
package mcptest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type operands struct {
	A    int    `json:"a"`
	B    int    `json:"b"`
	Note string `json:"note,omitempty"`
}

type named struct {
	Name string `json:"name,omitempty"`
}

func tool[A any](server *mcp.Server, name string, answer func(context.Context, *mcp.CallToolRequest, A) (string, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: name}, func(ctx context.Context, request *mcp.CallToolRequest, arguments A) (*mcp.CallToolResult, any, error) {
		text, err := answer(ctx, request, arguments)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
	})
}

// NewServer has the tools add, env (all variables), pid, header, fail, hang and crash.
func NewServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	tool(server, "add", func(_ context.Context, _ *mcp.CallToolRequest, o operands) (string, error) {
		return strconv.Itoa(o.A + o.B), nil
	})
	tool(server, "header", func(_ context.Context, request *mcp.CallToolRequest, n named) (string, error) {
		return request.Extra.Header.Get(n.Name), nil
	})
	tool(server, "env", func(context.Context, *mcp.CallToolRequest, named) (string, error) {
		return strings.Join(slices.Sorted(slices.Values(os.Environ())), " "), nil
	})
	tool(server, "pid", func(context.Context, *mcp.CallToolRequest, named) (string, error) {
		return strconv.Itoa(os.Getpid()), nil
	})
	for name, answer := range map[string]func(context.Context) (string, error){
		"fail": func(context.Context) (string, error) { return "", errors.New("it failed") },
		"hang": func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
			defer cancel()
			<-ctx.Done()
			return "", ctx.Err()
		},
		"crash": func(context.Context) (string, error) {
			os.Exit(3)
			return "", nil
		},
	} {
		tool(server, name, func(ctx context.Context, _ *mcp.CallToolRequest, _ named) (string, error) { return answer(ctx) })
	}
	return server
}

// Main serves on standard input and output. It writes its id to the file that its argument names.
func Main() {
	if len(os.Args) > 1 {
		_ = os.WriteFile(os.Args[1], []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	_ = NewServer().Run(context.Background(), &mcp.StdioTransport{})
}

// Handler serves streamable HTTP.
func Handler() http.Handler {
	server := NewServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}
