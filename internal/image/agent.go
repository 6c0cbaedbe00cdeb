package image

import (
	"errors"

	"github.com/kontext-eval/kontext-eval/agent/abi"
	"github.com/kontext-eval/kontext-eval/agent/serve"
	"github.com/kontext-eval/kontext-eval/agent/skills"
)

// ForAgent returns the image that serves the agent in a file, with the skills beside it.
// It still needs a Tag, a Program, Busybox and Roots.
func ForAgent(configPath string) (Spec, error) {
	config, err := abi.Load(configPath)
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{
		Args: []string{"serve"}, Env: []string{"AGENTKIT_BIND=127.0.0.1"},
		Ports: []int{config.Expose.Port, serve.GenericPort, serve.FoundryPort}, Files: map[string]string{abi.DefaultPath: configPath},
	}
	for _, provider := range config.Context.Providers {
		spec.Files[provider.Path] = config.Locate(provider.Path)
		err = errors.Join(err, new(skills.Set).Add(spec.Files[provider.Path]))
	}
	return spec, err
}
