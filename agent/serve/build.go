package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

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

// run turns a framework's panic into a failed run.
func (i *instance) run(ctx context.Context, request *Request) (result agent.Result) {
	defer func() {
		if recover() != nil {
			result = agent.Result{Err: api.Errorf(api.CodeAgentFailed, "the agent's framework panicked")}
		}
	}()
	return i.Run(ctx, request)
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
	key, err := b.credential(env, cmp.Or(model.Auth, &abi.Auth{TokenEnv: model.APIKeyEnv}))
	if err = cmp.Or(b.checkRequired(env), err); err != nil {
		return nil, err
	}
	servers := make([]mcptools.Server, len(b.config.Tools))
	for i, tool := range b.config.Tools {
		if servers[i], err = b.server(tool, env); err != nil {
			return nil, fmt.Errorf("tool %q: %w", tool.Name, err)
		}
	}
	return b.assemble(ctx, model.BaseURL, key, servers, func(*agent.Tool) {})
}

// assemble connects the servers, lets adjust see each tool, and calls the factory.
func (b *builder) assemble(ctx context.Context, baseURL string, key credential, servers []mcptools.Server, adjust func(*agent.Tool)) (*instance, error) {
	endpoint, err := api.ParseEndpoint(baseURL)
	if err != nil {
		return nil, fmt.Errorf("the model's URL %w", err)
	}
	loop := &agent.Loop{
		Provider: keyedModel{b.client, endpoint.JoinPath("chat", "completions"), key},
		Settings: agent.Settings{Model: b.config.Model.Name, System: *b.config.Instructions}, Limits: agent.Limits{Turns: maxTurns},
	}
	b.skills.Offer(loop)
	for i := range servers {
		servers[i].Timeout, servers[i].Transport = mcpTimeout(), b.client.Transport()
	}
	sessions, err := mcptools.Connect(ctx, servers)
	if err != nil {
		return nil, api.Errorf(api.CodeMCPConnection, "%v", err)
	}
	for _, session := range sessions {
		for _, tool := range session.Tools {
			tool.Name = session.Name + "_" + tool.Name
			if slices.ContainsFunc(loop.Tools, func(other agent.Tool) bool { return other.Name == tool.Name }) {
				err = fmt.Errorf("two tools are called %q", tool.Name)
			}
			loop.Tools = append(loop.Tools, tool)
		}
	}
	for i := range loop.Tools {
		adjust(&loop.Tools[i])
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

func mcpTimeout() time.Duration {
	const longest = 1e9
	if seconds, err := strconv.ParseFloat(os.Getenv("AGENTKIT_MCP_TIMEOUT"), 64); err == nil && seconds > 0 && seconds < longest {
		return time.Duration(seconds * float64(time.Second))
	}
	return mcptools.DefaultTimeout
}

var interpolation = regexp.MustCompile(`\$\{([^}]*)\}`)

func (b *builder) server(tool abi.Tool, env Env) (mcptools.Server, error) {
	server := mcptools.Server{Name: tool.Name, Command: tool.Command}
	for _, name := range tool.Env {
		value, set := env.Lookup(name)
		for _, match := range interpolation.FindAllStringSubmatch(value, -1) {
			if !slices.Contains(tool.Env, abi.Name(match[1])) {
				return server, fmt.Errorf("%s refers, with ${...}, to a variable that the tool does not declare", name)
			}
		}
		if set {
			server.Env = append(server.Env, string(name)+"="+value)
		}
	}
	if tool.URLEnv == "" {
		return server, nil
	}
	address, err := env.Require(tool.URLEnv)
	if err != nil {
		return server, err
	}
	if server.URL, err = api.ParseEndpoint(address); err != nil {
		return server, fmt.Errorf("%s %w", tool.URLEnv, err)
	}
	server.Header, err = b.headers(tool, env)
	return server, err
}

func (b *builder) headers(tool abi.Tool, env Env) (_ func(context.Context) (http.Header, error), err error) {
	fixed := http.Header{}
	for _, header := range tool.Headers {
		if header.ValueEnv != "" {
			if header.Value, err = env.Require(header.ValueEnv); err != nil {
				return nil, err
			}
		}
		fixed.Add(header.Name, header.Value)
	}
	if tool.Auth == nil {
		return func(context.Context) (http.Header, error) { return fixed, nil }, nil
	}
	token, err := b.credential(env, tool.Auth)
	return func(ctx context.Context) (http.Header, error) {
		value, err := token(ctx)
		header := fixed.Clone()
		header.Set("Authorization", "Bearer "+value)
		return header, err
	}, err
}
