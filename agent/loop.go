package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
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
}

// Result is how far a run came. It is complete also when Err is set.
type Result struct {
	Answer           string
	Err              *api.RunError
	Turns, ToolCalls int
	// Usage holds the metrics that every completed turn measured.
	Usage     api.Usage
	RequestID string
}

// run is the state of one call to Loop.Run.
type run struct {
	*Loop
	Result
	request     Request
	meter       meter
	outputBytes int
}

// Run continues a conversation that ends with the user's message.
func (l *Loop) Run(ctx context.Context, conversation []Message) Result {
	r := run{Loop: l, request: Request{Settings: l.Settings, Tools: l.Tools, Messages: slices.Clip(conversation)}}
	if len(l.Tools) > 0 {
		names := make([]string, len(l.Tools))
		for i, tool := range l.Tools {
			names[i] = tool.Name
		}
		r.emit(api.Lifecycle{Phase: "tools_available", Count: len(names), Names: names})
	}
	r.Err = r.converse(ctx)
	r.Usage = r.meter.sum
	return r.Result
}

func (r *run) converse(ctx context.Context) *api.RunError {
	for {
		reply, err := r.ask(ctx)
		if err != nil {
			return err
		}
		switch {
		case len(reply.Calls) == 0:
			r.Answer = reply.Text
			return nil
		case exceeds(r.Turns+1, r.Limits.Turns):
			return api.Errorf(api.CodeTurnLimit, "the model still calls tools after %s", textx.Count(r.Turns, "turn"))
		case exceeds(r.ToolCalls+len(reply.Calls), r.Limits.ToolCalls):
			return api.Errorf(api.CodeToolCallLimit, "the model asked for more than %s", textx.Count(r.Limits.ToolCalls, "tool call"))
		}
		results := make([]ToolResult, len(reply.Calls))
		for i, call := range reply.Calls {
			if results[i], err = r.use(ctx, call); err != nil {
				return err
			}
		}
		r.request.Messages = append(r.request.Messages, reply, Message{Role: RoleTool, Results: results})
	}
}

// ask takes one turn.
func (r *run) ask(ctx context.Context) (Message, *api.RunError) {
	r.Turns++
	start := time.Now()
	response, err := r.Provider.Complete(ctx, &r.request)
	if err != nil {
		return Message{}, providerFailure(ctx, err)
	}
	if !response.Usage.Valid() {
		return Message{}, api.Errorf(api.CodeInvalidResponse, "the provider reported negative usage")
	}
	r.RequestID = response.RequestID
	r.meter.add(response.Usage)
	r.emit(api.Lifecycle{
		Phase: "provider_completed", Turn: r.Turns, StopReason: string(response.StopReason),
		DurationMillis: new(time.Since(start).Milliseconds()),
	})
	if response.Usage != (api.Usage{}) {
		r.emit(api.TurnUsage{Turn: r.Turns, Usage: response.Usage})
	}
	if exceeds(r.meter.tokens, r.Limits.Tokens) {
		return Message{}, api.Errorf(api.CodeTokenLimit, "%d tokens were used of a budget of %d", r.meter.tokens, r.Limits.Tokens)
	}
	return response.Message, response.failure()
}

func providerFailure(ctx context.Context, err error) *api.RunError {
	if ctx.Err() != nil {
		return cancelled()
	}
	if failure, ok := errors.AsType[*api.RunError](err); ok {
		return failure
	}
	return api.Errorf(api.CodeInvalidResponse, "the provider's reply could not be read")
}

// failure says why a response is neither a whole answer nor a usable tool call.
func (r *Response) failure() *api.RunError {
	calls := r.Message.Calls
	switch r.StopReason {
	case StopMaxTokens:
		return api.Errorf(api.CodeMaxTokens, "the answer was cut at the output limit; raise settings.maxOutputTokens")
	case StopContentFilter:
		return api.Errorf(api.CodeContentFiltered, "the provider's content filter ended the answer")
	case StopRefusal:
		return api.Errorf(api.CodeRefusal, "the model refused to answer")
	case StopContextWindow:
		return api.Errorf(api.CodeContextWindow, "the conversation does not fit the model's context window")
	case StopEndTurn, StopToolUse:
		if r.StopReason == StopToolUse && len(calls) == 0 ||
			slices.ContainsFunc(calls, func(call ToolCall) bool { return textx.Blank(call.Name) }) {
			return api.Errorf(api.CodeInvalidResponse, "the provider asked for a tool and named none")
		}
		return nil
	default:
		return api.Errorf(api.CodeInvalidResponse, "the provider's reply has no known stop reason")
	}
}

// use runs one tool call within the limits.
func (r *run) use(ctx context.Context, call ToolCall) (ToolResult, *api.RunError) {
	r.ToolCalls++
	start := time.Now()
	result := r.dispatch(ctx, call)
	result.CallID, result.Name = call.ID, call.Name
	if exceeds(len(result.Content), r.Limits.ToolResultBytes) {
		result.Content, result.Truncated = textx.Clip(result.Content, r.Limits.ToolResultBytes), true
	}
	r.outputBytes += len(result.Content)
	r.emit(api.ToolUse{
		Name: call.Name, Count: r.ToolCalls, CallID: call.ID,
		IsError: result.ErrorCode != "", ErrorCode: result.ErrorCode, Truncated: result.Truncated,
		DurationMillis: time.Since(start).Milliseconds(), OutputBytes: len(result.Content),
		Arguments: r.reportedArguments(call),
	})
	switch {
	case ctx.Err() != nil:
		return result, cancelled()
	case exceeds(r.outputBytes, r.Limits.ToolOutputBytes):
		return result, api.Errorf(api.CodeToolOutputLimit, "the tools returned more than %d bytes", r.Limits.ToolOutputBytes)
	}
	return result, nil
}

func (r *run) reportedArguments(call ToolCall) json.RawMessage {
	keys := r.ReportedArguments[call.Name]
	switch {
	case len(keys) == 0:
		return nil
	case !jsonx.Valid(call.Arguments):
		return json.RawMessage("{}")
	}
	return keys.Select(gjson.Parse(call.Arguments))
}

func (r *run) dispatch(ctx context.Context, call ToolCall) ToolResult {
	i := slices.IndexFunc(r.Tools, func(tool Tool) bool { return tool.Name == call.Name })
	arguments := strings.TrimSpace(call.Arguments)
	if arguments == "" {
		arguments = "{}"
	}
	switch {
	case i < 0 && slices.Contains(r.Withheld, call.Name):
		return ToolErrorf(CodeToolDenied, "tool %q is not allowed in this run", call.Name)
	case i < 0:
		return ToolErrorf(CodeUnknownTool, "there is no tool %q", call.Name)
	case arguments[0] != '{' || !json.Valid([]byte(arguments)):
		return ToolErrorf(CodeInvalidArguments, "the arguments must be a JSON object")
	}
	return r.Tools[i].Call(ctx, json.RawMessage(arguments))
}

func (r *run) emit(data api.EventData) {
	if r.Emit != nil {
		r.Emit(data)
	}
}

func exceeds(amount, limit int) bool { return limit > 0 && amount > limit }

func cancelled() *api.RunError {
	return &api.RunError{Code: api.CodeCancelled, Message: "the run was cancelled", Retryable: true}
}
