package suites

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
)

// variableName is what a shell can export.
var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// resolve turns the settings into variables, which leaves an ordinary AgentRun.
func (a *agentRun) resolve() (*api.AgentRunSpec, api.Faults) {
	faults, s, spec := a.Validate(), a.Settings, a.AgentRunSpec
	spec.Env = slices.Clip(spec.Env) // which other rows share
	add := func(key, variable string, value *string, alias ...string) {
		if value == nil || *value == "" {
			return
		}
		for _, own := range a.Env {
			if own.Name == variable || len(alias) > 0 && own.Name == alias[0] {
				faults.Addf("settings."+key, "settings.%s and %s in env say the same; keep one", key, own.Name)
			}
		}
		spec.Env = append(spec.Env, api.EnvVar{Name: variable, Value: value, Literal: true})
	}
	if s.BaseURL != nil && *s.BaseURL != "" {
		if _, err := api.ParseEndpoint(*s.BaseURL); err != nil {
			faults.Addf("settings.baseURL", "baseURL %v", err)
		}
	}
	if s.APIKeyEnv != nil && *s.APIKeyEnv != "" && !variableName.MatchString(*s.APIKeyEnv) {
		faults.Addf("settings.apiKeyEnv", "apiKeyEnv takes the name of a variable, such as VENDOR_KEY, not its value")
	}
	add("baseURL", api.EnvProviderBaseURL, s.BaseURL, api.EnvProviderEndpoint)
	add("system", api.EnvSystemPrompt, s.System)
	if a.SecretRef == nil { // which is then the only source of the key
		add("apiKeyEnv", api.EnvAPIKeyEnv, s.APIKeyEnv)
	}
	if s.Temperature != nil {
		add("temperature", api.EnvTemperature, new(strconv.FormatFloat(*s.Temperature, 'f', -1, 64)))
	}
	if s.MaxOutputTokens != nil {
		add("maxOutputTokens", api.EnvMaxOutputTokens, new(strconv.Itoa(*s.MaxOutputTokens)))
	}
	if s.MCPServers != nil {
		config := api.MCPConfig{Servers: s.MCPServers}
		for _, fault := range config.Validate() {
			faults.Addf("settings.mcpServers."+fault.Field, "%s", fault.Message)
		}
		add("mcpServers", api.EnvMCPConfig, new(string(jsonx.Must(config))), api.EnvMCPConfigFile)
	}
	return &spec, faults
}

// misplacedKeys returns what looks like a credential that was written into the
// suite, to keep it out of the source lines that messages show.
func (a *agentRun) misplacedKeys() (texts []string) {
	if name := a.Settings.APIKeyEnv; name != nil && *name != "" && !variableName.MatchString(*name) {
		texts = append(texts, *name)
	}
	if address := a.Settings.BaseURL; address != nil && strings.ContainsAny(*address, "@?") {
		texts = append(texts, *address)
	}
	return texts
}

// credentials returns the values that look like keys and are meant to be there.
func (a *agentRun) credentials() []string {
	values := api.MCPConfig{Servers: a.Settings.MCPServers}.Secrets()
	values = append(values, secrets.InURL(*cmp.Or(a.Settings.BaseURL, new("")))...)
	for _, variable := range a.Env {
		switch value := variable.Value; {
		case value == nil:
		case variable.Name == api.EnvMCPConfig:
			config, _ := api.ParseMCPConfig(*value)
			values = append(values, config.Secrets()...)
		case secrets.LooksLikeKey(variable.Name, *value):
			values = append(values, *value)
		case strings.HasPrefix(*value, "http"):
			values = append(values, secrets.InURL(*value)...)
		}
	}
	return values
}
