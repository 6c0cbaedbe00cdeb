// Package modeltest is a model server for tests: it answers from a script and
// remembers what it was asked.
package modeltest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// Request is one call that the server got.
type Request struct {
	At     time.Time
	Path   string
	Header http.Header
	Body   gjson.Result
}

// Reply is one answer. A zero Status is 200.
type Reply struct {
	Status int
	Header map[string]string
	Body   string
}

// Server must be closed.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	requests []Request
}

// Serve answers with what reply returns for a request and its index.
func Serve(reply func(index int, request Request) Reply) *Server {
	return ServeOn("127.0.0.1", reply)
}

// ServeOn is Serve on another of this machine's addresses.
func ServeOn(host string, reply func(index int, request Request) Reply) *Server {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		panic(err)
	}
	s := &Server{Server: &httptest.Server{Listener: listener, Config: &http.Server{}}}
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := Request{time.Now(), r.URL.Path, r.Header, gjson.ParseBytes(body)}
		s.mu.Lock()
		index := len(s.requests)
		s.requests = append(s.requests, request)
		s.mu.Unlock()

		answer := reply(index, request)
		w.Header().Set("Content-Type", "application/json")
		for name, value := range answer.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(max(answer.Status, http.StatusOK))
		_, _ = io.WriteString(w, answer.Body)
	})
	s.Start()
	return s
}

// Script answers with the replies in order, and repeats the last.
func Script(replies ...Reply) *Server {
	return Serve(func(index int, _ Request) Reply { return replies[min(index, len(replies)-1)] })
}

// Requests returns the calls so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Prompt returns the last message of a chat completions request.
func (r Request) Prompt() string { return r.Body.Get("messages.@reverse.0.content").String() }

// Text is a chat completion that answers with text, for 3 + 2 tokens.
func Text(text string) Reply {
	return completion(fmt.Sprintf(`"content":%s`, jsonx.Must(text)), "stop")
}

// ToolCall is a chat completion that calls one tool, for 3 + 2 tokens.
func ToolCall(name, arguments string) Reply {
	return completion(fmt.Sprintf(`"reasoning_content":"because","tool_calls":[{"id":"call-1","type":"function","function":{"name":%s,"arguments":%s}}]`,
		jsonx.Must(name), jsonx.Must(arguments)), "tool_calls")
}

func completion(message, finish string) Reply {
	return Reply{Body: `{"id":"request-1","choices":[{"message":{"role":"assistant",` + message + `},"finish_reason":"` + finish +
		`"}],"usage":{"prompt_tokens":3,"completion_tokens":2,"total_tokens":5}}`}
}
