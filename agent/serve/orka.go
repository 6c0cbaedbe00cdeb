package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/orkawire"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/internal/version"
)

// orka serves orka.harness.v1 in observed mode, one turn at a time.
type orka struct {
	*builder
	maxRuntimes, maxTurns int

	// runtimes belongs to the turn that is running. The last was used most recently.
	runtimes []envRuntime
	working  sync.WaitGroup

	mu      sync.Mutex
	turns   map[string]*turn
	order   []string // of turns
	running *turn
	// draining is set once no new turn is taken.
	draining bool
}

func newOrka(b *builder) (*orka, error) {
	maxRuntimes, runtimesErr := setting("AGENTKIT_ORKA_MAX_RUNTIME_SESSIONS", 64, math.MaxInt32)
	maxTurns, turnsErr := setting("AGENTKIT_ORKA_MAX_TERMINAL_TURNS", 256, math.MaxInt32)
	return &orka{builder: b, maxRuntimes: maxRuntimes, maxTurns: maxTurns, turns: map[string]*turn{}}, errors.Join(runtimesErr, turnsErr)
}

// drained ends after ctx, once the running turn has, so that its events can still be asked for.
func (o *orka) drained(ctx context.Context) context.Context {
	drained, end := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		defer end()
		o.mu.Lock()
		running := o.running
		o.draining = true
		o.mu.Unlock()
		if running != nil {
			defer time.AfterFunc(drainTime, running.cancel).Stop()
			<-running.ended
		}
	})
	return drained
}

func (o *orka) close() {
	o.mu.Lock()
	if o.running != nil {
		o.running.cancel()
	}
	o.mu.Unlock()
	o.working.Wait()
	for _, runtime := range o.runtimes {
		runtime.Close()
	}
}

func (o *orka) routes(token string) http.Handler {
	r := newRouter(token)
	r.open(http.MethodGet, "/v1/health", o.health)
	r.open(http.MethodGet, "/v1/capabilities", o.capabilities)
	r.guarded(http.MethodPost, "/v1/turns", o.start)
	r.guarded(http.MethodGet, "/v1/turns/{id}/events", o.events)
	r.guarded(http.MethodPost, "/v1/turns/{id}/cancel", o.cancel)
	r.guarded(http.MethodGet, "/v1/turns/{id}/output", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("ref") {
			refuse(w, http.StatusNotFound, "output ref not found")
		} else {
			refuseForm(w, "missing", "ref is required", "query", "ref")
		}
	})
	r.guarded(http.MethodPost, "/v1/turns/{id}/continue", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "brokered continuation is not supported")
	})
	return r
}

func (o *orka) health(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, struct {
		Version   string            `json:"version"`
		Status    string            `json:"status"`
		Ready     bool              `json:"ready"`
		CheckedAt time.Time         `json:"checkedAt"`
		Metadata  map[string]string `json:"metadata"`
	}{orkawire.Version, "ok", true, time.Now().UTC(), map[string]string{"agentName": o.config.Metadata.Name}})
}

func (o *orka) capabilities(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, struct {
		Version            string            `json:"version"`
		ProtocolVersion    string            `json:"protocolVersion"`
		Transport          string            `json:"transport"`
		RuntimeName        string            `json:"runtimeName"`
		RuntimeVersion     string            `json:"runtimeVersion"`
		ProviderKind       string            `json:"providerKind"`
		ToolExecutionModes []string          `json:"toolExecutionModes"`
		Cancel             bool              `json:"supportsCancel"`
		RuntimeSessions    bool              `json:"supportsRuntimeSessions"`
		Suspend            bool              `json:"supportsSuspend"`
		WorkspaceSnapshot  bool              `json:"supportsWorkspaceSnapshot"`
		MaxConcurrentTurns int               `json:"maxConcurrentTurns"`
		Metadata           map[string]string `json:"metadata"`
	}{
		Version: orkawire.Version, ProtocolVersion: orkawire.Version, Transport: "http+sse", RuntimeName: "agentkit-serve", RuntimeVersion: version.String(),
		ProviderKind: "kubernetes-service", ToolExecutionModes: []string{"observed"}, Cancel: true, RuntimeSessions: true, MaxConcurrentTurns: 1,
		Metadata: map[string]string{"agentName": o.config.Metadata.Name, "model": o.config.Model.Name, "agentkitProvider": o.config.Model.Provider},
	})
}

type acceptance struct {
	orkawire.IDs
	Accepted        bool   `json:"accepted"`
	EventStreamPath string `json:"eventStreamPath,omitempty"`
	Message         string `json:"message,omitempty"`
}

var turnID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)

func (o *orka) start(w http.ResponseWriter, r *http.Request) {
	var ids orkawire.IDs
	body, refused := readObject(w, r, maxBodyBytes)
	if refused == nil {
		ids, refused = o.accept(body)
	}
	if refused != nil {
		refuse(w, refused.status, refused.message)
		return
	}
	reply(w, http.StatusAccepted, acceptance{IDs: ids, Accepted: true, EventStreamPath: "/v1/turns/" + ids.TurnID + "/events"})
}

