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

// Steps is one run in progress, for Loop.Run or for a framework that has a loop
// of its own. It holds the run to its limits, emits its events and sums its usage.
// Its methods are called one at a time, and their errors end the run.
type Steps struct {
	loop        *Loop
	result      Result
	meter       meter
	outputBytes int
	// unused has the last turn's calls that have not been run.
	unused []ToolCall
	// natives has the Native of each reply with calls, which frameworks do not keep.
	natives []json.RawMessage
}

// Start begins a run.
func (l *Loop) Start() *Steps {
	r := &Steps{loop: l}
	if len(l.Tools) > 0 {
		names := make([]string, len(l.Tools))
		for i, tool := range l.Tools {
			names[i] = tool.Name
		}
		r.emit(api.Lifecycle{Phase: "tools_available", Count: len(names), Names: names})
	}
	return r
}

// End returns the run's result. An error that no step returned is not quoted.
func (r *Steps) End(ctx context.Context, answer string, err error) Result {
	r.passOver(len(r.unused))
	switch r.result.Usage = r.meter.sum; {
	case r.result.Err != nil:
	case err == nil:
		r.result.Answer = answer
	case ctx.Err() != nil:
		r.result.Err = cancelled()
	default:
		r.result.Err = api.Errorf(api.CodeAgentFailed, "the agent's framework failed")
	}
	return r.result
}

func (r *Steps) fail(failure *api.RunError) error {
	if failure == nil {
		return nil
	}
	r.result.Err = failure
	return failure
}

// Ask takes one turn.
func (r *Steps) Ask(ctx context.Context, conversation []Message) (Message, error) {
	r.passOver(len(r.unused))
	reply, failure := r.ask(ctx, r.withNatives(conversation))
	switch limits, calls := r.loop.Limits, len(reply.Calls); {
	case failure != nil, calls == 0:
	case exceeds(r.result.Turns+1, limits.Turns):
		failure = api.Errorf(api.CodeTurnLimit, "the model still calls tools after %s", textx.Count(r.result.Turns, "turn"))
	case exceeds(r.result.ToolCalls+calls, limits.ToolCalls):
		failure = api.Errorf(api.CodeToolCallLimit, "the model asked for more than %s", textx.Count(limits.ToolCalls, "tool call"))
	default:
		r.unused, r.natives = reply.Calls, append(r.natives, reply.Native)
	}
	return reply, r.fail(failure)
}

func (r *Steps) withNatives(conversation []Message) []Message {
	natives := r.natives
	if len(natives) > 0 {
		conversation = slices.Clone(conversation)
	}
	for i := range conversation {
		if len(conversation[i].Calls) > 0 && len(natives) > 0 {
			conversation[i].Native, natives = natives[0], natives[1:]
		}
	}
	return conversation
}

// passOver reports the first unused calls as failed.
func (r *Steps) passOver(count int) {
	for _, call := range r.unused[:count] {
		r.watch(call)(true)
	}
	r.unused = r.unused[count:]
}

func (r *Steps) watch(call ToolCall) (ended func(failed bool)) {
	if r.loop.Watch == nil {
		return func(bool) {}
	}
	return r.loop.Watch(call)
}

