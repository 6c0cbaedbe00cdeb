package local

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kontext-eval/kontext-eval/agent/builtin"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// builtin runs the built-in runtime in this process.
func (r *run) builtin(ctx context.Context) (end api.Termination, finished bool) {
	host := r.target.host(r.Request, r.env)
	host.Home, host.Log = r.folder, r.log.stream(nil)
	var delays providers.Delays
	end = builtin.Run(providers.WithDelays(ctx, &delays), host)
	r.StartedAt, r.CompletedAt = r.StartedAt.Add(delays.Paused), end.Envelope.Timing.CompletedAt
	failure := end.Envelope.Error
	if failure == nil {
		return end, true
	}
	if failure.Code == api.CodeCancelled {
		if r.Reason = delays.Pending; r.Reason == api.CodeRateLimited {
			r.Hint = "its time ran out while it waited for the provider's limit, or for its turn under --rate"
		}
		return end, false
	}
	r.Hint = failure.Message
	return end, true
}

// host returns what the built-in runtime may touch in a run.
func (t *Target) host(request *targets.Request, env map[string]string) builtin.Host {
	host := builtin.Host{Env: env, Client: t.client, Cluster: t.apiServer(request).read, Workdir: t.config.Workdir}
	if files := t.knowledge(request); files != nil {
		host.Knowledge = func(name string) ([]byte, error) {
			if text, found := files[name]; found {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}
	}
	host.ReadFile = func(path string) ([]byte, error) {
		if name, mounted := strings.CutPrefix(path, api.KnowledgePath+"/"); mounted && host.Knowledge != nil {
			return host.Knowledge(name)
		}
		return t.readOnce(path)
	}
	return host
}

// readOnce makes sure that the runs get the file that was admitted.
func (t *Target) readOnce(path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.config.Workdir, path)
	}
	read, _ := t.files.LoadOrStore(path, sync.OnceValues(func() ([]byte, error) { return os.ReadFile(path) }))
	return read.(func() ([]byte, error))()
}

// knowledge returns the files of a run's knowledge folder, or nil if it has none.
func (t *Target) knowledge(request *targets.Request) map[string]string {
	if request.Spec.KnowledgeConfigMapRef == nil {
		return nil
	}
	found := t.config.Fixtures.Find(fixtures.KindConfigMap, request.Namespace, request.Spec.KnowledgeConfigMapRef.Name)
	if configMap, ok := found.(*fixtures.ConfigMap); ok {
		return configMap.Files()
	}
	return nil
}
