package mcptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// link is a transport with what is known of its other end.
type link struct {
	mcp.Transport
	// stop ends the server, if it is ours to end.
	stop func()
	// trouble says what went wrong, as far as is known, and what the server printed.
	trouble func() (what, printed string)
}

// connection is one handshake's worth of a session.
type connection struct {
	client *mcp.ClientSession
	stop   func()
	ended  chan struct{}
	// doubted is set from a call that did not get through until the server is heard again.
	doubted atomic.Bool
}

// protocolVersion is the last with a handshake. Under later ones the SDK first
// probes with a method that many servers answer by exiting or not at all.
const protocolVersion = "2025-11-25"

// open shakes hands and runs prepare, within the server's timeout.
func open(ctx context.Context, server Server, prepare func(context.Context, *mcp.ClientSession) error) (*connection, error) {
	start := startProgram
	if server.URL != nil {
		start = dial
	}
	link := start(server)
	ctx, cancel := context.WithTimeout(ctx, server.Timeout)
	defer cancel()
	release := context.AfterFunc(ctx, link.stop)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "kontext-agent", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).
		Connect(ctx, link.Transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	if err == nil {
		err = prepare(ctx, client)
	}
	if release() && err == nil {
		c := &connection{client: client, stop: link.stop, ended: make(chan struct{})}
		go func() {
			_ = client.Wait()
			close(c.ended)
		}()
		return c, nil
	}
	timedOut := ctx.Err() != nil
	if link.stop(); client != nil {
		_ = client.Close()
	}
	what, printed := link.trouble()
	if timedOut {
		what = fmt.Sprint("did not answer within ", server.Timeout)
	} else if errors.Is(err, errRepeatedTool) {
		what = err.Error()
	}
	return nil, &openError{server.Name, cmp.Or(what, "does not speak the protocol"), printed}
}

type openError struct{ server, what, printed string }

func (e *openError) Error() string { return fmt.Sprintf("MCP server %q %s", e.server, e.what) }

// Printed returns, for a log, the last lines of a program that Connect failed on.
// The keys that it was given are masked.
func Printed(err error) string {
	var text strings.Builder
	if failure, ok := errors.AsType[*openError](err); ok {
		for line := range strings.Lines(failure.printed) {
			text.WriteString(failure.server + " printed: " + line)
		}
	}
	return text.String()
}

func (c *connection) call(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	if c == nil {
		return nil, mcp.ErrConnectionClosed
	}
	return c.client.CallTool(ctx, params)
}

func (c *connection) stands() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// close may be called again.
func (c *connection) close() {
	overdue := time.AfterFunc(time.Second, c.stop) // the SDK waits for calls in progress
	defer overdue.Stop()
	_ = c.client.Close()
	c.stop()
	<-c.ended
}
