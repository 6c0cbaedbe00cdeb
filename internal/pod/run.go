// Package pod is what runs inside a run's Pod: the built-in runtime, or the
// reporter around another program.
package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/kontext-eval/kontext-eval/agent/builtin"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
)

// Run runs the built-in runtime on this process's variables, and returns its exit code.
func Run(ctx context.Context, stdout, stderr io.Writer) int {
	env := environment()
	host := builtin.Host{
		Env: env, Client: providers.NewClient(), Cluster: serviceAccount(tokenFolder, env), Home: os.TempDir(),
		Knowledge: knowledge(cmp.Or(env[api.EnvKnowledgePath], api.KnowledgePath)), ReadFile: os.ReadFile,
	}
	servers, _ := host.MCPConfig() // the run reports a mistake
	masks := newMasks(env, ownKeys(env, servers.Variables()), servers.Secrets()...)
	host.Log = maskedLog{masks, stdout}
	end := builtin.Run(ctx, host)
	message := masks.envelope(end.Envelope).Fit()
	fmt.Fprintf(stdout, "%s %s\n", api.EnvelopePrefix, message)
	if !writeTermination(env, message, stderr) {
		return max(end.ExitCode, 1)
	}
	return end.ExitCode
}

func environment() map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// knowledge follows the links that a mounted ConfigMap is made of, but none out
// of the folder.
func knowledge(folder string) tools.Knowledge {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	return func(name string) ([]byte, error) {
		file, err := root.Open(name)
		if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrNotExist) {
			return nil, fs.ErrNotExist
		} else if err != nil {
			return nil, fs.ErrPermission
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, tools.MaxOutputBytes+1))
		if errors.Is(err, syscall.EISDIR) {
			err = fs.ErrNotExist
		}
		return data, err
	}
}

// writeTermination does nothing outside a container, where the usual path is absent.
func writeTermination(env map[string]string, message []byte, stderr io.Writer) bool {
	path := env[api.EnvTerminationPath]
	if path == "" {
		if _, err := os.Stat(api.TerminationPath); err != nil {
			return true
		}
		path = api.TerminationPath
	}
	err := os.WriteFile(path, message, 0o600)
	if err != nil {
		fmt.Fprintln(stderr, "kontext-agent: write the termination message:", err)
	}
	return err == nil
}
