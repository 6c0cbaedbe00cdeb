package agent

import (
	"context"
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
)

// Limits bound one run. Zero means no limit.
type Limits struct {
	Turns, ToolCalls int
	// ToolResultBytes cuts each result; ToolOutputBytes bounds all together.
	ToolResultBytes, ToolOutputBytes int
	// Tokens bounds the measured tokens of all turns together.
	Tokens int
}

// Loop asks a model and runs the tools that it calls until it answers. It keeps
// no state between runs and sets no deadline of its own.
type Loop struct {
	Provider Provider
	Settings Settings
	Tools    []Tool
	// Withheld names tools that exist but are not allowed in this run.
	Withheld []string
	Limits   Limits
	// ReportedArguments lists, under each tool, the arguments that its events carry.
	ReportedArguments api.Keys
	// Emit, if set, gets each event as it happens.
	Emit func(api.EventData)
	// Watch, if set, learns of each call of the model's as it starts, even of one
	// that a framework turns down, and then of how it ended.
	Watch func(ToolCall) (ended func(failed bool))
}

// Result is how far a run came. It is complete also when Err is set.
type Result struct {
	Answer string
	// Cut is the text of an answer that ended at the output limit, which is a failure.
	Cut              string
	Err              *api.RunError
	Turns, ToolCalls int
	// ToolOutage is set if a call ended with CodeToolUnavailable.
	ToolOutage bool
	// Usage holds the metrics that every completed turn measured.
	Usage     api.Usage
	RequestID string
}

// Run continues a conversation that ends with the user's message.
func (l *Loop) Run(ctx context.Context, conversation []Message) Result {
	steps, conversation := l.Start(), slices.Clip(conversation)
	for {
		reply, err := steps.Ask(ctx, conversation)
		if err != nil || len(reply.Calls) == 0 {
			return steps.End(ctx, reply.Text, err)
		}
		results := make([]ToolResult, len(reply.Calls))
		for i, call := range reply.Calls {
			if results[i], err = steps.Use(ctx, call); err != nil {
				return steps.End(ctx, "", err)
			}
		}
		conversation = append(conversation, reply, Message{Role: RoleTool, Results: results})
	}
}
