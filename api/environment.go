package api

import (
	"regexp"
	"strconv"
	"strings"
)

// Variables that every runtime gets. A spec's env cannot replace them.
const (
	EnvRunName         = "KONTEXT_RUN_NAME"
	EnvAgentName       = "KONTEXT_AGENT_NAME"
	EnvGoal            = "KONTEXT_GOAL"
	EnvProvider        = "KONTEXT_PROVIDER"
	EnvModel           = "KONTEXT_MODEL"
	EnvTools           = "KONTEXT_TOOLS"
	EnvBudgetTokens    = "KONTEXT_BUDGET_TOKENS"
	EnvBudgetWallclock = "KONTEXT_BUDGET_WALLCLOCK"
	EnvBudgetDollars   = "KONTEXT_BUDGET_DOLLARS"
)

var contractVariables = []string{
	EnvRunName, EnvAgentName, EnvGoal, EnvProvider, EnvModel, EnvTools,
	EnvBudgetTokens, EnvBudgetWallclock, EnvBudgetDollars,
}

// EnvRepeat holds the number of a trial that is not the first of its case, as a seed.
const EnvRepeat = "KONTEXT_REPEAT"

// MaxGoalVariableBytes is what Linux allows in one variable, less its name.
const MaxGoalVariableBytes = 128<<10 - len(EnvGoal+"=\x00")

// Variables that configure the built-in runtime's model calls.
const (
	EnvProviderEndpoint = "KONTEXT_PROVIDER_ENDPOINT"
	EnvProviderBaseURL  = "KONTEXT_PROVIDER_BASE_URL"
	// EnvAPIKeyEnv holds the name of the variable that holds the key.
	EnvAPIKeyEnv       = "KONTEXT_API_KEY_ENV"
	EnvSystemPrompt    = "KONTEXT_SYSTEM_PROMPT"
	EnvTemperature     = "KONTEXT_TEMPERATURE"
	EnvMaxOutputTokens = "KONTEXT_MAX_OUTPUT_TOKENS"
)

// Paths inside a runtime container, and the variables that replace them.
const (
	TerminationPath    = "/dev/termination-log"
	EnvTerminationPath = "KONTEXT_TERMINATION_MESSAGE"
	KnowledgePath      = "/kontext/knowledge"
	EnvKnowledgePath   = "KONTEXT_KNOWLEDGE_DIR"
)

// The providers that the built-in runtime speaks to.
const (
	ProviderFake             = "fake"
	ProviderAnthropic        = "anthropic"
	ProviderOpenAI           = "openai"
	ProviderOpenAICompatible = "openai-compatible"
)

// Environment returns the runtime's variables in order: those of the contract,
// the provider's credentials, then the spec's own.
func (s *AgentRunSpec) Environment(runName string) []EnvVar {
	agentName := runName
	if s.AgentRef != nil {
		agentName = s.AgentRef.Name
	}
	var tokens, wallclock, dollars string
	if budget := s.Budget; budget != nil {
		wallclock = budget.Wallclock
		if budget.Tokens != nil {
			tokens = strconv.Itoa(int(*budget.Tokens))
		}
		if budget.Dollars != nil {
			dollars = strconv.FormatFloat(*budget.Dollars, 'f', -1, 64)
		}
	}
	values := []string{ // in the order of contractVariables
		runName, agentName, s.Goal, s.ProviderName(), s.Model, strings.Join(s.Tools, ","),
		tokens, wallclock, dollars,
	}
	env := make([]EnvVar, 0, len(values)+1+len(s.Env))
	for i, name := range contractVariables {
		env = append(env, EnvVar{Name: name, Value: &values[i], Literal: true})
	}
	for _, key := range s.Credentials() {
		env = append(env, EnvVar{Name: key.Key, ValueFrom: &EnvSource{SecretKeyRef: key}})
	}
	return append(env, s.Env...)
}

// Credentials returns the Secret keys that the provider needs. Each key is
// also the name of its variable.
func (s *AgentRunSpec) Credentials() []SecretKey {
	vendor, variables := CredentialVariables(s.ProviderName())
	secret := "kontext-" + vendor
	if s.SecretRef != nil {
		secret = s.SecretRef.Name
	}
	keys := make([]SecretKey, len(variables))
	for i, variable := range variables {
		keys[i] = SecretKey{Name: secret, Key: variable}
	}
	return keys
}

// CredentialVariables returns whose credentials a provider uses, and the
// variables that carry them.
func CredentialVariables(provider string) (vendor string, variables []string) {
	switch provider {
	case ProviderFake, "replay", "echo", "deterministic":
		return provider, nil
	case ProviderOpenAI, ProviderOpenAICompatible:
		return ProviderOpenAI, []string{"OPENAI_API_KEY"}
	case "gemini":
		return "google", []string{"GOOGLE_API_KEY"}
	case "azure":
		return provider, []string{"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"}
	case "bedrock":
		return provider, []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
	default:
		return provider, []string{strings.ToUpper(strings.ReplaceAll(provider, "-", "_")) + "_API_KEY"}
	}
}

// Escape returns the text that Expand turns into text. It doubles every "$",
// because the kubelet garbles a multi-byte character after a single one.
func Escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// Expand treats text as Kubernetes treats a container's command and variables:
// $(NAME) becomes the variable's value if it is set, and $$ becomes $.
func Expand(text string, env map[string]string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}
