// Package acp evaluates a program that speaks the Agent Client Protocol. Each
// trial gets a process and a session of its own.
package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/revision"
	"github.com/kontext-eval/kontext-eval/internal/scratch"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

// Config says how to start the agent.
type Config struct {
	Command []string
	Workdir string
	// Env sets variables, and PassEnv names those of this process that the agent gets too.
	Env     map[string]string
	PassEnv []string
	Servers []Server
	// AllowPermissions grants each request for permission once. The default is to deny it.
	AllowPermissions bool
}

// Server is an MCP server over HTTP that each session is given. TokenEnv names
// the variable that holds its bearer token, if it has one.
type Server struct{ Name, URL, TokenEnv string }

// Target implements targets.Target.
type Target struct {
	config  Config
	names   *targets.Namer
	passed  targets.Passed
	scratch *scratch.Space
	// surroundings are the same for every trial.
	surroundings func() targets.Surroundings

	env, credentials []string
	session          sdk.NewSessionRequest
}

// New returns a target whose program exists.
func New(config Config) (*Target, error) {
	if len(config.Command) == 0 {
		return nil, errors.New("target acp needs the agent's command in spec.target.command")
	}
	t := &Target{config: config, names: targets.NewNamer(), passed: targets.Pass(config.PassEnv), scratch: scratch.New()}
	t.surroundings = sync.OnceValue(t.describe)
	t.env = append(targets.Inherited(), t.scratch.Variable())
	for _, variables := range []map[string]string{t.passed, config.Env} {
		for name, value := range variables {
			t.env = append(t.env, name+"="+value)
		}
	}
	if _, err := process.Find(config.Command[0], config.Workdir, t.env); err != nil {
		return nil, fmt.Errorf("target acp: %w; a command runs in %s", err, config.Workdir)
	}
	return t, nil
}

func (t *Target) String() string { return "acp " + filepath.Base(t.config.Command[0]) }

// Supplies implements targets.Target.
func (*Target) Supplies() records.Needs {
	return remote.Observable | records.NeedToolEvents | records.NeedToolCount | records.NeedToolCalls
}

// Admit implements targets.Target.
func (*Target) Admit(request *targets.Request) api.Faults { return remote.Admit("acp", request) }

// Open implements targets.Target.
func (t *Target) Open(context.Context) error {
	cwd, err := filepath.Abs(t.config.Workdir)
	t.session, t.credentials = sdk.NewSessionRequest{Cwd: cwd, McpServers: []sdk.McpServer{}}, t.passed.Credentials()
	for _, name := range slices.Sorted(maps.Keys(t.config.Env)) {
		if secrets.LooksLikeKey(name, t.config.Env[name]) {
			t.credentials = append(t.credentials, t.config.Env[name])
		}
	}
	for _, server := range t.config.Servers {
		token, tokenErr := remote.Token(server.TokenEnv)
		inline := &sdk.McpServerHttpInline{Type: "http", Name: server.Name, Url: server.URL, Headers: []sdk.HttpHeader{}}
		if err = errors.Join(err, tokenErr); token != "" {
			inline.Headers = append(inline.Headers, sdk.HttpHeader{Name: "Authorization", Value: "Bearer " + token})
		}
		t.session.McpServers, t.credentials = append(t.session.McpServers, sdk.McpServer{Http: inline}), append(t.credentials, token)
		t.credentials = append(t.credentials, secrets.InURL(server.URL)...)
	}
	return errors.Join(err, t.passed.Check())
}

// Credentials implements targets.Target.
func (t *Target) Credentials() []string { return t.credentials }

// Concurrency implements targets.Target.
func (*Target) Concurrency() int { return remote.DefaultConcurrency }

// Surroundings implements targets.Surrounder.
func (t *Target) Surroundings(*targets.Request) targets.Surroundings { return t.surroundings() }

func (t *Target) describe() targets.Surroundings {
	around := targets.Surroundings{
		Tools: strconv.FormatBool(t.config.AllowPermissions), Context: t.passed.Settings(),
		Program: strings.Join(t.config.Command, "\x00") + new(revision.Scripts).Digest(t.config.Workdir, t.config.Command),
	}
	for _, server := range t.config.Servers {
		around.Tools += "\x00" + server.Name
	}
	for _, name := range slices.Sorted(maps.Keys(t.config.Env)) {
		if !secrets.LooksLikeKey(name, t.config.Env[name]) {
			around.Context += "\x00" + name + "=" + t.config.Env[name]
		}
	}
	return around
}

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	return remote.Observe(ctx, t.names, request, func(run *remote.Run) (remote.Reply, error) {
		if err := t.scratch.Claim(); err != nil {
			return remote.Reply{}, err
		}
		c := t.start(request)
		reply, err := c.converse(ctx, run)
		run.End()
		c.stop()
		return c.finish(run.Seen, reply, err)
	})
}

// Close kills what escaped its process group.
func (t *Target) Close() error { return t.scratch.Close() }
