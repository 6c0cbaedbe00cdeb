package local

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Surroundings implements targets.Surrounder.
func (t *Target) Surroundings(request *targets.Request) targets.Surroundings {
	spec, set := request.Spec, t.config.Fixtures
	around := targets.Surroundings{
		Tools: set.Access(request.Namespace, spec), Context: set.Knowledge(request.Namespace, spec),
		BuiltIn: isBuiltin(spec) && spec.Variable(api.EnvMCPConfig) == nil && spec.Variable(api.EnvMCPConfigFile) == nil,
	}
	for _, name := range t.config.PassEnv {
		if !secrets.IsCredential(name, t.passed[name]) && !strings.HasSuffix(name, "PATH") && !strings.HasSuffix(name, "HOME") {
			around.Context += "\x00" + name + "=" + t.passed[name]
		}
	}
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
	for _, argument := range arguments {
		around.Program += t.scriptDigest(argument)
	}
	return around
}

// scriptDigest returns "" unless an argument is the relative path of a file of
// a script's size. It reads each file once.
func (t *Target) scriptDigest(argument string) string {
	const maxScriptBytes = 1 << 20
	digest, _ := t.scripts.LoadOrStore(argument, sync.OnceValue(func() string {
		path := filepath.Join(t.config.Workdir, argument)
		if info, err := os.Stat(path); err != nil || filepath.IsAbs(argument) || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
			return ""
		}
		content, _ := os.ReadFile(path)
		return fmt.Sprintf("%x", sha256.Sum256(content))
	}))
	return digest.(func() string)()
}
