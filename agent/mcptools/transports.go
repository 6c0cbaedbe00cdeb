package mcptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// startProgram runs a server as a supervised process group. Its standard error is discarded.
func startProgram(server Server) link {
	// The program is found by this process's PATH unless it is given one.
	argv := slices.Clone(server.Command)
	if path, err := process.Find(argv[0], server.Dir, append(process.Inherit("PATH"), server.Env...)); err == nil {
		argv[0] = path
	}
	replies, stdout := io.Pipe()
	program := process.StartPiped(process.Command{Argv: argv, Dir: server.Dir, Env: server.Env, Stdout: stdout}, func() { _ = stdout.Close() })
	return link{
		Transport: &mcp.IOTransport{Reader: replies, Writer: program.Input, MaxLineLength: api.MaxMessageBytes},
		stop: func() {
			_ = replies.Close()
			program.Stop()
		},
		trouble: func() string {
			switch {
			case program.Err != nil:
				return "could not be started: " + program.Err.Error()
			case !program.Exit.Stopped && program.Exit.Code != 0:
				return fmt.Sprint("exited with code ", program.Exit.Code)
			}
			return ""
		},
	}
}

// dial makes a transport that sends to the server's own origin only, and follows no redirect.
func dial(server Server) link {
	ctx, stop := context.WithCancel(context.Background())
	origin := &origin{server: server, stopped: ctx}
	return link{
		Transport: &mcp.StreamableClientTransport{
			Endpoint: server.URL.String(), DisableStandaloneSSE: true, MaxEventSize: api.MaxMessageBytes,
			HTTPClient: &http.Client{Transport: origin, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		},
		stop:    stop,
		trouble: func() string { return *cmp.Or(origin.trouble.Load(), new("")) },
	}
}

type origin struct {
	server Server
	// stopped ends the requests that the SDK detaches from their callers.
	stopped context.Context
	trouble atomic.Pointer[string]
}

func (o *origin) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != o.server.URL.Scheme || request.URL.Host != o.server.URL.Host {
		return nil, errors.New("the request is for another origin")
	}
	ctx, cancel := context.WithCancel(request.Context())
	detach := context.AfterFunc(o.stopped, cancel)
	release := func() {
		detach()
		cancel()
	}
	response, err := o.send(request.Clone(ctx))
	if err != nil {
		release()
		return nil, err
	}
	response.Body = releasing{response.Body, release}
	return response, nil
}

func (o *origin) send(request *http.Request) (*http.Response, error) {
	if o.server.Header != nil {
		header, err := o.server.Header(request.Context())
		if err != nil {
			o.trouble.CompareAndSwap(nil, new("has no credential: "+err.Error()))
			return nil, err
		}
		maps.Copy(request.Header, header)
	}
	response, err := cmp.Or(o.server.Transport, http.DefaultTransport).RoundTrip(request)
	if err != nil {
		o.trouble.CompareAndSwap(nil, new("cannot be reached"))
	} else if response.StatusCode >= http.StatusMultipleChoices {
		o.trouble.CompareAndSwap(nil, new(fmt.Sprintf("answered HTTP %d (%s)", response.StatusCode, http.StatusText(response.StatusCode))))
	}
	return response, err
}

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}
