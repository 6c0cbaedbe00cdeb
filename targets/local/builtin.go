package local

import (
	"context"
	"io/fs"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/builtin"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// builtin runs the built-in runtime in this process.
func (r *run) builtin(ctx context.Context) (end api.Termination, finished bool) {
	host := builtin.Host{
		Env: r.env, Client: r.target.client, Home: r.folder,
		Cluster: r.target.apiServer(r.Request).read,
		Log:     r.log.stream(nil),
	}
	if files := r.knowledge(); files != nil {
		host.Knowledge = func(name string) ([]byte, error) {
			if text, found := files[name]; found {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}
	}
	var delays providers.Delays
	end = builtin.Run(providers.WithDelays(ctx, &delays), host)
	r.StartedAt, r.CompletedAt = r.StartedAt.Add(delays.Paused), time.Now()
	failure := end.Envelope.Error
	if failure == nil {
		return end, true
	}
	if failure.Code == api.CodeCancelled {
		r.Reason = delays.Pending
		return end, false
	}
	r.Hint = failure.Message
	return end, true
}

// knowledge returns the files of the run's knowledge folder, or nil if it has none.
func (r *run) knowledge() map[string]string {
	if r.Spec.KnowledgeConfigMapRef == nil {
		return nil
	}
	found := r.target.config.Fixtures.Find(fixtures.KindConfigMap, r.Namespace, r.Spec.KnowledgeConfigMapRef.Name)
	if configMap, ok := found.(*fixtures.ConfigMap); ok {
		return configMap.Files()
	}
	return nil
}
