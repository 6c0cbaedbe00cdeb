package local

import (
	"os"
	"slices"

	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// environment resolves a run's variables as a kubelet would, and then adds the
// key that the run may have from this process.
func (t *Target) environment(request *targets.Request, runName string) map[string]string {
	spec := request.Spec
	env := make(map[string]string, 16)
	for _, variable := range append(spec.Environment(runName), request.Variables()...) {
		switch {
		case variable.ValueFrom != nil:
			if value, found := t.secretValue(request.Namespace, variable.ValueFrom.SecretKeyRef); found {
				env[variable.Name] = value
			}
		case variable.Literal || spec.Runtime.Image == "":
			env[variable.Name] = *variable.Value
		default:
			env[variable.Name] = api.Expand(*variable.Value, env)
		}
	}
	_, providerKeys := api.CredentialVariables(spec.ProviderName())
	// A provider's default Secret is for its own endpoint, and for scripts that name it.
	for _, name := range providerKeys {
		_, passed := t.passed[name]
		if spec.SecretRef == nil && (isBuiltin(spec) && !providers.UsesVendorEndpoint(env) || spec.Runtime.IsScript() && (passed || spec.Provider == "")) {
			delete(env, name)
		}
	}
	for name, value := range t.passed {
		// Passing a provider's key to scripts must not send it to another endpoint.
		if _, set := env[name]; !set && (!isBuiltin(spec) || !slices.Contains(providerKeys, name)) {
			env[name] = value
		}
	}

	name := env[api.EnvAPIKeyEnv]
	switch {
	case spec.SecretRef != nil:
		return env
	case name == "" && isBuiltin(spec) && providers.UsesVendorEndpoint(env):
		name = providerKeys[0]
	case !t.keyVariables[name]: // only a key that Open knew of is masked
		return env
	}
	if _, set := env[name]; !set {
		env[name] = os.Getenv(name)
	}
	return env
}

func (t *Target) secretValue(namespace string, key api.SecretKey) (value string, found bool) {
	if secret, ok := t.config.Fixtures.Find(fixtures.KindSecret, namespace, key.Name).(*fixtures.Secret); ok {
		value, found = secret.Values()[key.Key]
	}
	return value, found
}
