package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
)

// startProgram runs a server as a supervised process group.
func startProgram(server Server) link {
	// The program is found by this process's PATH unless it is given one.
	argv := slices.Clone(server.Command)
	if path, err := process.Find(argv[0], server.Dir, append(process.Inherit("PATH"), server.Env...)); err == nil {
		argv[0] = path
	}
	replies, forward := io.Pipe()
	printed := &lines.Tail{Limit: maxPrintedBytes}
	stderr := lines.NewSplitter(maxPrintedBytes, printed.Line)
	stdout := lines.NewSplitter(api.MaxMessageBytes, func(line []byte, whole bool) {
		if !whole {
			_ = forward.Close()
		} else if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) { // the SDK would hang up on a banner
			_, _ = forward.Write(append(line, '\n'))
		}
	})
	program := process.StartPiped(process.Command{Argv: argv, Dir: server.Dir, Env: server.Env, Stdout: stdout, Stderr: stderr}, func() {
		stdout.Flush()
		stderr.Flush()
		_ = forward.Close()
	})
	return link{
		Transport: &mcp.IOTransport{Reader: replies, Writer: program.Input, MaxLineLength: api.MaxMessageBytes},
		stop: func() {
			_ = replies.Close()
			program.Stop()
		},
		trouble: func() (what, _ string) {
			if program.Err != nil {
				what = "could not be started: " + program.Err.Error()
			} else if !program.Exit.Stopped && program.Exit.Code != 0 {
				what = fmt.Sprint("exited with code ", program.Exit.Code)
			}
			text, cut := printed.Text()
			if cut {
				_, text, _ = strings.Cut(text, "\n")
			}
			return what, withoutKeys(text, server.Env)
		},
	}
}

const maxPrintedBytes = 4 << 10

// withoutKeys masks each line of a key by itself, since the text may hold only some.
func withoutKeys(text string, env []string) string {
	var keys []secrets.Secret
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); secrets.IsCredential(name, value) {
			for line := range strings.Lines(value) {
				if key := secrets.Token(line); key != "" {
					keys = append(keys, secrets.Secret{Text: key, Mask: "[" + name + "]"})
				}
			}
		}
	}
	set, err := secrets.NewSet(keys)
	if err != nil {
		return ""
	}
	return set.Mask(text)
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
		trouble: func() (string, string) { return *cmp.Or(origin.trouble.Load(), new("")), "" },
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
	if d, watched := request.Context().Value(deliveryKey{}).(*delivery); watched && request.Method == http.MethodPost {
		badRequest := err == nil && response.StatusCode == http.StatusBadRequest
		d.badRequest.Store(badRequest)
		// For a session that it does not know, the specification asks for 404, and many servers send 400.
		d.taken.Store(err != nil || request.Header.Get("Mcp-Session-Id") == "" || response.StatusCode != http.StatusNotFound && !badRequest)
	}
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
