package serve

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	// maxBodyBytes bounds a request, except to Foundry.
	maxBodyBytes = 8 << 20
	// A request must arrive within readTimeout. Its run has no limit.
	readTimeout = time.Minute
	idleTimeout = 2 * time.Minute
	// drainTime is less than the 30 s that Kubernetes gives a Pod.
	drainTime = 25 * time.Second
)

// listen serves until ctx ends, and then lets the requests in progress finish.
func listen(ctx context.Context, address, protocol string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "serving %s on http://%s\n", protocol, listener.Addr())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		return server.Close()
	}
	return nil
}

// router answers for unknown paths and methods as AgentKit does.
type router struct {
	*http.ServeMux
	token string
	// unauthorized writes the protocol's 401.
	unauthorized func(w http.ResponseWriter)
}

const badToken = "missing or invalid bearer token"

func newRouter(token string) *router {
	r := &router{http.NewServeMux(), token, func(w http.ResponseWriter) { refuse(w, http.StatusUnauthorized, badToken) }}
	r.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not Found") })
	return r
}

func (r *router) open(method, path string, handler http.HandlerFunc) {
	r.HandleFunc(method+" "+path, handler)
	r.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", method)
		refuse(w, http.StatusMethodNotAllowed, "Method Not Allowed")
	})
}

// guarded compares digests, so that not even the token's length shows in the time taken.
func (r *router) guarded(method, path string, handler http.HandlerFunc) {
	want := sha256.Sum256([]byte("Bearer " + r.token))
	r.open(method, path, func(w http.ResponseWriter, request *http.Request) {
		if got := sha256.Sum256([]byte(request.Header.Get("Authorization"))); r.token != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			r.unauthorized(w)
			return
		}
		handler(w, request)
	})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonx.Must(body)) // the client may have gone
}

func refuse[T string | []invalid](w http.ResponseWriter, status int, detail T) {
	reply(w, status, struct {
		Detail T `json:"detail"`
	}{detail})
}

// invalid is a fault in a request's form.
type invalid struct {
	Type     string   `json:"type"`
	Location []string `json:"loc"`
	Message  string   `json:"msg"`
}

func refuseForm(w http.ResponseWriter, kind, message string, location ...string) {
	refuse(w, http.StatusUnprocessableEntity, []invalid{{kind, location, message}})
}

// refusal is a request that is turned down or whose run failed, before a protocol gives it its form.
type refusal struct {
	status        int
	code, message string
}

const codeTooLarge = "request_body_too_large"

// readObject reads a bounded body that is one JSON object.
func readObject(w http.ResponseWriter, r *http.Request, limit int) (gjson.Result, *refusal) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	_ = control.SetReadDeadline(time.Time{})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return gjson.Result{}, &refusal{http.StatusRequestEntityTooLarge, codeTooLarge, "Request body is too large"}
	}
	if err != nil || !utf8.Valid(body) || !jsonx.Valid(body) {
		return gjson.Result{}, &refusal{http.StatusBadRequest, "invalid_json", "Request body must be JSON"}
	}
	if object := gjson.ParseBytes(body); object.IsObject() {
		return object, nil
	}
	return gjson.Result{}, &refusal{http.StatusBadRequest, "invalid_request", "Request body must be a JSON object"}
}

// refuseTools turns down a request that brings tools or forces one.
func refuseTools(body gjson.Result) *refusal {
	tools, choice := body.Get("tools"), body.Get("tool_choice")
	switch {
	case tools.Type != gjson.Null && (!tools.IsArray() || len(tools.Array()) > 0):
		return &refusal{http.StatusBadRequest, "tools_unsupported", "a request cannot bring tools; this agent has its own"}
	case choice.Type != gjson.Null && (choice.Type != gjson.String || !slices.Contains([]string{"", "none", "auto"}, choice.Str)):
		return &refusal{http.StatusBadRequest, "tool_choice_unsupported", "a request cannot set tool_choice; this agent chooses its own tools"}
	}
	return nil
}

// contentText joins a message's strings, and the text of the parts that isText accepts.
func contentText(content gjson.Result, isText func(part gjson.Result) bool) string {
	var text strings.Builder
	for _, part := range content.Array() { // of one, for a string
		if part.Type == gjson.String {
			text.WriteString(part.Str)
		} else if isText(part) {
			text.WriteString(part.Get("text").Str)
		}
	}
	return text.String()
}

// chatUsage leaves out what the model did not report.
type chatUsage struct {
	Prompt     *int64 `json:"prompt_tokens,omitempty"`
	Completion *int64 `json:"completion_tokens,omitempty"`
	Total      *int64 `json:"total_tokens,omitempty"`
}

func chatUsageOf(usage api.Usage) chatUsage {
	return chatUsage{usage.InputTokens, usage.OutputTokens, usage.TotalTokens}
}

// health is 503 once a tool's server has gone, so that a platform restarts the agent.
func health[T any](w http.ResponseWriter, r *http.Request, built *instance, up, down T) {
	if built.Alive(r.Context()) {
		reply(w, http.StatusOK, up)
	} else {
		reply(w, http.StatusServiceUnavailable, down)
	}
}