func (r *Steps) ask(ctx context.Context, conversation []Message) (Message, *api.RunError) {
	r.result.Turns++
	start := time.Now()
	response, err := r.loop.Provider.Complete(ctx, &Request{Settings: r.loop.Settings, Tools: r.loop.Tools, Messages: conversation})
	if err != nil {
		return Message{}, providerFailure(ctx, err)
	}
	if !response.Usage.Valid() {
		return Message{}, api.Errorf(api.CodeInvalidResponse, "the provider reported negative usage")
	}
	if r.result.RequestID = response.RequestID; response.StopReason == StopMaxTokens {
		r.result.Cut = response.Message.Text
	}
	r.meter.add(response.Usage)
	r.emit(api.Lifecycle{
		Phase: "provider_completed", Turn: r.result.Turns, StopReason: string(response.StopReason),
		DurationMillis: new(time.Since(start).Milliseconds()),
	})
	if response.Usage != (api.Usage{}) {
		r.emit(api.TurnUsage{Turn: r.result.Turns, Usage: response.Usage})
	}
	if exceeds(r.meter.tokens, r.loop.Limits.Tokens) {
		return Message{}, api.Errorf(api.CodeTokenLimit, "%d tokens were used of a budget of %d", r.meter.tokens, r.loop.Limits.Tokens)
	}
	return response.Message, response.Failure()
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

// Failure says why a response is neither a whole answer nor a usable tool call.
func (r *Response) Failure() *api.RunError {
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

// Use runs one tool call within the limits.
func (r *Steps) Use(ctx context.Context, call ToolCall) (ToolResult, error) {
	r.result.ToolCalls++
	if i := slices.IndexFunc(r.unused, func(c ToolCall) bool { return c.ID == call.ID && c.Name == call.Name }); i >= 0 {
		r.passOver(i)
		r.unused = r.unused[1:]
	}
	start, ended := time.Now(), r.watch(call)
	result := r.dispatch(ctx, call)
	ended(result.ErrorCode != "")
	r.result.ToolOutage = r.result.ToolOutage || result.ErrorCode == CodeToolUnavailable
	result.CallID, result.Name = call.ID, call.Name
	if exceeds(len(result.Content), r.loop.Limits.ToolResultBytes) {
		result.Content, result.Truncated = textx.Clip(result.Content, r.loop.Limits.ToolResultBytes), true
	}
	r.outputBytes += len(result.Content)
	r.emit(api.ToolUse{
		Name: call.Name, Count: r.result.ToolCalls, CallID: call.ID,
		IsError: result.ErrorCode != "", ErrorCode: result.ErrorCode, Truncated: result.Truncated,
		DurationMillis: time.Since(start).Milliseconds(), OutputBytes: len(result.Content),
		Arguments: r.reportedArguments(call),
	})
	switch {
	case ctx.Err() != nil:
		return result, r.fail(cancelled())
	case exceeds(r.outputBytes, r.loop.Limits.ToolOutputBytes):
		return result, r.fail(api.Errorf(api.CodeToolOutputLimit, "the tools returned more than %d bytes", r.loop.Limits.ToolOutputBytes))
	}
	return result, nil
}

func (r *Steps) reportedArguments(call ToolCall) json.RawMessage {
	keys := r.loop.ReportedArguments[call.Name]
	switch {
	case len(keys) == 0:
		return nil
	case !jsonx.Valid(call.Arguments):
		return json.RawMessage("{}")
	}
	return keys.Select(gjson.Parse(call.Arguments))
}

func (r *Steps) dispatch(ctx context.Context, call ToolCall) ToolResult {
	i := slices.IndexFunc(r.loop.Tools, func(tool Tool) bool { return tool.Name == call.Name })
	arguments := strings.TrimSpace(call.Arguments)
	if arguments == "" {
		arguments = "{}"
	}
	switch {
	case i < 0 && slices.Contains(r.loop.Withheld, call.Name):
		return ToolErrorf(CodeToolDenied, "tool %q is not allowed in this run", call.Name)
	case i < 0:
		return ToolErrorf(CodeUnknownTool, "there is no tool %q", call.Name)
	case arguments[0] != '{' || !json.Valid([]byte(arguments)):
		return ToolErrorf(CodeInvalidArguments, "the arguments must be a JSON object")
	}
	return r.loop.Tools[i].Call(ctx, json.RawMessage(arguments))
}

func (r *Steps) emit(data api.EventData) {
	if r.loop.Emit != nil {
		r.loop.Emit(data)
	}
}

func exceeds(amount, limit int) bool { return limit > 0 && amount > limit }

func cancelled() *api.RunError {
	return &api.RunError{Code: api.CodeCancelled, Message: "the run was cancelled", Retryable: true}
}
