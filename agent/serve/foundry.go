package serve

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// foundry serves the invocations and the responses of a hosted agent.
type foundry struct {
	agent     *instance
	model     string
	bodyLimit int
}

func (f foundry) routes(token string) http.Handler {
	r := newRouter(token)
	r.open(http.MethodGet, "/readiness", func(w http.ResponseWriter, request *http.Request) {
		health(w, request, f.agent, map[string]bool{"ready": true}, map[string]bool{"ready": false})
	})
	r.guarded(http.MethodPost, "/invocations", f.invoke)
	r.guarded(http.MethodPost, "/responses", f.respond)
	return r
}

const envFoundrySession = "FOUNDRY_AGENT_SESSION_ID"

// run answers a run that fails itself. The ids are those that come before the request's own.
func (f foundry) run(w http.ResponseWriter, r *http.Request, messages []agent.Message, sessionIDs ...string) (agent.Result, bool) {
	query := r.URL.Query()
	sessionIDs = append(sessionIDs, query.Get("agent_session_id"), query.Get("session_id"),
		r.Header.Get("X-Agent-Session-Id"), r.Header.Get("X-AgentKit-Session-Id"), os.Getenv(envFoundrySession))
	for i, id := range sessionIDs {
		sessionIDs[i] = strings.TrimSpace(id)
	}
	result := f.agent.run(r.Context(), &Request{Conversation: messages, SessionID: cmp.Or(sessionIDs...)})
	if result.Err != nil {
		f.refuse(w, failureOf(result.Err))
	}
	return result, result.Err == nil
}

func (foundry) refuse(w http.ResponseWriter, r *refusal) {
	reply(w, r.status, map[string]map[string]string{"error": {"message": r.message, "code": r.code}})
}

// asText gives a string as it is, and any other value as compact JSON with sorted keys.
func asText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	canonical, _ := jsonx.Canonical(json.RawMessage(value.Raw)) // it has been validated
	return string(canonical)
}

func (f foundry) invoke(w http.ResponseWriter, r *http.Request) {
	body, refused := readObject(w, r, f.bodyLimit)
	if refused == nil && !body.Get("message").Exists() {
		refused = &refusal{status: http.StatusBadRequest, message: "Missing 'message' in request"}
	}
	if refused != nil {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(refused.status)
		_, _ = io.WriteString(w, refused.message)
		return
	}
	if result, ok := f.run(w, r, []agent.Message{userMessage(asText(body.Get("message")))}); ok {
		reply(w, http.StatusOK, struct {
			Response string    `json:"response"`
			Usage    chatUsage `json:"usage,omitzero"`
		}{result.Answer, chatUsageOf(result.Usage)})
	}
}

type response struct {
	ID        string           `json:"id"`
	Object    string           `json:"object"`
	CreatedAt int64            `json:"created_at"`
	Status    string           `json:"status"`
	Model     string           `json:"model"`
	Output    []responseOutput `json:"output"`
	Usage     responseUsage    `json:"usage,omitzero"`
}

type responseOutput struct {
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Status     string         `json:"status"`
	Role       agent.Role     `json:"role"`
	Content    []responseText `json:"content"`
	ResponseID string         `json:"response_id"`
}

type responseText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

type responseUsage struct {
	Prompt     *int64 `json:"input_tokens,omitempty"`
	Completion *int64 `json:"output_tokens,omitempty"`
	Total      *int64 `json:"total_tokens,omitempty"`
}

func (f foundry) respond(w http.ResponseWriter, r *http.Request) {
	body, refused := readObject(w, r, f.bodyLimit)
	messages, badInput := readInput(body.Get("input"))
	if refused = cmp.Or(refused, refuseTools(body), badInput); refused != nil {
		f.refuse(w, refused)
		return
	}
	result, ok := f.run(w, r, messages, os.Getenv(envFoundrySession), body.Get("agent_session_id").Str, body.Get("session_id").Str)
	if !ok {
		return
	}
	id := "caresp_" + randomHex(50)
	output := responseOutput{"msg_" + randomHex(32), "message", "completed", agent.RoleAssistant, []responseText{{"output_text", result.Answer, []struct{}{}}}, id}
	reply(w, http.StatusOK, response{id, "response", time.Now().Unix(), "completed", f.model, []responseOutput{output}, responseUsage(chatUsageOf(result.Usage))})
}

func readInput(input gjson.Result) ([]agent.Message, *refusal) {
	if !input.Exists() {
		return nil, &refusal{http.StatusBadRequest, "missing_input", "Missing 'input' in request"}
	}
	if !input.IsArray() {
		return []agent.Message{userMessage(asText(input))}, nil
	}
	var messages []agent.Message
	var others []string
	for _, item := range input.Array() {
		message := agent.Message{Role: agent.Role(item.Get("role").Str), Text: contentText(item.Get("content"), gjson.Result.IsObject)}
		if message.Role == "" {
			others = append(others, cmp.Or(item.Get("text").Str, asText(item)))
		} else if inHistory(message) {
			messages = append(messages, message)
		}
	}
	if len(others) > 0 && len(others) == len(input.Array()) {
		messages = []agent.Message{userMessage(strings.Join(others, "\n"))}
	}
	if messages = conversation(messages); messages == nil {
		return nil, &refusal{http.StatusBadRequest, "invalid_input", "the last message of input must have the role user"}
	}
	return messages, nil
}
