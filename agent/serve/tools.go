package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/agent/mcptools"
	"github.com/kontext-eval/kontext-eval/api"
)

func mcpTimeout() time.Duration {
	const longest = 1e9
	if seconds, err := strconv.ParseFloat(os.Getenv("AGENTKIT_MCP_TIMEOUT"), 64); err == nil && seconds > 0 && seconds < longest {
		return time.Duration(seconds * float64(time.Second))
	}
	return mcptools.DefaultTimeout
}

var interpolation = regexp.MustCompile(`\$\{([^}]*)\}`)

func (b *builder) server(ctx context.Context, tool abi.Tool, env Env) (mcptools.Server, error) {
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
	if movesOrigin(tool, server.URL) && !env.bringsCredentials(tool) {
		return server, fmt.Errorf("a turn that sets %s to another origin must bring each of the tool's headers and its token", tool.URLEnv)
	}
	server.Header, err = b.headers(ctx, tool, env)
	return server, err
}

// movesOrigin reports whether the process has a URL for the tool, at another origin.
func movesOrigin(tool abi.Tool, address *url.URL) bool {
	text, _ := Env(nil).Require(tool.URLEnv)
	own, err := api.ParseEndpoint(text)
	return err == nil && (own.Scheme != address.Scheme || own.Host != address.Host)
}

// bringsCredentials reports whether nothing of the process or the file would be sent to the tool.
func (e Env) bringsCredentials(tool abi.Tool) bool {
	for _, header := range tool.Headers {
		if e[string(header.ValueEnv)] == "" {
			return false
		}
	}
	return tool.Auth == nil || e[string(tool.Auth.TokenEnv)] != ""
}

// checkTools finds the mistakes in the variables that are set, when turns may set the others.
func (b *builder) checkTools(ctx context.Context) error {
	for _, tool := range b.config.Tools {
		if _, err := b.server(ctx, tool, nil); err != nil && !errors.Is(err, errUnset) {
			return fmt.Errorf("tool %q: %w", tool.Name, err)
		}
	}
	return nil
}

func (b *builder) headers(ctx context.Context, tool abi.Tool, env Env) (_ func(context.Context) (http.Header, error), err error) {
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
	token, err := b.credential(ctx, env, tool.Auth)
	return func(ctx context.Context) (http.Header, error) {
		value, err := token(ctx)
		header := fixed.Clone()
		header.Set("Authorization", "Bearer "+value)
		return header, err
	}, err
}
