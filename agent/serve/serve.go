// Package serve puts one agent behind the OpenAI, Foundry, Orka or ACP protocol.
// Of the framework that runs the agent it knows only a Factory and a Runtime.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/api"
)

// Spec is what a runtime is built from.
type Spec struct {
	Config *abi.Config
	// Loop has the model, the instructions, the connected tools and the limits.
	// A framework takes its steps through Loop.Start.
	Loop *agent.Loop
}

// Factory is all that an adapter supplies.
type Factory func(ctx context.Context, spec Spec) (Runtime, error)

// Runtime runs the agent. It keeps no history, and is called concurrently.
type Runtime interface {
	Run(ctx context.Context, request *Request) agent.Result
}

// Request is one run, whichever protocol asked for it.
type Request struct {
	// Conversation ends with the user's message.
	Conversation []agent.Message
	SessionID    string

	// The rest comes from Orka only. The context has the deadline too.
	TurnID, CorrelationID string
	Deadline              time.Time
	Metadata              map[string]string
	Env                   Env
}

// Env holds the variables of one run.
type Env map[string]string

// Lookup prefers the run's variable to the process's.
func (e Env) Lookup(name abi.Name) (string, bool) {
	if value, found := e[string(name)]; found {
		return value, true
	}
	return os.LookupEnv(string(name))
}

var errUnset = errors.New("is empty or not set")

// Require returns a variable that must not be empty.
func (e Env) Require(name abi.Name) (string, error) {
	value, _ := e.Lookup(name)
	if value = strings.TrimSpace(value); value == "" {
		return "", fmt.Errorf("%s %w", name, errUnset)
	}
	return value, nil
}

// Builtin is the Factory of the built-in loop.
func Builtin(_ context.Context, spec Spec) (Runtime, error) { return builtin{spec.Loop}, nil }

type builtin struct{ loop *agent.Loop }

func (b builtin) Run(ctx context.Context, request *Request) agent.Result {
	return b.loop.Run(ctx, request.Conversation)
}

func userMessage(text string) agent.Message { return agent.Message{Role: agent.RoleUser, Text: text} }

// conversation keeps the earlier system, user and assistant messages that have
// text: the agent owns its tools. It is nil unless the last is the user's.
func conversation(messages []agent.Message) []agent.Message {
	if len(messages) == 0 || messages[len(messages)-1].Role != agent.RoleUser {
		return nil
	}
	last := messages[len(messages)-1]
	return append(slices.DeleteFunc(messages[:len(messages)-1], func(m agent.Message) bool { return !inHistory(m) }), last)
}

func inHistory(m agent.Message) bool {
	return m.Text != "" && (m.Role == agent.RoleSystem || m.Role == agent.RoleUser || m.Role == agent.RoleAssistant)
}

var statusCodes = map[int]string{
	http.StatusBadRequest: "BadRequestError", http.StatusUnauthorized: "AuthenticationError", http.StatusForbidden: "PermissionDeniedError",
	http.StatusNotFound: "NotFoundError", http.StatusConflict: "ConflictError", http.StatusUnprocessableEntity: "UnprocessableEntityError",
	http.StatusTooManyRequests: "RateLimitError",
}

// failureOf puts a failed run in AgentKit's terms. It quotes nothing that a provider sent.
func failureOf(err *api.RunError) *refusal {
	f := &refusal{http.StatusBadGateway, err.Code, "agent run failed: " + err.Message}
	switch {
	case err.Code == api.CodeMaxTokens: // whose remedy is a suite's
		f.message = "agent run failed: the answer was cut at the model's output limit"
	case err.Code == api.CodeMCPConnection:
		f.code = "MCPToolProtocolError"
	case err.Code == api.CodeContextWindow, err.Code == api.CodeContentFiltered:
		f.status = cmp.Or(err.HTTPStatus, f.status)
	case err.HTTPStatus >= http.StatusInternalServerError:
		f.status, f.code = err.HTTPStatus, "InternalServerError"
	case err.Code == api.CodeRateLimited: // also a spent quota, or a pause that another request was told of
		f.status, f.code = cmp.Or(err.HTTPStatus, http.StatusTooManyRequests), "RateLimitError"
	case err.Code == api.CodeTimeout:
		f.status, f.code = cmp.Or(err.HTTPStatus, f.status), "APITimeoutError"
	case err.HTTPStatus >= http.StatusBadRequest:
		f.status, f.code = err.HTTPStatus, cmp.Or(statusCodes[err.HTTPStatus], "APIStatusError")
	case err.Code == api.CodeNetwork:
		f.code = "APIConnectionError"
	}
	return f
}

func randomHex(digits int) string {
	random := make([]byte, digits/2)
	_, _ = rand.Read(random) // which never fails
	return hex.EncodeToString(random)
}
