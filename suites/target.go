package suites

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

func (l *loader) loadTarget(spec *TargetSpec, node strictyaml.Node) TargetSpec {
	target := *spec
	target.Type = cmp.Or(target.Type, "local")
	target.Workdir, _ = l.locate(node.Near("workdir"), target.Workdir, true)
	for i, name := range target.PassEnv {
		l.checkVariableName(node.Near(fmt.Sprint("passEnv.", i)), name, "passEnv takes the names of variables, such as SEARCH_KEY")
	}
	l.checkEndpoint(node, "url", target.URL)
	const tokenName = "tokenEnv takes the name of a variable, such as AGENT_TOKEN, not its value"
	l.checkVariableName(node.Near("tokenEnv"), target.TokenEnv, tokenName)
	for i, server := range target.MCPServers {
		at := node.Near(fmt.Sprint("mcpServers.", i))
		l.checkEndpoint(at, "url", server.URL)
		l.checkVariableName(at.Near("tokenEnv"), server.TokenEnv, tokenName)
	}
	for key := range node.Entries() {
		if owners := targetKeys[key.Text()]; owners != nil && !slices.Contains(owners, target.Type) {
			key.Errorf("%s is for target %s", key.Text(), strings.Join(owners, " or "))
		}
	}
	return target
}

// HTTPTargets lists the types of target that have a URL.
var HTTPTargets = []string{"openai", "foundry", "orka"}

// targetKeys says which types take a key. One suite may hold the keys of both local and kubernetes.
var targetKeys = map[string][]string{
	"url": HTTPTargets, "tokenEnv": HTTPTargets,
	"command": {"acp"}, "env": {"acp"}, "mcpServers": {"acp"}, "allowPermissions": {"acp"},
	"passEnv": {"local", "kubernetes", "acp"}, "hostCommands": {"local", "kubernetes"},
}
