// Package local runs AgentRuns on this machine: the built-in runtime in
// process, and commands as supervised process groups. A spec gets the
// environment and the status that a cluster would give it.
package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/revision"
	"github.com/kontext-eval/kontext-eval/internal/scratch"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// defaultConcurrency suits runs that mostly wait for a model.
const defaultConcurrency = 16

// Config says what local runs may use.
type Config struct {
	// HostCommands allows the shell tool, and commands written for an image.
	HostCommands bool
	// PassEnv names variables of this process that runs get too.
	PassEnv []string
	// Workdir is where a command without an image runs.
	Workdir  string
	Fixtures *fixtures.Set
}

// Target implements targets.Target.
type Target struct {
	config  Config
	names   *targets.Namer
	client  *providers.Client
	scratch *scratch.Space
	scripts revision.Scripts
	files   sync.Map // path to what reads it

	// What Admit learned about all trials.
	admitted     map[string]*admission // the last, by variant
	keyVariables map[string]bool       // of this process, named by apiKeyEnv
	literalKeys  map[string]bool       // values in the suite, named by apiKeyEnv
	programs     map[string]error      // by name, whether it was found

	passed targets.Passed
	// passedSettings is passed.Settings, worked out once.
	passedSettings func() string
	credentials    []string
}

// New returns a local target.
func New(config Config) *Target {
	if config.Fixtures == nil {
		config.Fixtures = &fixtures.Set{}
	}
	passed := targets.Pass(config.PassEnv)
	return &Target{
		config: config, names: targets.NewNamer(), client: providers.NewClient(), scratch: scratch.New(),
		admitted: map[string]*admission{}, keyVariables: map[string]bool{}, literalKeys: map[string]bool{}, programs: map[string]error{},
		passed: passed, passedSettings: sync.OnceValue(passed.Settings),
	}
}

func (*Target) String() string { return "local" }

// Supplies implements targets.Target.
func (*Target) Supplies() records.Needs { return records.NeedAll }

// Concurrency implements targets.Target.
func (*Target) Concurrency() int { return defaultConcurrency }

// Credentials implements targets.Target.
func (t *Target) Credentials() []string { return t.credentials }

// Open checks that this process has the variables that the suite names.
func (t *Target) Open(context.Context) error {
	var errs []error
	t.credentials = append(t.config.Fixtures.SecretValues(), os.Getenv("OPENAI_API_KEY"), os.Getenv("ANTHROPIC_API_KEY"))
	t.credentials = append(t.credentials, slices.Sorted(maps.Keys(t.literalKeys))...)
	for _, name := range slices.Sorted(maps.Keys(t.keyVariables)) {
		if os.Getenv(name) == "" {
			errs = append(errs, fmt.Errorf("apiKeyEnv names %s, which is empty or not set", name))
		}
		t.credentials = append(t.credentials, os.Getenv(name))
	}
	t.credentials = append(t.credentials, t.passed.Credentials()...)
	return errors.Join(append(errs, t.passed.Check())...)
}

// Close kills what escaped its process group and removes the temporary folders.
func (t *Target) Close() error {
	t.client.Close()
	return t.scratch.Close()
}

// run is one run in progress.
type run struct {
	*targets.Request
	*records.Observation
	target *Target
	env    map[string]string
	log    *runLog
	// folder is the run's own temporary folder, if it needs one.
	folder string
}

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	seen := &records.Observation{Run: records.Run{Namespace: request.Namespace, Name: t.names.Next(request)}}
	r := &run{Request: request, Observation: seen, target: t, log: &runLog{Log: targets.NewLog(request)}}
	r.env = t.environment(request, seen.Run.Name)
	execute := r.builtin
	if usesHost(request.Spec) || r.env[api.EnvMCPConfig] != "" || r.env[api.EnvMCPConfigFile] != "" {
		var err error
		if r.folder, err = t.scratch.Folder(); err != nil {
			seen.StartedAt, seen.CompletedAt = time.Now(), time.Now()
			seen.Failf("cannot make a temporary folder: %v", err)
			return seen
		}
		defer os.RemoveAll(r.folder) // what resists is left for Close
	}
	if !isBuiltin(request.Spec) {
		execute = r.command
	}

	seen.StartedAt = time.Now()
	runCtx, cancel := request.Limit(ctx)
	defer cancel()
	end, finished := execute(runCtx)
	if r.log.Finish(seen); !finished {
		return request.Stopped(runCtx, seen)
	}
	seen.Status = end.Status()
	seen.Ended(end)
	return seen
}
