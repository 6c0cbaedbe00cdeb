package suites

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
)

// variableName is what a shell can export.
var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// resolve turns the settings into variables, which leaves an ordinary AgentRun.
func (a *agentRun) resolve() (*api.AgentRunSpec, api.Faults) {
	faults, s, spec := a.Validate(), a.Settings, a.AgentRunSpec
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
