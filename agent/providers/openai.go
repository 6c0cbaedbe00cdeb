package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

type openAI struct {
	client   *Client
	endpoint *url.URL
	key      string
}

// NewOpenAI returns a provider for the chat completions endpoint at an exact
// URL. An empty key sends no Authorization header.
func NewOpenAI(client *Client, endpoint *url.URL, key string) agent.Provider {
	return &openAI{client, endpoint, key}
}

// Complete uses go-openai's request and its checks, but not its client, which would
// only hand the request to our own, and reads absent usage as zero.
func (p *openAI) Complete(ctx context.Context, request *agent.Request) (*agent.Response, error) {
	chat := p.chatRequest(request)
	if err := openai.NewReasoningValidator().Validate(chat); err != nil {
		return nil, api.Errorf(api.CodeRequestRejected, "%v", err)
	}
	body, err := restoreZeroValues(jsonx.Must(&chat), &chat, request.Temperature)
	if err == nil {
		body, err = restoreOpaqueParts(body, request)
	}
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": jsonType, "Accept": jsonType}
	if p.key != "" {
		header["Authorization"] = []string{"Bearer " + p.key}
	}
	reply, err := p.client.post(ctx, p.endpoint, header, body)
	if err != nil {
		return nil, err
	}
	return ParseCompletion(reply)
}

var jsonType = []string{"application/json"}

//nolint:staticcheck // MaxTokens is deprecated only at OpenAI itself.
func (p *openAI) chatRequest(request *agent.Request) openai.ChatCompletionRequest {
	chat := openai.ChatCompletionRequest{Model: request.Model, MaxTokens: request.MaxOutputTokens}
	// Other servers know only the older field, which reasoning models refuse.
	if p.endpoint.Hostname() == openAIHost ||
		errors.Is(openai.NewReasoningValidator().Validate(chat), openai.ErrReasoningModelMaxTokensDeprecated) {
		chat.MaxTokens, chat.MaxCompletionTokens = 0, request.MaxOutputTokens
	}
	if request.ReplySchema != nil {
		chat.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: request.ReplySchema, Strict: true},
		}
	}
	if request.System != "" {
		chat.Messages = append(chat.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: request.System})
	}
	for _, message := range request.Messages {
		chat.Messages = append(chat.Messages, chatMessages(message)...)
	}
	for _, tool := range request.Tools {
		chat.Tools = append(chat.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
			Name: tool.Name, Description: tool.Description, Parameters: tool.Schema,
		}})
	}
	return chat
}

func chatMessages(message agent.Message) []openai.ChatCompletionMessage {
	if message.Role == agent.RoleTool {
		replies := make([]openai.ChatCompletionMessage, len(message.Results))
		for i, result := range message.Results {
			replies[i] = openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: result.CallID, Content: result.Text()}
		}
		return replies
	}
	converted := openai.ChatCompletionMessage{Role: string(message.Role), Content: message.Text}
	for _, call := range message.Calls {
		converted.ToolCalls = append(converted.ToolCalls, openai.ToolCall{
			ID: call.ID, Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
		})
	}
	return []openai.ChatCompletionMessage{converted}
}

// restoreZeroValues adds what go-openai leaves out and servers need: a
// temperature of 0, and the content of a message that is empty.
func restoreZeroValues(body []byte, chat *openai.ChatCompletionRequest, temperature *float64) (_ []byte, err error) {
	for i, message := range chat.Messages {
		if message.Content == "" && len(message.ToolCalls) == 0 {
			if body, err = sjson.SetBytes(body, fmt.Sprintf("messages.%d.content", i), ""); err != nil {
				return nil, err
			}
		}
	}
	if temperature == nil {
		return body, nil
	}
	return sjson.SetBytes(body, "temperature", *temperature)
}

// restoreOpaqueParts sends back the reasoning and the signatures that came with
// tool calls, without which some servers refuse the next turn.
func restoreOpaqueParts(body []byte, request *agent.Request) (_ []byte, err error) {
	index := min(len(request.System), 1)
	for _, message := range request.Messages {
		if message.Native != nil {
			paths := []string{"reasoning_content", "reasoning_details"}
			for call := range message.Calls {
				paths = append(paths, fmt.Sprintf("tool_calls.%d.extra_content", call))
			}
			for _, path := range paths {
				if part := gjson.GetBytes(message.Native, path); part.Type != gjson.Null && err == nil {
					body, err = sjson.SetRawBytes(body, fmt.Sprintf("messages.%d.%s", index, path), []byte(part.Raw))
				}
			}
		}
		index += max(len(message.Results), 1)
	}
	return body, err
}

// openAIStops has the finish reasons of a whole turn on OpenAI and on common
// compatible servers. Any other may hide an answer that was cut short.
var openAIStops = map[string]agent.StopReason{
	"": agent.StopEndTurn, "stop": agent.StopEndTurn, "eos": agent.StopEndTurn, "eos_token": agent.StopEndTurn,
	"end_turn": agent.StopEndTurn, "stop_sequence": agent.StopEndTurn,
	"tool_calls": agent.StopToolUse, "length": agent.StopMaxTokens, "content_filter": agent.StopContentFilter,
}

// ParseCompletion reads the body of a successful chat completion.
func ParseCompletion(body []byte) (*agent.Response, error) {
	if !jsonx.Valid(body) {
		return nil, api.Errorf(api.CodeInvalidResponse, "the reply is not JSON")
	}
	completion := gjson.ParseBytes(body)
	choice, usage := completion.Get("choices.0"), completion.Get("usage")
	message := choice.Get("message")
	content, calls := message.Get("content"), message.Get("tool_calls")
	if !message.IsObject() || content.Type != gjson.Null && content.Type != gjson.String && !content.IsArray() {
		return nil, api.Errorf(api.CodeInvalidResponse, "the reply is no chat completion with a message")
	}
	response := &agent.Response{
		Message:    agent.Message{Role: agent.RoleAssistant, Text: content.Str},
		StopReason: openAIStops[choice.Get("finish_reason").String()],
		RequestID:  completion.Get("id").Str,
		Usage: api.Usage{
			InputTokens:     jsonx.Count(usage.Get("prompt_tokens")),
			OutputTokens:    jsonx.Count(usage.Get("completion_tokens")),
			TotalTokens:     jsonx.Count(usage.Get("total_tokens")),
			ReasoningTokens: jsonx.Count(usage.Get("completion_tokens_details.reasoning_tokens")),
		}.Plausible(),
	}
	if content.IsArray() {
		var text strings.Builder
		for _, part := range content.ForEach {
			text.WriteString(part.Get("text").Str)
		}
		response.Message.Text = text.String()
	}
	for _, call := range calls.Array() {
		// Some servers send the arguments as an object, not as its text.
		response.Message.Calls = append(response.Message.Calls,
			agent.ToolCall{ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").String()})
	}
	if len(response.Message.Calls) > 0 {
		response.Message.Native = []byte(message.Raw)
	}
	response.Message.Text = strings.ToValidUTF8(response.Message.Text, "\ufffd")
	switch {
	case message.Get("refusal").Str != "":
		response.StopReason = agent.StopRefusal
	case response.StopReason != agent.StopEndTurn:
	case len(response.Message.Calls) > 0:
		response.StopReason = agent.StopToolUse
	case content.Type == gjson.Null:
		return nil, api.Errorf(api.CodeInvalidResponse, "the provider's reply has neither content nor a tool call")
	}
	return response, nil
}
