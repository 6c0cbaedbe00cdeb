package acceptance

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// In both scenarios the model must repeat a code that is new for each run: from
// the goal, or from a file that it has to read.
const (
	ScenarioText = "text"
	ScenarioTool = "tool"
)

const (
	maxTokens = 2048
	wallclock = 90 * time.Second
)

type plan struct {
	request   *targets.Request
	fixtures  *fixtures.Set
	key, code string
	toolCalls int
}

func (c *Check) validate() error {
	switch {
	case !slices.Contains([]string{api.ProviderAnthropic, api.ProviderOpenAI, api.ProviderOpenAICompatible}, c.Provider):
		return errors.New("--provider must be anthropic, openai or openai-compatible")
	case textx.Blank(c.Model):
		return errors.New("--model is required")
	case c.Scenario != ScenarioText && c.Scenario != ScenarioTool:
		return errors.New("--scenario must be tool or text")
	case c.Endpoint == "" && c.Provider == api.ProviderOpenAICompatible:
		return errors.New("provider openai-compatible needs --endpoint")
	case c.Endpoint == "":
		return nil
	case strings.Contains(c.Endpoint, "?"):
		return errors.New("--endpoint must not hold a query")
	}
	if _, err := api.ParseEndpoint(c.Endpoint); err != nil {
		return fmt.Errorf("--endpoint %w", err)
	}
	return nil
}

func (c *Check) key() (string, error) {
	variable := c.KeyVariable
	if variable == "" {
		if !providers.UsesVendorEndpoint(map[string]string{api.EnvProvider: c.Provider, api.EnvProviderEndpoint: c.Endpoint}) {
			return "", errors.New("an endpoint other than the vendor's own needs --api-key-env")
		}
		_, variables := api.CredentialVariables(c.Provider)
		variable = variables[0]
	}
	if key := os.Getenv(variable); !textx.Blank(key) {
		return key, nil
	}
	if c.KeyVariable != "" { // which may be a key given by mistake
		variable = "the variable that --api-key-env names"
	}
	return "", fmt.Errorf("%s is empty or not set", variable)
}

func (c *Check) plan() (*plan, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	key, err := c.key()
	if err != nil {
		return nil, err
	}
	p := &plan{key: key, code: "CODE-" + rand.Text()[:8]}
	name := "acceptance-" + strings.ToLower(rand.Text()[:10])
	spec := &api.AgentRunSpec{
		Goal: "Reply with exactly this code and nothing else: " + p.code, Provider: c.Provider, Model: c.Model,
		Budget:    &api.Budget{Tokens: new(int32(maxTokens)), Wallclock: wallclock.String()},
		SecretRef: &api.Reference{Name: name}, Runtime: api.Runtime{Image: c.Image},
	}
	secret := fixtures.Empty(fixtures.KindSecret, name).(*fixtures.Secret)
	secret.StringData = map[string]string{spec.Credentials()[0].Key: key}
	objects := []fixtures.Object{secret}
	if c.Scenario == ScenarioTool {
		knowledge := fixtures.Empty(fixtures.KindConfigMap, name).(*fixtures.ConfigMap)
		knowledge.Data = map[string]string{"code.txt": p.code}
		objects, p.toolCalls = append(objects, knowledge), 1
		spec.Goal = "Call read_knowledge once, with the path code.txt. Then reply with exactly the code in that file."
		spec.Tools, spec.KnowledgeConfigMapRef = []string{tools.KnowledgeName}, &api.Reference{Name: name}
	}
	for _, variable := range [][2]string{
		{"KONTEXT_MAX_TURNS", strconv.Itoa(p.toolCalls + 1)}, {"KONTEXT_MAX_TOOL_CALLS", "1"},
		{api.EnvMaxOutputTokens, strconv.Itoa(maxTokens / 2)}, {api.EnvProviderEndpoint, c.Endpoint},
	} {
		spec.Env = append(spec.Env, api.EnvVar{Name: variable[0], Value: &variable[1], Literal: true})
	}
	p.fixtures = fixtures.Of(objects...)
	p.request = &targets.Request{
		Suite: "acceptance", CaseID: c.Scenario, Namespace: c.Namespace, Spec: spec, Timeout: wallclock,
		Needs: records.NeedResult | records.NeedUsage | records.NeedTurns | records.NeedToolCalls, KeepLog: c.DiagnosticsPath != "",
	}
	return p, nil
}

func (p *plan) verify(run *records.Record) error {
	if err := run.Require(p.request.Needs); err != nil {
		return err
	}
	switch execution := run.Envelope.Execution; {
	case *execution.Turns != p.toolCalls+1 || *execution.ToolCalls != p.toolCalls:
		return fmt.Errorf("the run took %s and %s", textx.Count(*execution.Turns, "turn"), textx.Count(*execution.ToolCalls, "tool call"))
	case run.StatusResult == nil || !strings.Contains(*run.StatusResult, p.code):
		return errors.New("the answer lacks the code")
	case run.StatusUsage == nil || run.StatusUsage.Tokens == nil:
		return errors.New("the provider reported no usage, so the token budget was not enforced")
	}
	return nil
}
