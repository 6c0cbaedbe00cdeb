package runner

import (
	"fmt"

	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/acp"
	"github.com/kontext-eval/kontext-eval/targets/foundry"
	"github.com/kontext-eval/kontext-eval/targets/openai"
	"github.com/kontext-eval/kontext-eval/targets/orka"
)

// ProtocolTarget returns the target for an agent behind openai, foundry, orka or acp.
func ProtocolTarget(spec suites.TargetSpec) (targets.Target, error) {
	switch spec.Type {
	case "openai":
		return openai.New(spec.URL, spec.TokenEnv)
	case "foundry":
		return foundry.New(spec.URL, spec.TokenEnv)
	case "orka":
		return orka.New(spec.URL, spec.TokenEnv)
	case "acp":
		config := acp.Config{Command: spec.Command, Workdir: spec.Workdir, Env: spec.Env, PassEnv: spec.PassEnv, AllowPermissions: spec.AllowPermissions}
		for _, server := range spec.MCPServers {
			config.Servers = append(config.Servers, acp.Server(server))
		}
		return acp.New(config)
	}
	return nil, fmt.Errorf("%s is no protocol", spec.Type)
}
