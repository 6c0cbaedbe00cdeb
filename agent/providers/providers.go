// Package providers connects the agent loop to models: OpenAI-compatible
// servers, Anthropic, and a fake that needs no network.
package providers

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/api"
)

// service is a model API that is reached over HTTP.
type service struct {
	host    string // of the vendor's own endpoint
	baseURL string // used when none is set; empty if one must be
	path    string // follows a base URL
	open    func(client *Client, endpoint *url.URL, key string) agent.Provider
}

const openAIHost = "api.openai.com"

var services = map[string]service{
	api.ProviderOpenAI:           {openAIHost, "https://" + openAIHost + "/v1", "/chat/completions", NewOpenAI},
	api.ProviderOpenAICompatible: {openAIHost, "", "/chat/completions", NewOpenAI},
	api.ProviderAnthropic:        {"api.anthropic.com", "https://api.anthropic.com", "/v1/messages", NewAnthropic},
}

// FromEnvironment returns the provider that the runtime's variables describe.
func FromEnvironment(env map[string]string, client *Client) (agent.Provider, *api.RunError) {
	name := api.NormalizeProvider(env[api.EnvProvider])
	if name == api.ProviderFake {
		return newFake(env)
	}
	service, known := services[name]
	if !known {
		return nil, api.Errorf(api.CodeUnsupportedProvider,
			"the built-in runtime has no provider %q; it has anthropic, openai, openai-compatible and fake", name)
	}
	if env[api.EnvProviderEndpoint] != "" && env[api.EnvProviderBaseURL] != "" {
		return nil, api.Errorf(api.CodeInvalidConfig, "set only one of %s and %s", api.EnvProviderEndpoint, api.EnvProviderBaseURL)
	}

	_, variables := api.CredentialVariables(name)
	variable := cmp.Or(env[api.EnvAPIKeyEnv], variables[0])
	key, given := env[variable]
	key = strings.TrimSpace(key)
	// A server of one's own may need no key. One that was given must be usable.
	if key == "" && (given || env[api.EnvAPIKeyEnv] != "" || UsesVendorEndpoint(env)) {
		return nil, api.Errorf(api.CodeMissingCredentials, "%s is empty or not set", variable)
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, api.Errorf(api.CodeInvalidConfig, "%s holds a control character", variable)
	}
	endpoint, err := service.endpoint(env)
	if err != nil {
		return nil, err
	}
	return service.open(client, endpoint, key), nil
}

// UsesVendorEndpoint reports whether the variables name no endpoint other than
// the provider's own, the only one that may get the provider's usual key.
func UsesVendorEndpoint(env map[string]string) bool {
	service, known := services[api.NormalizeProvider(env[api.EnvProvider])]
	address := cmp.Or(env[api.EnvProviderEndpoint], env[api.EnvProviderBaseURL])
	if !known || address == "" {
		return service.baseURL != ""
	}
	if !strings.Contains(strings.ToLower(address), service.host) {
		return false
	}
	parsed, err := url.Parse(address)
	return err == nil && parsed.Scheme == "https" &&
		strings.EqualFold(strings.TrimSuffix(parsed.Host, ":443"), service.host)
}

func (s service) endpoint(env map[string]string) (*url.URL, *api.RunError) {
	exact := env[api.EnvProviderEndpoint]
	address := cmp.Or(exact, env[api.EnvProviderBaseURL], s.baseURL)
	if address == "" {
		return nil, api.Errorf(api.CodeInvalidEndpoint, "provider openai-compatible needs settings.baseURL")
	}
	endpoint, err := api.ParseEndpoint(address)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidEndpoint, "the provider's address %v", err)
	}
	if exact != "" {
		return endpoint, nil
	}
	if strings.HasPrefix(s.path, "/v1/") { // people copy base URLs with and without it
		endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/v1")
	}
	endpoint.Path = strings.TrimRight(endpoint.Path, "/") + s.path
	return endpoint, nil
}
