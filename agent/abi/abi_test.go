package abi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const minimal = "abiVersion: v0\nmetadata: {name: a}\nmodel: {provider: openai-compatible, baseURL: \"http://127.0.0.1:1/v1\", name: m}\n" +
	"instructions: \"\"\nexpose: {openai: true, port: \"8080\"}\n"

func load(t *testing.T, text string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "agent.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Load(path)
	return err
}

func TestSnakeCaseKeysLoad(t *testing.T) {
	if err := load(t, strings.NewReplacer("abiVersion", "abi_version", "baseURL", "api_key_env: K, base_url").Replace(minimal)); err != nil {
		t.Error(err)
	}
}

func TestMistakesAreNamedAndSecretsAreNot(t *testing.T) {
	change := func(from, to string) string { return strings.Replace(minimal, from, to, 1) }
	remote := func(more string) string {
		return minimal + "tools: [{name: t, type: mcp, transport: streamable-http, urlEnv: U, " + more + "}]"
	}
	provider := func(keys string) string { return minimal + "context: {providers: [{" + keys + "}]}" }
	for text, want := range map[string]string{
		change("v0", "v1"):                                                      "abiVersion cannot be",
		change("instructions: \"\"\n", ""):                                      `needs "instructions"`,
		change("true", "false"):                                                 "must be true",
		change("8080", "0"):                                                     "at least 1",
		change("name: m", "name: m, apiKeyEnv: sk-hidden"):                      "never its value",
		change("name: m", "name: m, auth: {type: bearer}"):                      "takes only workload",
		minimal + "---\na: 1":                                                   "one document",
		minimal + "tool: []":                                                    `did you mean "tools"`,
		minimal + "tools:":                                                      "must be a list",
		minimal + "tools: [{name: t, command: []}]":                             "needs a command",
		minimal + "tools: [{name: t, urlEnv: U}]":                               "a remote tool needs",
		minimal + "env: [{name: A}, {name: A}]":                                 "listed twice",
		minimal + "brokeredTools: [{name: t}]":                                  "brokeredTools are not supported",
		minimal + "observability: {otel: {endpointEnv: E}}":                     "observability is not supported",
		remote("approval: always"):                                              "approval cannot be",
		remote("headers: [{name: X, value: sk-hidden}]"):                        "use valueEnv",
		remote("headers: [{name: COOKIE, value: hidden}]"):                      "use valueEnv",
		remote("auth: {type: bearer, audience: a}"):                             "auth is",
		provider("type: search"):                                                "the search context provider is not supported",
		provider("type: memory"):                                                "the memory context provider is not supported",
		provider("type: skills, source: mcp, toolRef: t"):                       "skills from MCP are not supported",
		provider("type: skills, source: filesystem, path: /agent/skills/../.."): "a path in /agent/skills",
	} {
		if err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s\ngot %v\nwant %q", text, err, want)
		}
	}
}
