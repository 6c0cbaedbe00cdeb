package providers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// fake plays a scenario. Like a model it sees only the conversation, so the
// loop, the limits and the tools do their real work. It counts words as tokens.
type fake struct {
	scenario string
	delay    time.Duration
	calls    []agent.ToolCall
	// errorRate and seed decide which goals the unreliable scenario gets wrong.
	errorRate float64
	seed      string
}

var fakeScenarios = []string{"success", "delay", "failure", "malformed", "tool", "tool_sequence", "unreliable"}

func newFake(env map[string]string) (agent.Provider, *api.RunError) {
	f := &fake{scenario: strings.ToLower(cmp.Or(strings.TrimSpace(env["KONTEXT_FAKE_SCENARIO"]), "success"))}
	switch f.scenario {
	case "delay":
		var err error
		if f.delay, err = time.ParseDuration(env["KONTEXT_FAKE_DELAY"]); err != nil || f.delay < 0 {
			return nil, api.Errorf(api.CodeInvalidConfig, "KONTEXT_FAKE_DELAY must be a duration such as 2s")
		}
	case "unreliable":
		var err error
		if f.errorRate, err = strconv.ParseFloat(env["KONTEXT_FAKE_ERROR_RATE"], 64); err != nil || !(f.errorRate >= 0 && f.errorRate <= 1) {
			return nil, api.Errorf(api.CodeInvalidConfig, "KONTEXT_FAKE_ERROR_RATE must be a number from 0 to 1")
		}
		f.seed = strings.Join([]string{env["KONTEXT_FAKE_SEED"], env[api.EnvModel], env[api.EnvRepeat], ""}, "\x00")
	case "tool":
		f.calls = []agent.ToolCall{{
			ID: "fake-tool-call", Name: env["KONTEXT_FAKE_TOOL_NAME"],
			Arguments: cmp.Or(env["KONTEXT_FAKE_TOOL_ARGUMENTS"], "{}"),
		}}
	case "tool_sequence":
		steps, err := jsonx.Strict[[]struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		}]([]byte(env["KONTEXT_FAKE_TOOL_SEQUENCE"]))
		if err != nil || len(steps) == 0 {
			return nil, api.Errorf(api.CodeInvalidConfig, "KONTEXT_FAKE_TOOL_SEQUENCE must be a JSON list of {name, arguments}")
		}
		for i, step := range steps {
			f.calls = append(f.calls, agent.ToolCall{ID: fmt.Sprint("fake-tool-call-", i+1), Name: step.Name, Arguments: string(step.Arguments)})
		}
	}
	if !slices.Contains(fakeScenarios, f.scenario) {
		return nil, api.Errorf(api.CodeInvalidConfig, "KONTEXT_FAKE_SCENARIO is unknown%s", suggest.Hint(f.scenario, fakeScenarios))
	}
	if slices.ContainsFunc(f.calls, func(call agent.ToolCall) bool { return call.Name == "" }) {
		return nil, api.Errorf(api.CodeInvalidConfig, "scenario %s needs the name of each tool to call", f.scenario)
	}
	return f, nil
}

func (f *fake) Complete(ctx context.Context, request *agent.Request) (*agent.Response, error) {
	var goal string
	var results []agent.ToolResult
	input := words(request.System)
	for _, message := range request.Messages {
		if message.Role == agent.RoleUser {
			goal, results = message.Text, nil
		}
		results = append(results, message.Results...)
		input += words(message.Text)
		for _, result := range message.Results {
			input += words(result.Content)
		}
	}

	switch {
	case f.scenario == "failure":
		return nil, api.Errorf("fake_provider_failure", "the fake provider failed, as its scenario asks")
	case f.scenario == "malformed":
		return &agent.Response{}, nil
	case f.scenario == "delay" && !sleep(ctx, f.delay):
		return nil, ctx.Err()
	case f.scenario == "tool" && !slices.ContainsFunc(request.Tools, func(tool agent.Tool) bool { return tool.Name == f.calls[0].Name }):
		return nil, api.Errorf("fake_tool_unavailable", "the tool in KONTEXT_FAKE_TOOL_NAME is not among the run's tools")
	}

	response := &agent.Response{Message: agent.Message{Role: agent.RoleAssistant}, StopReason: agent.StopEndTurn}
	var output int64
	if len(results) < len(f.calls) {
		call := f.calls[len(results)]
		response.Message.Calls, response.StopReason = []agent.ToolCall{call}, agent.StopToolUse
		output = words(call.Name) + words(call.Arguments)
	} else {
		response.Message.Text = f.answer(goal, results)
		output = words(response.Message.Text)
	}
	response.Usage = api.Usage{InputTokens: &input, OutputTokens: &output, TotalTokens: new(input + output)}
	return response, nil
}

func (f *fake) answer(goal string, results []agent.ToolResult) string {
	if f.errorRate > 0 {
		if draw := sha256.Sum256([]byte(f.seed + goal)); float64(binary.BigEndian.Uint32(draw[:]))/(1<<32) < f.errorRate {
			return "Fake provider lost track of its goal."
		}
	}
	switch f.scenario {
	case "tool":
		return fmt.Sprintf("Fake provider received %s result: %s", results[0].Name, results[0].Content)
	case "tool_sequence":
		type step struct {
			Name      string `json:"name"`
			Content   string `json:"content"`
			IsError   bool   `json:"isError"`
			ErrorCode string `json:"errorCode,omitempty"`
			Truncated bool   `json:"truncated,omitempty"`
		}
		steps := make([]step, len(results))
		for i, result := range results {
			steps[i] = step{result.Name, result.Content, result.ErrorCode != "", result.ErrorCode, result.Truncated}
		}
		return "Fake provider completed tool sequence: " + string(jsonx.Must(steps))
	default:
		return "Fake provider completed goal: " + goal
	}
}

func words(text string) (count int64) {
	for range strings.FieldsSeq(text) {
		count++
	}
	return count
}
