package serve

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/agent/mcptools"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/skills"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

// maxTurns ends a model that never stops calling tools.
const maxTurns = 50

// builder makes runtimes of one agent.
type builder struct {
	config  *abi.Config
	factory Factory
	client  *providers.Client
	skills  skills.Set
	tokens  workloadTokens
}

// newBuilder checks what no variable can change.
func newBuilder(config *abi.Config, factory Factory) (*builder, error) {
	b := &builder{config: config, factory: factory, client: providers.NewClient()}
	for _, provider := range config.Context.Providers {
		if err := b.skills.Add(config.Locate(provider.Path)); err != nil {
			return nil, fmt.Errorf("skills: %w", err)
		}
	}
	for _, tool := range config.Tools {
		if len(tool.Command) > 0 {
			if _, err := process.Find(tool.Command[0], "", process.Inherit("PATH")); err != nil {
				return nil, fmt.Errorf("tool %q: %w", tool.Name, err)
			}
		}
	}
	return b, nil
}

// instance is a runtime with its tool sessions, which stay open until it is closed.
type instance struct {
	Runtime
	mcptools.Sessions
}

// run fails a run whose framework panics, or whose answer was given without its tools.
func (i *instance) run(ctx context.Context, request *Request) (result agent.Result) {
	defer func() {
		if recover() != nil {
			result = agent.Result{Err: api.Errorf(api.CodeAgentFailed, "the agent's framework panicked")}
		}
	}()
	gone := api.Errorf(api.CodeMCPConnection, "the server of a tool cannot be reached")
	if !i.Alive(ctx) {
		return agent.Result{Err: gone}
	}
	if result = i.Run(ctx, request); result.ToolOutage {
		result.Answer, result.Err = "", gone
	}
	return result
}

func (b *builder) checkRequired(env Env) error {
	for _, variable := range b.config.Env {
		if _, err := env.Require(variable.Name); variable.Required && err != nil {
			return err
		}
	}
	return nil
}

// build makes the runtime that the file describes.
func (b *builder) build(ctx context.Context, env Env) (*instance, error) {
	model := b.config.Model
	key, err := b.credential(ctx, env, cmp.Or(model.Auth, &abi.Auth{TokenEnv: model.APIKeyEnv}))
	if err = cmp.Or(b.checkRequired(env), err); err != nil {
		return nil, err
	}
	servers := make([]mcptools.Server, len(b.config.Tools))
	for i, tool := range b.config.Tools {
		if servers[i], err = b.server(ctx, tool, env); err != nil {
			return nil, fmt.Errorf("tool %q: %w", tool.Name, err)
		}
	}
	return b.assemble(ctx, model.BaseURL, key, servers, nil)
}

// assemble connects the servers and calls the factory.
func (b *builder) assemble(ctx context.Context, baseURL string, key credential, servers []mcptools.Server, watch func(agent.ToolCall) func(bool)) (*instance, error) {
	endpoint, err := api.ParseEndpoint(baseURL)
	if err != nil {
		return nil, fmt.Errorf("the model's URL %w", err)
	}
	loop := &agent.Loop{
		Provider: keyedModel{b.client, endpoint.JoinPath("chat", "completions"), key},
		Settings: agent.Settings{Model: b.config.Model.Name, System: *b.config.Instructions}, Limits: agent.Limits{Turns: maxTurns},
		Watch: watch,
	}
	b.skills.Offer(loop)
	for i := range servers {
		servers[i].Timeout, servers[i].Transport = mcpTimeout(), b.client.Transport()
	}
	sessions, err := mcptools.Connect(ctx, servers)
	if err != nil {
		fmt.Fprint(os.Stderr, mcptools.Printed(err))
		return nil, api.Errorf(api.CodeMCPConnection, "%v", err)
	}
	for _, session := range sessions {
		for _, tool := range session.Tools {
			tool.Name = agent.PortableName(session.Name + "_" + tool.Name)
			if slices.ContainsFunc(loop.Tools, func(other agent.Tool) bool { return other.Name == tool.Name }) {
				err = fmt.Errorf("two tools are called %q", tool.Name)
			}
			loop.Tools = append(loop.Tools, tool)
		}
	}
	built := &instance{Sessions: sessions}
	if err == nil {
		built.Runtime, err = b.factory(ctx, Spec{b.config, loop})
	}
	if err != nil {
		sessions.Close()
		return nil, err
	}
	return built, nil
}
