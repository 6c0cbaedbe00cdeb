package providers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/url"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// anthropicMaxTokens is sent when no limit is set, because the API requires one.
const anthropicMaxTokens = 4096

type anthropicProvider struct {
	client   *Client
	endpoint *url.URL
	key      string
}

// NewAnthropic returns a provider for the Messages endpoint at an exact URL.
func NewAnthropic(client *Client, endpoint *url.URL, key string) agent.Provider {
	return &anthropicProvider{client, endpoint, key}
}

func (p *anthropicProvider) Complete(ctx context.Context, request *agent.Request) (*agent.Response, error) {
	call := &exchange{client: p.client, endpoint: p.endpoint}
	// Unlike anthropic.NewClient, a bare service reads nothing from the environment.
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithHTTPClient(call),
		option.WithMaxRetries(0), option.WithRequestTimeout(math.MaxInt64),
	}
	if p.key != "" {
		// The SDK sends a bearer token; compatible servers may know only the older header.
		options = append(options, option.WithAPIKey(p.key), option.WithHeader("X-Api-Key", p.key))
	}
	if request.Temperature != nil { // the SDK has no field for it
		options = append(options, option.WithJSONSet("temperature", *request.Temperature))
	}
	service := anthropic.NewMessageService(options...)
	message, err := service.New(ctx, messageParams(request))
	if err != nil {
		return nil, err
	}
	// The SDK tolerates a reply of any shape.
	raw := gjson.ParseBytes(call.reply)
	if !jsonx.Valid(call.reply) || !raw.Get("content").IsArray() {
		return nil, api.Errorf(api.CodeInvalidResponse, "the provider's reply has no content")
	}
	return readMessage(message, raw), nil
}

func messageParams(request *agent.Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model:     request.Model,
		MaxTokens: int64(cmp.Or(request.MaxOutputTokens, anthropicMaxTokens)),
	}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	for _, message := range request.Messages {
		params.Messages = append(params.Messages, messageParam(message))
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	return params
}

func messageParam(message agent.Message) anthropic.MessageParam {
	switch {
	case message.Native != nil:
		return param.Override[anthropic.MessageParam](message.Native)
	case message.Role == agent.RoleAssistant:
		return anthropic.NewAssistantMessage(anthropic.NewTextBlock(message.Text))
	case message.Role == agent.RoleUser:
		return anthropic.NewUserMessage(anthropic.NewTextBlock(message.Text))
	}
	blocks := make([]anthropic.ContentBlockParamUnion, len(message.Results))
	for i, result := range message.Results {
		blocks[i] = anthropic.NewToolResultBlock(result.CallID, result.Text(), result.ErrorCode != "")
		if result.Content == "" { // the API refuses an empty text block
			blocks[i].OfToolResult.Content = nil
		}
	}
	return anthropic.NewUserMessage(blocks...)
}

var anthropicStops = map[anthropic.StopReason]agent.StopReason{
	anthropic.StopReasonEndTurn:                    agent.StopEndTurn,
	anthropic.StopReasonStopSequence:               agent.StopEndTurn,
	anthropic.StopReasonToolUse:                    agent.StopToolUse,
	anthropic.StopReasonMaxTokens:                  agent.StopMaxTokens,
	anthropic.StopReasonRefusal:                    agent.StopRefusal,
	anthropic.StopReasonModelContextWindowExceeded: agent.StopContextWindow,
}

func readMessage(message *anthropic.Message, raw gjson.Result) *agent.Response {
	usage := raw.Get("usage")
	response := &agent.Response{
		Message:    agent.Message{Role: agent.RoleAssistant},
		StopReason: anthropicStops[message.StopReason],
		RequestID:  message.ID,
		Usage: api.Usage{
			InputTokens:     jsonx.Count(usage.Get("input_tokens")),
			OutputTokens:    jsonx.Count(usage.Get("output_tokens")),
			ReasoningTokens: jsonx.Count(usage.Get("output_tokens_details.thinking_tokens")),
		},
	}
	if input := response.Usage.InputTokens; input != nil { // which leaves out the cached part
		*input += message.Usage.CacheCreationInputTokens + message.Usage.CacheReadInputTokens
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			response.Message.Text += block.Text
		case "tool_use":
			response.Message.Calls = append(response.Message.Calls, agent.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	if len(response.Message.Calls) > 0 { // thinking blocks must go back unchanged
		response.Message.Native = json.RawMessage(`{"role":"assistant","content":` + raw.Get("content").Raw + `}`)
	}
	return response
}

// exchange is the HTTP client that the SDK gets for one model call.
type exchange struct {
	client   *Client
	endpoint *url.URL
	// reply is the body of the successful response.
	reply []byte
}

func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err == nil {
		e.reply, err = e.client.post(request.Context(), e.endpoint, request.Header, body)
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": jsonType}, Body: io.NopCloser(bytes.NewReader(e.reply)), Request: request}, nil
}
