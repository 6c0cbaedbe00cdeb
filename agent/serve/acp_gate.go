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
	// open holds each request without an answer, by its id.
	open        map[string]acpRequest
	serial      int64
	initialized bool
	answered    *sync.Cond
}

type acpRequest struct {
	// serial is the id that the SDK sees. The SDK forgets an id only after it has answered,
	// so it would lose the cancellation of a request that uses the same id again.
	serial int64
	// session is set for a prompt.
	session *string
}

func newACPGate(out io.Writer) *acpGate {
	g := &acpGate{out: out, open: map[string]acpRequest{}}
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
	reply := gjson.ParseBytes(message)
	serial := reply.Get("id").Int()
	id := g.find(func(r acpRequest) bool { return r.serial == serial })
	if id == "" {
		return g.out.Write(message)
	}
	defer g.close(id)
	outcome := `"result":` + cmp.Or(reply.Get("result").Raw, "null")
	if failure := reply.Get("error"); g.open[id].session != nil && failure.Get("code").Int() == codeCancelled { // a prompt, before it was handled
		outcome = fmt.Sprintf(`"result":{"stopReason":%q}`, acp.StopReasonCancelled)
	} else if failure.Exists() {
		outcome = `"error":` + failure.Raw
	}
	_, err := fmt.Fprintf(g.out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", id, outcome)
	return len(message), err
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
	g.serial++
	request := acpRequest{serial: g.serial}
	if method == acp.AgentMethodSessionPrompt {
		request.session = &session
	}
	g.open[id] = request
	return id, fmt.Sprintf(`{"id":%d,"method":%s,"params":%s}`, request.serial, message.Get("method").Raw, cmp.Or(params.Raw, "null")), nil
}

// find returns the id of an open request, or "".
func (g *acpGate) find(matches func(acpRequest) bool) string {
	for id, request := range g.open {
		if matches(request) {
			return id
		}
	}
	return ""
}

func (g *acpGate) promptOf(session string) string {
	return g.find(func(r acpRequest) bool { return r.session != nil && *r.session == session })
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
	request, open := g.open[id]
	if !open {
		return ""
	}
	return fmt.Sprintf(`{"method":"$/cancel_request","params":{"requestId":%d}}`, request.serial)
}
