package local

import (
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Surroundings implements targets.Surrounder.
func (t *Target) Surroundings(request *targets.Request) targets.Surroundings {
	spec, set := request.Spec, t.config.Fixtures
	around := targets.Surroundings{
		Tools: set.Access(request.Namespace, spec), Context: set.Knowledge(request.Namespace, spec),
		BuiltIn: isBuiltin(spec) && spec.Variable(api.EnvMCPConfig) == nil && spec.Variable(api.EnvMCPConfigFile) == nil,
	}
	around.Context += t.passedSettings()
	// A script need not be under version control.
	arguments := slices.Concat(spec.Runtime.Command, spec.Runtime.Args)
	if isBuiltin(spec) && !around.BuiltIn {
		host := t.host(request, t.environment(request, "check"))
		config, _ := host.MCPConfig()
		for _, server := range config.Servers {
			arguments = append(append(arguments, server.Command), server.Args...)
			around.Tools += "\x00" + server.Name + "\x00" + server.Command
		}
	}
	around.Program = t.scripts.Digest(t.config.Workdir, arguments)
	return around
}
