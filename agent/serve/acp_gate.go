package serve

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
)

const maxACPMessageBytes = 8 << 20

// acpGate stands between the supervisor and the SDK's connection. The SDK passes
// over malformed messages in silence and handles requests in any order; the gate
// answers the former, and applies the rules that depend on the order of arrival.
type acpGate struct {
	passed *io.PipeReader
	pass   *io.PipeWriter

	mu  sync.Mutex // guards what follows
	out io.Writer
	// open holds the session of each request without an answer, by its id. Only a prompt has one.
	open        map[string]*string
	initialized bool
	answered    *sync.Cond
}

func newACPGate(out io.Writer) *acpGate {
	g := &acpGate{out: out, open: map[string]*string{}}
	g.passed, g.pass = io.Pipe()
	g.answered = sync.NewCond(&g.mu)
	return g
}

// run reads until the input or ctx ends, which cancels the open requests, and waits for their answers.
func (g *acpGate) run(ctx context.Context, in io.Reader) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		splitter := lines.NewSplitter(maxACPMessageBytes, g.receive)
		_, _ = io.Copy(splitter, in)
		splitter.Flush()
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	_ = g.pass.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.open) > 0 {
		g.answered.Wait()
	}
}

// Write takes one message from the SDK.
func (g *acpGate) Write(message []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	id := idOf(gjson.GetBytes(message, "id"))
	defer g.close(id)
	if g.open[id] != nil && gjson.GetBytes(message, "error.code").Int() == codeCancelled { // a prompt, before it was handled
		_, err := fmt.Fprintf(g.out, `{"jsonrpc":"2.0","id":%s,"result":{"stopReason":%q}}`+"\n", id, acp.StopReasonCancelled)
		return len(message), err
	}
	return g.out.Write(message)
}

func (g *acpGate) close(id string) {
	delete(g.open, id)
	g.answered.Broadcast()
}

// idOf returns the JSON of a string or an integer, and "" for anything else.
func idOf(id gjson.Result) string {
	if id.Type == gjson.String {
		return string(jsonx.Must(id.Str))
	}
	if number, err := strconv.ParseInt(id.Raw, 10, 64); err == nil {
		return strconv.FormatInt(number, 10)
	}
	return ""
}

func (g *acpGate) receive(line []byte, whole bool) {
	if whole && len(bytes.TrimSpace(line)) == 0 {
		return
	}
	g.mu.Lock()
	id, forward, refused := g.admit(line, whole)
	if refused != nil {
		fmt.Fprintf(g.out, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", cmp.Or(id, "null"), jsonx.Must(refused))
	}
	g.mu.Unlock()
	if forward == "" {
		return
	}
	if _, err := io.WriteString(g.pass, forward+"\n"); err != nil { // the process is ending
		g.mu.Lock()
		defer g.mu.Unlock()
		g.close(id)
	}
}

// admit returns what to pass on, in a form that the SDK is sure to read as the gate did.
func (g *acpGate) admit(line []byte, whole bool) (id, forward string, refused *acp.RequestError) {
	refuse := func(code int, why string) (string, string, *acp.RequestError) {
		return id, "", &acp.RequestError{Code: code, Message: why}
	}
	if !whole {
		return refuse(codeInvalid, "the message is over 8 MiB")
	}
	if !utf8.Valid(line) || !jsonx.Valid(line) {
		return refuse(codeParse, "the message is not JSON")
	}
	message := gjson.ParseBytes(line)
	id = idOf(message.Get("id"))
	method, params := message.Get("method").Str, message.Get("params")
	session := params.Get("sessionId").Str
	_, inUse := g.open[id]
	switch {
	case !message.IsObject() || message.Get("jsonrpc").Str != "2.0" || method == "" || id == "" && message.Get("id").Exists():
		return refuse(codeInvalid, "the message is no JSON-RPC 2.0 request with a string or an integer as its id")
	case id == "":
		return "", g.cancellation(method, params), nil
	case inUse:
		return refuse(codeInvalid, "a request with this id is in progress")
	case method == acp.AgentMethodSessionNew && !g.initialized:
		return refuse(codeInvalid, "initialize must come first")
	case method == acp.AgentMethodSessionPrompt && g.promptOf(session) != "":
		return refuse(codeCancelled, "a prompt is in progress")
	}
	g.initialized = g.initialized || method == acp.AgentMethodInitialize && validInitialize(params)
	if g.open[id] = nil; method == acp.AgentMethodSessionPrompt {
		g.open[id] = &session
	}
	return id, fmt.Sprintf(`{"id":%s,"method":%s,"params":%s}`, id, message.Get("method").Raw, cmp.Or(params.Raw, "null")), nil
}

func (g *acpGate) promptOf(session string) string {
	for id, of := range g.open {
		if of != nil && *of == session {
			return id
		}
	}
	return ""
}

// cancellation turns either notification into the one that the SDK applies in order.
func (g *acpGate) cancellation(method string, params gjson.Result) string {
	var id string
	switch method {
	case acp.AgentMethodSessionCancel:
		id = g.promptOf(params.Get("sessionId").Str)
	case "$/cancel_request":
		id = idOf(params.Get("requestId"))
	}
	if id == "" {
		return ""
	}
	return `{"method":"$/cancel_request","params":{"requestId":` + id + `}}`
}
