package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// The variables that give the built-in runtime its MCP servers: an MCPConfig as
// JSON, or the path of a file that holds one.
const (
	EnvMCPConfig     = "KONTEXT_MCP_CONFIG"
	EnvMCPConfigFile = "KONTEXT_MCP_CONFIG_FILE"
)

// The transports of an MCP server.
const (
	MCPStdio = "stdio"
	MCPHTTP  = "http"
)

// MCPConfig lists MCP servers.
type MCPConfig struct {
	Servers []MCPServer `json:"servers"`
}

// MCPServer is a server whose tools a run may list.
type MCPServer struct {
	// Name tells the server from others.
	Name string `json:"name" required:"true"`
	// Transport is stdio for a command, or http for a streamable HTTP endpoint.
	Transport string `json:"transport" required:"true" enum:"stdio,http"`
	// Command is the program to start.
	Command string `json:"command,omitempty"`
	// Args follow the command.
	Args []string `json:"args,omitempty"`
	// Env sets variables of the program.
	Env map[string]string `json:"env,omitempty"`
	// EnvFrom sets variables of the program from the run's variables that it names.
	EnvFrom Sources `json:"envFrom,omitempty"`
	// Endpoint is the server's URL.
	Endpoint string `json:"endpoint,omitempty"`
	// Headers are sent with each request.
	Headers map[string]string `json:"headers,omitempty"`
	// HeadersFromEnv sets headers from the run's variables that it names.
	HeadersFromEnv Sources `json:"headersFromEnv,omitempty"`
	// Timeout bounds connecting, and each call. The default is 2m.
	Timeout string `json:"timeout,omitempty"`
}

// Sources maps a name to the variable that holds its value.
type Sources map[string]string

// UnmarshalJSON also takes a list of variables that keep their names.
func (s *Sources) UnmarshalJSON(data []byte) error {
	var names []string
	if json.Unmarshal(data, &names) != nil {
		return json.Unmarshal(data, (*map[string]string)(s))
	}
	*s = Sources{}
	for _, name := range names {
		(*s)[name] = name
	}
	return nil
}

// ParseMCPConfig reads and checks a configuration. Its errors quote no value.
func ParseMCPConfig(text string) (MCPConfig, error) {
	config, err := jsonx.Strict[MCPConfig]([]byte(strings.TrimPrefix(text, "\ufeff")))
	if err != nil {
		return config, fmt.Errorf(`the MCP configuration must be {"servers": [...]}: %w`, err)
	}
	if faults := config.Validate(); len(faults) > 0 {
		return config, errors.New(faults[0].Message)
	}
	return config, nil
}

// Validate returns the mistakes, each under the index of its server.
func (c MCPConfig) Validate() (faults Faults) {
	for i, s := range c.Servers {
		fault := func(field, message string) {
			faults.Addf(fmt.Sprint(i, ".", field), "MCP server %q %s", s.Name, message)
		}
		if textx.Blank(s.Name) || slices.ContainsFunc(c.Servers[:i], func(other MCPServer) bool { return other.Name == s.Name }) {
			fault("name", "needs a name of its own")
		}
		if limit, _ := time.ParseDuration(s.Timeout); s.Timeout != "" && limit <= 0 {
			fault("timeout", "needs a timeout such as 30s")
		}
		switch _, err := ParseEndpoint(s.Endpoint); {
		case s.Transport == MCPStdio && (textx.Blank(s.Command) || s.Endpoint != "" || len(s.Headers)+len(s.HeadersFromEnv) > 0):
			fault("transport", "is stdio, so it needs a command and takes no endpoint or headers")
		case s.Transport == MCPHTTP && (s.Command != "" || len(s.Args)+len(s.Env)+len(s.EnvFrom) > 0):
			fault("transport", "is http, so it takes no command, args or variables")
		case s.Transport == MCPHTTP && err != nil:
			fault("endpoint", "has an endpoint that "+err.Error())
		case s.Transport != MCPStdio && s.Transport != MCPHTTP:
			fault("transport", "needs stdio or http as its transport")
		}
	}
	return faults
}

// Variables returns the names of the run's variables that the servers get.
func (c MCPConfig) Variables() (names []string) {
	for _, server := range c.Servers {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Values(server.EnvFrom)), maps.Values(server.HeadersFromEnv))
	}
	slices.Sort(names)
	return names
}

// Secrets returns the values in the configuration itself that look like keys.
func (c MCPConfig) Secrets() (values []string) {
	for _, server := range c.Servers {
		values = append(values, secrets.InURL(server.Endpoint)...)
		for _, written := range []map[string]string{server.Env, server.Headers} {
			for _, name := range slices.Sorted(maps.Keys(written)) {
				if secrets.LooksLikeKey(strings.ReplaceAll(name, "-", "_"), written[name]) {
					values = append(values, secrets.Token(written[name]))
				}
			}
		}
	}
	return values
}
