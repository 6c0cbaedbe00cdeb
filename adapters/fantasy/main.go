// Command fantasy serves an agent that runs on Fantasy, which checks each call
// against its tool's parameters.
package main

import (
	"cmp"
	"context"
	"encoding/json"

	"charm.land/fantasy"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/serve"
)

func main() { serve.Main(build) }

type runtime struct{ loop *agent.Loop }

func build(_ context.Context, spec serve.Spec) (serve.Runtime, error) { return runtime{spec.Loop}, nil }

func (r runtime) Run(ctx context.Context, request *serve.Request) agent.Result {
	steps := r.loop.Start()
	tools := make([]fantasy.AgentTool, len(r.loop.Tools))
	for i, offered := range r.loop.Tools {
		tools[i] = newTool(offered, steps)
	}
	// The steps have retried already.
	call := fantasy.AgentCall{MaxRetries: new(0)}
	for _, message := range request.Conversation {
		call.Messages = append(call.Messages, fantasy.Message{Role: fantasy.MessageRole(message.Role), Content: []fantasy.MessagePart{fantasy.TextPart{Text: message.Text}}})
	}
	result, err := fantasy.NewAgent(languageModel{steps: steps}, fantasy.WithTools(tools...), fantasy.WithRepairToolCall(leaveAsItIs)).Generate(ctx, call)
	if err != nil {
		return steps.End(ctx, "", err)
	}
	// Its own Response falls back on an earlier step if the last one has no text.
	return steps.End(ctx, result.Steps[len(result.Steps)-1].Content.Text(), nil)
}

// leaveAsItIs replaces Fantasy's repair, which would complete arguments that were cut off.
func leaveAsItIs(_ context.Context, options fantasy.ToolCallRepairOptions) (*fantasy.ToolCallContent, error) {
	return nil, options.ValidationError
}

// languageModel has the one method that Agent.Generate calls. The steps add the
// instructions and the tools' schemas.
type languageModel struct {
	fantasy.LanguageModel
	steps *agent.Steps
}

func (m languageModel) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	conversation := make([]agent.Message, len(call.Prompt))
	for i, message := range call.Prompt {
		conversation[i] = fromFantasy(message)
	}
	reply, err := m.steps.Ask(ctx, conversation)
	response := &fantasy.Response{Content: fantasy.ResponseContent{fantasy.TextContent{Text: reply.Text}}, FinishReason: fantasy.FinishReasonStop}
	for _, call := range reply.Calls {
		response.FinishReason = fantasy.FinishReasonToolCalls
		response.Content = append(response.Content, fantasy.ToolCallContent{ToolCallID: call.ID, ToolName: call.Name, Input: cmp.Or(call.Arguments, "{}")})
	}
	return response, err
}

func fromFantasy(message fantasy.Message) agent.Message {
	converted := agent.Message{Role: agent.Role(message.Role)}
	for _, part := range message.Content {
		switch typed := part.(type) {
		case fantasy.TextPart:
			converted.Text += typed.Text
		case fantasy.ToolCallPart:
			converted.Calls = append(converted.Calls, agent.ToolCall{ID: typed.ToolCallID, Name: typed.ToolName, Arguments: typed.Input})
		case fantasy.ToolResultPart:
			converted.Results = append(converted.Results, agent.ToolResult{CallID: typed.ToolCallID, Content: outputText(typed.Output)})
		}
	}
	return converted
}

func outputText(output fantasy.ToolResultOutputContent) string {
	if failure, failed := output.(fantasy.ToolResultOutputContentError); failed {
		return failure.Error.Error()
	}
	text, _ := output.(fantasy.ToolResultOutputContentText)
	return text.Text
}

type tool struct {
	info    fantasy.ToolInfo
	steps   *agent.Steps
	options fantasy.ProviderOptions
}

func newTool(offered agent.Tool, steps *agent.Steps) *tool {
	// Each run decodes the schema, because Fantasy changes it in place.
	var schema struct {
		Properties map[string]any `json:"properties"`
		Required   []string       `json:"required"`
	}
	_ = json.Unmarshal(offered.Schema, &schema) // with an odd schema, the tool checks its own arguments
	return &tool{info: fantasy.ToolInfo{Name: offered.Name, Description: offered.Description, Parameters: schema.Properties, Required: schema.Required}, steps: steps}
}

func (t *tool) Info() fantasy.ToolInfo                             { return t.info }
func (t *tool) ProviderOptions() fantasy.ProviderOptions           { return t.options }
func (t *tool) SetProviderOptions(options fantasy.ProviderOptions) { t.options = options }

func (t *tool) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	result, err := t.steps.Use(ctx, agent.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Input})
	if result.ErrorCode != "" {
		return fantasy.NewTextErrorResponse(result.Text()), err
	}
	return fantasy.NewTextResponse(result.Text()), err
}
