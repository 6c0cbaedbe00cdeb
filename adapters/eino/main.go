// Command eino serves an agent that runs as Eino's ReAct graph.
package main

import (
	"context"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/serve"
)

func main() { serve.Main(build) }

// runtime has one compiled graph. Its nodes find their run's steps in the context.
type runtime struct {
	loop  *agent.Loop
	graph *react.Agent
}

type stepsKey struct{}

func stepsOf(ctx context.Context) *agent.Steps { return ctx.Value(stepsKey{}).(*agent.Steps) }

func build(ctx context.Context, spec serve.Spec) (serve.Runtime, error) {
	tools := compose.ToolsNodeConfig{ExecuteSequentially: true, UnknownToolsHandler: use}
	for _, offered := range spec.Loop.Tools {
		tools.Tools = append(tools.Tools, graphTool{offered})
	}
	// A turn takes two nodes, and the loop's own limit is to end a run first.
	graph, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: chatModel{}, ToolsConfig: tools, MaxStep: 2*spec.Loop.Limits.Turns + 1})
	return runtime{spec.Loop, graph}, err
}

func (r runtime) Run(ctx context.Context, request *serve.Request) agent.Result {
	steps := r.loop.Start()
	input := make([]*schema.Message, len(request.Conversation))
	for i, message := range request.Conversation {
		input[i] = toEino(message)
	}
	reply, err := r.graph.Generate(context.WithValue(ctx, stepsKey{}, steps), input)
	if err != nil {
		return steps.End(ctx, "", err)
	}
	return steps.End(ctx, reply.Content, nil)
}

// chatModel is the graph's model node. The steps add the instructions and the tools' schemas.
type chatModel struct{}

func (m chatModel) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

func (chatModel) Generate(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	conversation := make([]agent.Message, len(input))
	for i, message := range input {
		conversation[i] = fromEino(message)
	}
	reply, err := stepsOf(ctx).Ask(ctx, conversation)
	return toEino(reply), err
}

func (m chatModel) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	reply, err := m.Generate(ctx, input)
	return schema.StreamReaderFromArray([]*schema.Message{reply}), err
}

func toEino(message agent.Message) *schema.Message {
	converted := &schema.Message{Role: schema.RoleType(message.Role), Content: message.Text}
	for _, call := range message.Calls {
		converted.ToolCalls = append(converted.ToolCalls, schema.ToolCall{ID: call.ID, Function: schema.FunctionCall{Name: call.Name, Arguments: call.Arguments}})
	}
	return converted
}

func fromEino(message *schema.Message) agent.Message {
	if message.Role == schema.Tool {
		return agent.Message{Role: agent.RoleTool, Results: []agent.ToolResult{{CallID: message.ToolCallID, Name: message.ToolName, Content: message.Content}}}
	}
	converted := agent.Message{Role: agent.Role(message.Role), Text: message.Content}
	for _, call := range message.ToolCalls {
		converted.Calls = append(converted.Calls, agent.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return converted
}

type graphTool struct{ agent.Tool }

func (t graphTool) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: t.Name, Desc: t.Description}, nil
}

func (t graphTool) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	return use(ctx, t.Name, arguments)
}

func use(ctx context.Context, name, arguments string) (string, error) {
	result, err := stepsOf(ctx).Use(ctx, agent.ToolCall{ID: compose.GetToolCallID(ctx), Name: name, Arguments: arguments})
	return result.Text(), err
}
