package serve

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
)

// openAI serves chat completions.
type openAI struct {
	agent *instance
	model string
}

func (o openAI) routes(token string) http.Handler {
	r := newRouter(token)
	r.unauthorized = func(w http.ResponseWriter) { o.refuse(w, &refusal{http.StatusUnauthorized, "", badToken}) }
	r.open(http.MethodGet, "/healthz", func(w http.ResponseWriter, request *http.Request) {
		health(w, request, o.agent, map[string]string{"status": "ok"}, map[string]string{"status": "unavailable"})
	})
	r.guarded(http.MethodGet, "/v1/models", o.models)
	r.guarded(http.MethodPost, "/v1/chat/completions", o.complete)
	return r
}

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Code    *string `json:"code"`
}

func (openAI) refuse(w http.ResponseWriter, r *refusal) {
	body := openAIError{Message: r.message, Type: "invalid_request_error"}
	if r.code != "" {
		body.Code = &r.code
	}
	reply(w, r.status, map[string]openAIError{"error": body})
}

func (o openAI) models(w http.ResponseWriter, _ *http.Request) {
	type model struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Created int    `json:"created"`
		OwnedBy string `json:"owned_by"`
	}
	reply(w, http.StatusOK, struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{"list", []model{{o.model, "model", 0, "agentkit"}}})
}

type chatChoice struct {
	Index   int `json:"index"`
	Message struct {
		Role    agent.Role `json:"role"`
		Content string     `json:"content"`
	} `json:"message"`
	FinishReason string    `json:"finish_reason"`
	Logprobs     *struct{} `json:"logprobs"`
}

type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   chatUsage    `json:"usage,omitzero"`
}

func (o openAI) complete(w http.ResponseWriter, r *http.Request) {
	messages := o.read(w, r)
	if messages == nil {
		return
	}
	result := o.agent.run(r.Context(), &Request{Conversation: messages, SessionID: strings.TrimSpace(r.Header.Get("X-AgentKit-Session-Id"))})
	choice := chatChoice{FinishReason: "stop"}
	choice.Message.Role, choice.Message.Content = agent.RoleAssistant, result.Answer
	switch {
	case result.Err == nil:
	case result.Err.Code == api.CodeMaxTokens:
		choice.Message.Content, choice.FinishReason = result.Cut, "length"
	default:
		f := failureOf(result.Err)
		reply(w, f.status, map[string]openAIError{"error": {f.message, "agent_error", &f.code}})
		return
	}
	reply(w, http.StatusOK, chatCompletion{"chatcmpl-" + randomHex(32), "chat.completion", time.Now().Unix(), o.model, []chatChoice{choice}, chatUsageOf(result.Usage)})
}

// read returns a request's conversation, or answers it and returns nil.
func (o openAI) read(w http.ResponseWriter, r *http.Request) []agent.Message {
	body, refused := readObject(w, r, maxBodyBytes)
	if refused != nil && refused.code != codeTooLarge {
		refuseForm(w, "json_invalid", refused.message, "body")
		return nil
	}
	list, stream := body.Get("messages"), body.Get("stream")
	wellFormed := (!list.Exists() || list.IsArray()) && (stream.Type == gjson.Null || stream.IsBool())
	var messages []agent.Message
	for _, item := range list.Array() {
		role, content := item.Get("role"), item.Get("content")
		wellFormed = wellFormed && role.Type == gjson.String && (content.Type == gjson.String || content.Type == gjson.Null || content.IsArray())
		messages = append(messages, agent.Message{Role: agent.Role(role.Str), Text: contentText(content, func(part gjson.Result) bool { return part.Get("type").Str == "text" })})
	}
	if !wellFormed {
		refuseForm(w, "value_error", "messages must be a list of {role, content}, and stream true or false", "body")
		return nil
	}
	if stream.Bool() {
		refused = &refusal{http.StatusBadRequest, "stream_unsupported", "this agent does not stream; send stream: false"}
	}
	switch refused, kept := cmp.Or(refused, refuseTools(body)), conversation(messages); {
	case refused != nil:
		o.refuse(w, refused)
	case len(messages) == 0:
		o.refuse(w, &refusal{http.StatusBadRequest, "", "messages must not be empty"})
	case kept == nil:
		o.refuse(w, &refusal{http.StatusBadRequest, "", "the last message must have the role user"})
	default:
		return kept
	}
	return nil
}
