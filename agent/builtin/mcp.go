package builtin

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/mcptools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// MCPConfig returns the run's MCP servers, if it has any.
func (h *Host) MCPConfig() (config api.MCPConfig, failure *api.RunError) {
	text, path := h.Env[api.EnvMCPConfig], h.Env[api.EnvMCPConfigFile]
	switch {
	case text == "" && path == "":
		return config, nil
	case text != "" && path != "":
		return config, api.Errorf(api.CodeInvalidConfig, "set only one of %s and %s", api.EnvMCPConfig, api.EnvMCPConfigFile)
	case path != "":
		data, err := h.ReadFile(path)
		if err != nil {
			return config, api.Errorf(api.CodeInvalidConfig, "%s: %v", api.EnvMCPConfigFile, err)
		}
		text = string(data)
	}
	config, err := api.ParseMCPConfig(text)
	if err != nil {
		return config, api.Errorf(api.CodeInvalidConfig, "%v", err)
	}
	return config, nil
}

// mcpServers resolves the variables that the configuration names.
func (h *Host) mcpServers(config api.MCPConfig) (servers []mcptools.Server, failure *api.RunError) {
	for _, spec := range config.Servers {
		resolve := func(written map[string]string, sources api.Sources, set func(name, value string)) {
			for name, value := range written {
				set(name, value)
			}
			for name, source := range sources {
				value, found := h.Env[source]
				if set(name, value); !found {
					failure = api.Errorf(api.CodeInvalidConfig, "MCP server %q reads %s, which the run does not have; add it to env or passEnv", spec.Name, source)
				}
			}
		}
		server := mcptools.Server{Name: spec.Name}
		server.Timeout, _ = time.ParseDuration(spec.Timeout)
		if spec.Transport == api.MCPStdio {
			server.Command, server.Dir = append([]string{spec.Command}, spec.Args...), h.Workdir
			server.Env = append(process.Inherit("PATH", "HOME", "LANG", "LC_ALL"), "TMPDIR="+h.Home)
			resolve(spec.Env, spec.EnvFrom, func(name, value string) { server.Env = append(server.Env, name+"="+value) })
		} else {
			header := http.Header{}
			resolve(spec.Headers, spec.HeadersFromEnv, func(name, value string) { header.Set(name, strings.TrimSpace(value)) })
			server.URL, _ = api.ParseEndpoint(spec.Endpoint)
			server.Header, server.Transport = func(context.Context) (http.Header, error) { return header, nil }, h.Client.Transport()
		}
		servers = append(servers, server)
	}
	return servers, failure
}

// connect adds the listed tools of the run's MCP servers to the loop.
func (h *Host) connect(ctx context.Context, loop *agent.Loop, config api.MCPConfig) (mcptools.Sessions, *api.RunError) {
	servers, failure := h.mcpServers(config)
	if failure != nil || len(servers) == 0 {
		return nil, failure
	}
	sessions, err := mcptools.Connect(ctx, servers)
	if ctx.Err() != nil {
		return sessions, api.Errorf(api.CodeCancelled, "the run was cancelled")
	} else if err != nil {
		if h.Log != nil {
			_, _ = io.WriteString(h.Log, mcptools.Printed(err)) // a run goes on without its log
		}
		return nil, api.Errorf(api.CodeMCPConnection, "%v", err)
	}
	// A tool goes by its own name, and by SERVER_NAME in case that is taken or no provider takes it.
	offered, names := map[string][]agent.Tool{}, slices.Clone(toolNames)
	for _, session := range sessions {
		for _, tool := range session.Tools {
			names = append(names, tool.Name)
			for _, name := range []string{tool.Name, agent.PortableName(session.Name + "_" + tool.Name)} {
				tool.Name = name
				offered[name] = append(offered[name], tool)
			}
		}
	}
	loop.Withheld = names
	for _, name := range h.listedTools() {
		switch found := offered[name]; {
		case len(found) > 1, len(found) == 1 && slices.Contains(toolNames, name):
			return sessions, api.Errorf(api.CodeInvalidConfig, "more than one tool is called %q; list it as SERVER_%[1]s", name)
		case len(found) == 1:
			loop.Tools = append(loop.Tools, found[0])
		case !slices.Contains(toolNames, name):
			return sessions, api.Errorf(api.CodeInvalidConfig, "no MCP server has a tool %q%s", name, suggest.Hint(name, names))
		}
	}
	return sessions, nil
}
