// Package builtin is the runtime that suites get by default: the agent loop,
// configured by the runtime contract's variables and ending in an envelope.
package builtin

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/mcptools"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
)

// Host is all that a run gets from its surroundings.
type Host struct {
	Env    map[string]string
	Client *providers.Client
	// Knowledge is nil for a run without a knowledge folder.
	Knowledge tools.Knowledge
	Cluster   tools.Cluster
	// Home is where the shell tool's commands start.
	Home string
	// Workdir is where MCP servers start.
	Workdir string
	// ReadFile reads the file that holds the MCP configuration.
	ReadFile func(path string) ([]byte, error)
	// Log gets one line for each event. With nil, none is encoded.
	Log io.Writer
}

// Run does one run and returns how it ended. A failure's message is this
// program's own text, and quotes neither the model nor a variable's value.
func Run(ctx context.Context, host Host) api.Termination {
	started := time.Now()
	provider, model := api.NormalizeProvider(host.Env[api.EnvProvider]), host.Env[api.EnvModel]
	host.emit(api.Lifecycle{
		Phase: "started", RunName: host.Env[api.EnvRunName], AgentName: host.Env[api.EnvAgentName],
		Provider: provider, Model: model,
	})

	result, sessions := host.converse(ctx)
	defer sessions.Close()
	completed := time.Now()
	envelope := &api.Envelope{
		APIVersion: api.EnvelopeVersion,
		Timing: &api.Timing{
			StartedAt: started.UTC(), CompletedAt: started.UTC().Add(completed.Sub(started)),
			DurationMillis: new(completed.Sub(started).Milliseconds()),
		},
		Execution: &api.Execution{
			Provider: provider, Model: model, RequestID: result.RequestID,
			Turns: &result.Turns, ToolCalls: &result.ToolCalls,
		},
	}
	if result.Usage != (api.Usage{}) {
		envelope.Usage = &result.Usage
	}
	if result.ToolOutage {
		envelope.Extensions = map[string]json.RawMessage{api.ExtensionToolOutage: json.RawMessage("true")}
	}
	if result.Err == nil {
		envelope.Outcome, envelope.Output = api.OutcomeSucceeded, api.TextOutput(result.Answer)
		host.emit(envelope.Output)
		return api.Termination{Envelope: envelope}
	}
	envelope.Outcome, envelope.Error = api.OutcomeFailed, result.Err
	host.emit(result.Err)
	if result.Err.Code == api.CodeInvalidConfig {
		return api.Termination{ExitCode: 2, Envelope: envelope}
	}
	return api.Termination{ExitCode: 1, Envelope: envelope}
}

func (h *Host) converse(ctx context.Context) (result agent.Result, sessions mcptools.Sessions) {
	var config api.MCPConfig
	loop, err := h.loop()
	if err == nil {
		config, err = h.MCPConfig()
	}
	if err == nil {
		sessions, err = h.connect(ctx, loop, config)
	}
	if err != nil {
		return agent.Result{Err: err}, sessions
	}
	return loop.Run(ctx, []agent.Message{{Role: agent.RoleUser, Text: h.Env[api.EnvGoal]}}), sessions
}

func (h *Host) emit(data api.EventData) {
	if h.Log != nil {
		_, _ = h.Log.Write(api.EventLine(data)) // a run goes on without its log
	}
}
