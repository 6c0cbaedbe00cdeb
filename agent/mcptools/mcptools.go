// Package mcptools is the one MCP client. It makes agent tools of the tools of
// stdio and streamable HTTP servers.
package mcptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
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

	client  *mcp.ClientSession
	timeout time.Duration
	stop    func()
	ended   chan struct{}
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

// link is a transport with what is known of its other end.
type link struct {
	mcp.Transport
	// stop ends the server, if it is ours to end.
	stop func()
	// trouble says what went wrong, as far as is known.
	trouble func() string
}

func connect(ctx context.Context, server Server) (*Session, error) {
	s := &Session{Name: server.Name, timeout: cmp.Or(server.Timeout, DefaultTimeout), ended: make(chan struct{})}
	open := startProgram
	if server.URL != nil {
		open = dial
	}
	link := open(server)
	s.stop = link.stop
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	release := context.AfterFunc(ctx, link.stop)
	err := s.initialize(ctx, link.Transport)
	if release() && err == nil {
		go func() {
			_ = s.client.Wait()
			close(s.ended)
		}()
		return s, nil
	}
	timedOut := ctx.Err() != nil
	if link.stop(); s.client != nil {
		_ = s.client.Close()
	}
	if timedOut {
		return nil, fmt.Errorf("MCP server %q did not answer within %v", s.Name, s.timeout)
	}
	return nil, fmt.Errorf("MCP server %q %s", s.Name, cmp.Or(link.trouble(), "does not speak the protocol"))
}

// protocolVersion is the last with a handshake. Under later ones the SDK first
// probes with a method that many servers answer by exiting or not at all.
const protocolVersion = "2025-11-25"

func (s *Session) initialize(ctx context.Context, transport mcp.Transport) (err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "kontext-agent", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if s.client, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion}); err != nil {
		return err
	}
	for tool, err := range s.client.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		s.Tools = append(s.Tools, agent.Tool{
			Name: tool.Name, Description: tool.Description, Schema: jsonx.Must(tool.InputSchema),
			Call: func(ctx context.Context, arguments json.RawMessage) agent.ToolResult {
				return s.call(ctx, tool.Name, arguments)
			},
		})
	}
	return nil
}

func (s *Session) call(ctx context.Context, name string, arguments json.RawMessage) agent.ToolResult {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	reply, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		return readResult(reply)
	case ctx.Err() != nil:
		return agent.ToolErrorf(CodeTimeout, "the tool did not answer within %v", s.timeout)
	case refused && (refusal.Code <= jsonrpc.CodeInvalidRequest || refusal.Code > -32000): // the others are the SDK's own
		return agent.ToolErrorf(CodeToolError, "%s", refusal.Message)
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

// Alive reports whether every connection still stands.
func (all Sessions) Alive() bool {
	for _, s := range all {
		select {
		case <-s.ended:
			return false
		default:
		}
	}
	return true
}

// Close ends the connections, and the programs behind them.
func (all Sessions) Close() {
	var closing sync.WaitGroup
	for _, s := range all {
		closing.Go(func() {
			overdue := time.AfterFunc(time.Second, s.stop) // the SDK waits for calls in progress
			defer overdue.Stop()
			_ = s.client.Close()
			s.stop()
			<-s.ended
		})
	}
	closing.Wait()
}
