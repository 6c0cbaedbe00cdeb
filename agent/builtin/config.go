package builtin

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/providers"
	"github.com/kontext-eval/kontext-eval/agent/tools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

var toolNames = []string{tools.KnowledgeName, tools.KubernetesName, tools.ShellName}

// loop builds the agent loop that the variables describe.
func (h *Host) loop() (*agent.Loop, *api.RunError) {
	loop := &agent.Loop{
		Settings: agent.Settings{Model: h.Env[api.EnvModel], System: h.Env[api.EnvSystemPrompt]},
		Withheld: toolNames,
		Emit:     h.emit,
	}
	if textx.Blank(h.Env[api.EnvGoal]) || textx.Blank(loop.Settings.Model) {
		return nil, api.Errorf(api.CodeInvalidConfig, "%s and %s must be set", api.EnvGoal, api.EnvModel)
	}
	if keys := h.Env[api.EnvToolArguments]; keys != "" && json.Unmarshal([]byte(keys), &loop.ReportedArguments) != nil {
		return nil, api.Errorf(api.CodeInvalidConfig, `%s must be JSON such as {"lookup": {"id": {}}}`, api.EnvToolArguments)
	}
	err := h.readNumbers(loop)
	if err == nil {
		loop.Provider, err = providers.FromEnvironment(h.Env, h.Client)
	}
	if err == nil {
		loop.Tools, err = h.tools()
	}
	return loop, err
}

func (h *Host) readNumbers(loop *agent.Loop) *api.RunError {
	for _, number := range []struct {
		variable string
		into     *int
	}{
		{"KONTEXT_MAX_TURNS", &loop.Limits.Turns},
		{"KONTEXT_MAX_TOOL_CALLS", &loop.Limits.ToolCalls},
		{"KONTEXT_MAX_TOOL_RESULT_BYTES", &loop.Limits.ToolResultBytes},
		{"KONTEXT_MAX_TOTAL_TOOL_OUTPUT_BYTES", &loop.Limits.ToolOutputBytes},
		{api.EnvBudgetTokens, &loop.Limits.Tokens},
		{api.EnvMaxOutputTokens, &loop.Settings.MaxOutputTokens},
	} {
		if text := strings.TrimSpace(h.Env[number.variable]); text != "" {
			value, err := strconv.Atoi(text)
			if err != nil || value < 0 {
				return api.Errorf(api.CodeInvalidConfig, "%s must be a whole number, 0 or more", number.variable)
			}
			*number.into = value
		}
	}
	if text := strings.TrimSpace(h.Env[api.EnvTemperature]); text != "" {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
			return api.Errorf(api.CodeInvalidConfig, "%s must be a number, 0 or more", api.EnvTemperature)
		}
		loop.Settings.Temperature = &value
	}
	return nil
}

func (h *Host) listedTools() (names []string) {
	for name := range strings.SplitSeq(h.Env[api.EnvTools], ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// tools returns the built-in tools that the run lists, and no others.
func (h *Host) tools() ([]agent.Tool, *api.RunError) {
	var exposed []agent.Tool
	for _, name := range h.listedTools() {
		switch {
		case name == tools.KnowledgeName:
			exposed = append(exposed, tools.ReadKnowledge(h.Knowledge))
		case name == tools.KubernetesName:
			exposed = append(exposed, tools.KubernetesRead(h.Cluster))
		case name == tools.ShellName:
			exposed = append(exposed, tools.Shell(h.Home))
		case h.Env[api.EnvMCPConfig] == "" && h.Env[api.EnvMCPConfigFile] == "":
			return nil, api.Errorf(api.CodeInvalidConfig, "the built-in runtime has no tool %q%s", name, suggest.Hint(name, toolNames))
		}
	}
	return exposed, nil
}

// Check returns the mistake that would end every run on this host, without
// starting or contacting anything. It does not count a missing key.
func (h *Host) Check() *api.RunError {
	config, err := h.MCPConfig()
	if err == nil {
		_, err = h.mcpServers(config)
	}
	if err == nil {
		_, err = h.tools()
	}
	if err == nil {
		_, err = h.loop()
	}
	if err != nil && err.Code == api.CodeMissingCredentials {
		return nil
	}
	return err
}
