package local

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent/builtin"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

const allowHostCommands = "pass --host-commands or set spec.target.hostCommands"

// isBuiltin reports whether a spec runs the built-in runtime, in process.
func isBuiltin(spec *api.AgentRunSpec) bool { return len(spec.Runtime.Command) == 0 }

// usesHost reports whether a run may start processes.
func usesHost(spec *api.AgentRunSpec) bool {
	return !isBuiltin(spec) || slices.Contains(spec.Tools, tools.ShellName)
}

// Admit implements targets.Target.
func (t *Target) Admit(request *targets.Request) api.Faults {
	var faults api.Faults
	if !isBuiltin(request.Spec) && strings.ContainsRune(request.Spec.Goal, 0) {
		faults.Addf("goal", "a command's goal cannot hold a NUL character")
	}
	// The rows of a dataset mostly differ in nothing else that matters here.
	now := admission{*request.Spec, request.Needs}
	now.spec.Goal = ""
	if last, found := t.admitted[request.Variant]; found && reflect.DeepEqual(last, &now) {
		return faults
	}
	if faults = append(faults, t.admit(request)...); len(faults) == 0 {
		t.admitted[request.Variant] = &now
	}
	return faults
}

// admission is what admit looks at.
type admission struct {
	spec  api.AgentRunSpec
	needs records.Needs
}

func (t *Target) admit(request *targets.Request) (faults api.Faults) {
	t.admitRuntime(request.Spec, &faults)
	t.admitFixtures(request, &faults)
	t.noteKey(request.Spec)
	if len(faults) > 0 || !isBuiltin(request.Spec) {
		return faults
	}
	host := t.host(request, t.environment(request, "check"))
	t.admitMCP(&host, &faults)
	// A case that looks at the code may be about such a mistake.
	if err := host.Check(); err != nil && !request.Needs.Any(records.NeedErrorCode|records.NeedExitCode) {
		faults.Addf("", "%s", err.Message)
	}
	return faults
}

func (t *Target) admitMCP(host *builtin.Host, faults *api.Faults) {
	config, _ := host.MCPConfig()
	for _, value := range config.Secrets() {
		t.literalKeys[value] = true
	}
	for _, server := range config.Servers {
		if server.Transport != api.MCPStdio {
			continue
		}
		if !t.config.HostCommands {
			faults.Addf("", "MCP server %q is a command that would run on this machine; to allow that, %s", server.Name, allowHostCommands)
		} else if err := t.find(server.Command); err != nil && server.Env["PATH"]+server.EnvFrom["PATH"] == "" {
			faults.Addf("", "MCP server %q: %v; a command runs in %s", server.Name, err, t.config.Workdir)
		}
	}
}

func (t *Target) admitRuntime(spec *api.AgentRunSpec, faults *api.Faults) {
	runtime := spec.Runtime
	switch {
	case spec.Runtime.IsScript():
		if err := t.findProgram(spec); err != nil {
			faults.Addf("runtime.command.0", "%v; a command runs in %s", err, t.config.Workdir)
		}
	case !isBuiltin(spec):
		if !t.config.HostCommands {
			faults.Addf("runtime.command", "this command was written for image %q; to run it on this machine, %s", runtime.Image, allowHostCommands)
		}
	case runtime.Image != "" && !api.IsBuiltinImage(runtime.Image):
		faults.Addf("runtime.image", "image %q cannot run locally; run the suite on a cluster, "+
			"give a runtime.command that starts the agent here, or drop the image to use the built-in runtime", runtime.Image)
	case len(runtime.Args) > 0:
		faults.Addf("runtime.args", "the built-in runtime takes no args; they need a runtime.command")
	case usesHost(spec) && !t.config.HostCommands:
		faults.Addf("tools", "the shell tool would run a model's commands on this machine; to allow that, %s", allowHostCommands)
	}
}

// findProgram checks a script's program early. With runtime.result a missing
// one is a result of its own, and a PATH from the spec is known only at the run.
func (t *Target) findProgram(spec *api.AgentRunSpec) error {
	if spec.Runtime.Result != nil || spec.Variable("PATH") != nil {
		return nil
	}
	return t.find(spec.Runtime.Command[0])
}

func (t *Target) find(program string) error {
	err, known := t.programs[program]
	if !known {
		_, err = process.Find(program, t.config.Workdir, process.Inherit("PATH"))
		t.programs[program] = err
	}
	return err
}

// admitFixtures refuses what would keep a Pod from ever starting.
func (t *Target) admitFixtures(request *targets.Request, faults *api.Faults) {
	spec, set, namespace := request.Spec, t.config.Fixtures, request.Namespace
	require := func(field, kind, name string) bool {
		found := set.Find(kind, namespace, name) != nil
		if !found {
			faults.Addf(field, "%s", set.Missing(kind, namespace, name))
		}
		return found
	}
	requireKey := func(field string, key api.SecretKey) {
		if _, found := t.secretValue(namespace, key); require(field, fixtures.KindSecret, key.Name) && !found {
			faults.Addf(field, "Secret %q has no key %q", key.Name, key.Key)
		}
	}
	if spec.SecretRef != nil {
		for _, key := range spec.Credentials() {
			requireKey("secretRef.name", key)
		}
	}
	for i, variable := range spec.Env {
		if variable.ValueFrom != nil {
			requireKey(fmt.Sprintf("env.%d.valueFrom.secretKeyRef", i), variable.ValueFrom.SecretKeyRef)
		}
	}
	if knowledge := spec.KnowledgeConfigMapRef; knowledge != nil {
		require("knowledgeConfigMapRef.name", fixtures.KindConfigMap, knowledge.Name)
	}
	server := t.apiServer(request)
	if server.account != defaultAccount {
		require("serviceAccountName", fixtures.KindServiceAccount, server.account)
	}
	if isBuiltin(spec) && slices.Contains(spec.Tools, tools.KubernetesName) {
		for _, binding := range server.bindings() {
			if binding.RoleRef.Kind != fixtures.KindRole {
				faults.Addf("serviceAccountName", "RoleBinding %q gives this account ClusterRole %q, whose rules only a cluster knows; bind a Role",
					binding.Metadata.Name, binding.RoleRef.Name)
			}
		}
	}
}

// noteKey remembers where the key that apiKeyEnv names will come from.
func (t *Target) noteKey(spec *api.AgentRunSpec) {
	naming := spec.Variable(api.EnvAPIKeyEnv)
	if naming == nil || naming.Value == nil || *naming.Value == "" {
		return
	}
	switch key := spec.Variable(*naming.Value); {
	case key == nil && spec.SecretRef == nil:
		t.keyVariables[*naming.Value] = true
	case key != nil && key.Value != nil:
		t.literalKeys[*key.Value] = true
	}
}
