// Package mcptools is the one MCP client. It makes agent tools of the tools of
// stdio and streamable HTTP servers.
package mcptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// DefaultTimeout bounds connecting, and each call.
const DefaultTimeout = 2 * time.Minute

// Error codes of a call.
const (
	CodeToolError = "mcp_tool_error"
	CodeTimeout   = "mcp_timeout"
)

// Server says how to reach one server: by Command, or else at URL.
type Server struct {
	Name    string
	Timeout time.Duration

	Command []string
	Dir     string
	// Env is the program's whole environment.
	Env []string

	URL *url.URL
	// Header, if set, is asked for each request.
	Header func(ctx context.Context) (http.Header, error)
	// Transport carries the requests. The default is http.DefaultTransport.
	Transport http.RoundTripper
}

// Session is an open connection to a server. It is safe for concurrent use.
type Session struct {
	Name string
	// Tools have the names that the server gave them.
	Tools []agent.Tool

	server Server
	// turn is held to read or replace current.
	turn    chan struct{}
	current *connection
	closed  bool
}

// Sessions must be closed.
type Sessions []*Session

// Connect opens all of the servers or none. Its errors quote nothing that a
// server sent, and no address or header.
func Connect(ctx context.Context, servers []Server) (Sessions, error) {
	sessions, errs := make(Sessions, len(servers)), make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() { sessions[i], errs[i] = connect(ctx, server) })
	}
	connecting.Wait()
	if err := cmp.Or(errs...); err != nil {
		slices.DeleteFunc(sessions, func(s *Session) bool { return s == nil }).Close()
		return nil, err
	}
	return sessions, nil
}

func connect(ctx context.Context, server Server) (_ *Session, err error) {
	server.Timeout = cmp.Or(server.Timeout, DefaultTimeout)
	s := &Session{Name: server.Name, server: server, turn: make(chan struct{}, 1)}
	if s.current, err = open(ctx, server, s.list); err != nil {
		return nil, err
	}
	return s, nil
}

var errRepeatedTool = errors.New("lists a tool twice")

func (s *Session) list(ctx context.Context, client *mcp.ClientSession) error {
	listed := map[string]bool{}
	for tool, err := range client.Tools(ctx, nil) {
		if err != nil {
			return err
		} else if listed[tool.Name] {
			return errRepeatedTool // as with pages that never end
		}
		listed[tool.Name] = true
		s.Tools = append(s.Tools, agent.Tool{
			Name: tool.Name, Description: tool.Description, Schema: jsonx.Must(tool.InputSchema),
			Call: func(ctx context.Context, arguments json.RawMessage) agent.ToolResult {
				return s.call(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: arguments})
			},
		})
	}
	return nil
}

// connection returns one that stands, or nil. A remote one that has ended, or is
// the stale one, is replaced. A program is not started again: its state would be lost.
func (s *Session) connection(ctx context.Context, stale *connection) *connection {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil
	}
	if s.current.stands() && s.current != stale {
		return s.current
	} else if s.closed || s.server.URL == nil {
		return nil
	}
	s.current.close()
	renewed, err := open(ctx, s.server, func(context.Context, *mcp.ClientSession) error { return nil })
	if err == nil {
		s.current = renewed
	}
	return renewed
}

func (s *Session) call(ctx context.Context, params *mcp.CallToolParams) agent.ToolResult {
	ctx, cancel := context.WithTimeout(ctx, s.server.Timeout)
	defer cancel()
	used := s.connection(ctx, nil)
	ctx, delivered := watchDelivery(ctx)
	reply, err := used.call(ctx, params)
	if err != nil && used != nil && s.server.URL != nil && !delivered.taken.Load() && delivered.refusal(err) == nil && ctx.Err() == nil { // the session was lost
		used = s.connection(ctx, used)
		reply, err = used.call(ctx, params)
	}
	switch refusal := delivered.refusal(err); {
	case err == nil:
		return readResult(reply)
	case ctx.Err() != nil:
		return agent.ToolErrorf(CodeTimeout, "the tool did not answer within %v", s.server.Timeout)
	case refusal != nil:
		return agent.ToolErrorf(CodeToolError, "%s", refusal.Message)
	case used != nil:
		used.doubted.Store(true)
	}
	return agent.ToolErrorf(agent.CodeToolUnavailable, "the tool's server cannot be reached")
}

func readResult(reply *mcp.CallToolResult) agent.ToolResult {
	var parts []string
	for _, content := range reply.Content {
		switch typed := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, typed.Text)
		case *mcp.ImageContent, *mcp.AudioContent:
			parts = append(parts, "(media, which this runtime does not pass on)")
		default:
			parts = append(parts, string(jsonx.Must(content)))
		}
	}
	if len(parts) == 0 && reply.StructuredContent != nil {
		parts = append(parts, string(jsonx.Must(reply.StructuredContent)))
	}
	result := tools.Bounded([]byte(strings.Join(parts, "\n")))
	if reply.IsError {
		result.ErrorCode = CodeToolError
	}
	return result
}

// Alive reports whether every connection stands, or can be opened again.
func (all Sessions) Alive(ctx context.Context) bool {
	return !slices.ContainsFunc(all, func(s *Session) bool { return !s.alive(ctx) })
}

func (s *Session) alive(ctx context.Context) bool {
	current := s.connection(ctx, nil)
	if current == nil || !current.doubted.Load() {
		return current != nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.server.Timeout)
	defer cancel()
	if current.client.Ping(ctx, nil) != nil {
		return ctx.Err() == nil && s.connection(ctx, current) != nil
	}
	current.doubted.Store(false)
	return true
}

// Close ends the connections, and the programs behind them.
func (all Sessions) Close() {
	var closing sync.WaitGroup
	for _, s := range all {
		closing.Go(func() {
			s.turn <- struct{}{}
			defer func() { <-s.turn }()
			s.closed = true
			s.current.close()
		})
	}
	closing.Wait()
}