func (o *orka) accept(body gjson.Result) (orkawire.IDs, *refusal) {
	id := body.Get("turnID").Str
	request, ids, err := o.readTurn(body)
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !turnID.MatchString(id):
		return ids, &refusal{status: http.StatusBadRequest, message: "turnID takes at most 128 letters, digits, '.', '_' and '-'"}
	case o.draining:
		return ids, &refusal{status: http.StatusServiceUnavailable, message: "the harness is shutting down"}
	case o.turns[id] != nil:
		return ids, &refusal{status: http.StatusConflict, message: "turn already exists"}
	case o.running != nil:
		return ids, &refusal{status: http.StatusTooManyRequests, message: "maxConcurrentTurns limit reached"}
	case err != nil:
		return ids, &refusal{status: http.StatusBadRequest, message: err.Error()}
	}
	ctx, cancel := context.WithDeadline(context.Background(), request.Deadline)
	t := newTurn(ids, request.Metadata, cancel)
	o.running, o.turns[id], o.order = t, t, append(o.order, id)
	o.working.Go(func() {
		defer cancel()
		result := o.runTurn(ctx, request)
		o.mu.Lock()
		defer o.mu.Unlock()
		// A client that sees the end can start the next turn at once.
		o.running = nil
		t.end(result, ctx.Err())
		if len(o.order) > o.maxTurns {
			delete(o.turns, o.order[0])
			o.order = o.order[1:]
		}
	})
	return ids, nil
}

// readObjectAs decodes a message, and checks what every one must have.
func readObjectAs[T any](body gjson.Result, into *T, turn *orkawire.Turn) error {
	if err := jsonv2.Unmarshal([]byte(body.Raw), into); err != nil {
		field := "a key is repeated, or a value"
		if mistyped, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
			field = string(mistyped.JSONPointer)
		}
		return fmt.Errorf("%s is not valid", field)
	}
	switch {
	case turn.Version != orkawire.Version:
		return errors.New("version must be " + orkawire.Version)
	case slices.ContainsFunc([]string{turn.RuntimeSessionID, turn.TurnID, turn.CorrelationID, turn.Namespace, turn.TaskName, turn.SessionName}, textx.Blank):
		return errors.New("runtimeSessionID, turnID, correlationID, namespace, taskName and sessionName are required")
	}
	return nil
}

func (o *orka) readTurn(body gjson.Result) (*Request, orkawire.IDs, error) {
	var start orkawire.Start
	err := readObjectAs(body, &start, &start.Turn)
	switch {
	case err != nil:
	case start.Deadline.IsZero() || start.Input.Prompt == nil:
		err = errors.New("deadline and input.prompt are required")
	case textx.Blank(start.AuthIdentity.Subject + start.AuthIdentity.Username):
		err = errors.New("authIdentity needs a subject or a username")
	case cmp.Or(start.ToolExecutionMode, "observed") != "observed":
		err = errors.New("only the toolExecutionMode observed is supported")
	case start.EventCursor < 0, slices.ContainsFunc(start.Input.ContextRefs, func(ref orkawire.ContextRef) bool { return ref.Kind == "" || ref.Name == "" }):
		err = errors.New("eventCursor cannot be negative, and each of input.contextRefs needs a kind and a name")
	}
	if err != nil {
		return nil, start.IDs, err
	}
	request := &Request{
		Conversation: []agent.Message{userMessage(*start.Input.Prompt)}, SessionID: start.RuntimeSessionID, TurnID: start.TurnID,
		CorrelationID: start.CorrelationID, Deadline: start.Deadline, Metadata: map[string]string{}, Env: Env{},
	}
	if maps.Copy(request.Metadata, start.Metadata); len(start.Input.ContextRefs) > 0 {
		request.Metadata["contextRefs"] = string(jsonx.Must(start.Input.ContextRefs))
	}
	for i, variable := range start.Input.Env {
		if !o.config.Declares(variable.Name) || strings.HasPrefix(variable.Name, "AGENTKIT_") {
			return nil, start.IDs, fmt.Errorf("input.env[%d] is not a variable that this agent declares and a turn may set", i)
		}
		request.Env[variable.Name] = variable.Value
	}
	return request, start.IDs, o.checkRequired(request.Env)
}

func (o *orka) find(w http.ResponseWriter, r *http.Request) *turn {
	o.mu.Lock()
	t := o.turns[r.PathValue("id")]
	o.mu.Unlock()
	if t == nil {
		refuse(w, http.StatusNotFound, "turn not found")
	}
	return t
}

func (o *orka) events(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("afterSeq"), "0"))
	if err != nil || after < 0 {
		refuseForm(w, "greater_than_equal", "afterSeq must be a whole number, 0 or more", "query", "afterSeq")
	} else if t := o.find(w, r); t != nil {
		t.stream(r.Context(), w, after)
	}
}

func (o *orka) cancel(w http.ResponseWriter, r *http.Request) {
	body, refused := readObject(w, r, maxBodyBytes)
	if refused != nil {
		refuse(w, refused.status, refused.message)
		return
	}
	var named orkawire.Turn
	if err := readObjectAs(body, &named, &named); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	switch t := o.find(w, r); {
	case t == nil:
	case named.IDs != t.ids:
		refuse(w, http.StatusBadRequest, "runtimeSessionID, turnID and correlationID must be those of the turn")
	default:
		t.cancel()
		reply(w, http.StatusAccepted, acceptance{IDs: t.ids, Accepted: true, Message: "cancel accepted"})
	}
}
