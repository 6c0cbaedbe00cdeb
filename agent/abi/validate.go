package abi

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// SkillsFolder holds the skills of an image.
const SkillsFolder = Root + "/skills"

func (c *Config) validate() (faults api.Faults) {
	if c.Instructions == nil {
		faults.Addf("instructions", `the agent needs "instructions", which may be ""`)
	}
	if !c.Expose.OpenAI {
		faults.Addf("expose.openai", "expose.openai must be true")
	}
	if _, err := api.ParseEndpoint(c.Model.BaseURL); err != nil {
		faults.Addf("model.baseURL", "baseURL %v", err)
	}
	if auth := c.Model.Auth; auth != nil && (auth.Type != AuthWorkload || c.Model.APIKeyEnv != "") {
		faults.Addf("model.auth", "model.auth takes only %s, in place of apiKeyEnv", AuthWorkload)
	}
	c.Model.Auth.validate("model.auth", &faults)
	for i, variable := range c.Env {
		if slices.ContainsFunc(c.Env[:i], func(other Variable) bool { return other.Name == variable.Name }) {
			faults.Addf(fmt.Sprint("env.", i), "this variable is listed twice")
		}
	}
	for i, tool := range c.Tools {
		tool.validate(fmt.Sprint("tools.", i), &faults)
	}
	for i, provider := range c.Context.Providers {
		provider.validate(fmt.Sprint("context.providers.", i), &faults)
	}
	if len(c.BrokeredTools) > 0 {
		faults.Addf("brokeredTools", "brokeredTools are not supported")
	}
	if c.Observability.OTel.EndpointEnv+c.Observability.Logs.LevelEnv != "" {
		faults.Addf("observability", "observability is not supported")
	}
	return faults
}

func (a *Auth) validate(at string, faults *api.Faults) {
	if a != nil && ((a.Type == AuthBearer) != (a.TokenEnv != "") || (a.Type == AuthWorkload) == textx.Blank(a.Audience)) {
		faults.Addf(at, "auth is {type: %s, tokenEnv} or {type: %s, audience}", AuthBearer, AuthWorkload)
	}
}

var (
	keyLike       = regexp.MustCompile(`^(sk[-_]|ghp_|github_pat_|xoxb-|AKIA)`)
	secretHeaders = regexp.MustCompile(`(?i)^((proxy-)?authorization|(set-)?cookie|(x-)?api-key|(ocp-apim-)?subscription-key|x-functions-key)$`)
)

func (t *Tool) validate(at string, faults *api.Faults) {
	switch remote := t.Transport == "streamable-http" || t.URLEnv != ""; {
	case remote && (t.Type != "mcp" || t.Transport != "streamable-http" || t.URLEnv == "" || len(t.Command)+len(t.Env) > 0):
		faults.Addf(at, "a remote tool needs type: mcp, transport: streamable-http and urlEnv, and takes no command or env")
	case !remote && (len(t.Command) == 0 || slices.ContainsFunc(t.Command, textx.Blank)):
		faults.Addf(at+".command", "a stdio tool needs a command, with no empty item")
	case !remote && (len(t.Headers) > 0 || t.Auth != nil):
		faults.Addf(at, "a stdio tool takes no headers or auth")
	}
	t.Auth.validate(at+".auth", faults)
	for i, header := range t.Headers {
		switch field := fmt.Sprint(at, ".headers.", i); {
		case !httpguts.ValidHeaderFieldName(header.Name) || !httpguts.ValidHeaderFieldValue(header.Value):
			faults.Addf(field, "this is no valid HTTP header")
		case (header.Value == "") == (header.ValueEnv == ""):
			faults.Addf(field, "a header needs exactly one of value and valueEnv")
		case t.Auth != nil && strings.EqualFold(header.Name, "Authorization"):
			faults.Addf(field, "auth sets the Authorization header already")
		case header.Value != "" && (keyLike.MatchString(header.Value) || secretHeaders.MatchString(header.Name)):
			faults.Addf(field, "a credential cannot be written here; use valueEnv")
		}
	}
}

func (p *Provider) validate(at string, faults *api.Faults) {
	switch {
	case p.Type != "skills":
		faults.Addf(at+".type", "the %s context provider is not supported", p.Type)
	case p.Source == "mcp":
		faults.Addf(at+".source", "skills from MCP are not supported")
	case p.Source == "" || !strings.HasPrefix(path.Clean(p.Path)+"/", SkillsFolder+"/"):
		faults.Addf(at+".path", "skills need source: filesystem and a path in %s", SkillsFolder)
	}
}
