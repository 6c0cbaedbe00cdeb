// Package catalog names the adapters.
package catalog

import (
	"fmt"
	"strings"

	"github.com/kontext-eval/kontext-eval/agent/serve"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// Adapter is a program that serves an agent.
type Adapter struct {
	Name string
	// Folder holds its main package, from the root of the checkout.
	Folder string
	// Framework is the module that runs the agent, which the core must not import.
	Framework string
	// Protocols and Features list what it supports.
	Protocols, Features []string
}

// coreFeatures come with the Spec that every factory gets.
var coreFeatures = []string{"stdio MCP", "remote MCP", "filesystem skills", "workload identity"}

// Adapters lists them all. The first is the default.
var Adapters = []Adapter{
	{"builtin", "cmd/kontext-agent", "", serve.Protocols, coreFeatures},
	{"eino", "adapters/eino", "github.com/cloudwego/eino", serve.Protocols, coreFeatures},
	{"fantasy", "adapters/fantasy", "charm.land/fantasy", serve.Protocols, coreFeatures},
}

// Describe has a line for each adapter, with what it supports.
func Describe() (text string) {
	for _, adapter := range Adapters {
		text += fmt.Sprintf("%s: %s; %s\n", adapter.Name, strings.Join(adapter.Protocols, ", "), strings.Join(adapter.Features, ", "))
	}
	return text
}

// Find returns the adapter with a name.
func Find(name string) (Adapter, error) {
	var names []string
	for _, adapter := range Adapters {
		if names = append(names, adapter.Name); adapter.Name == name {
			return adapter, nil
		}
	}
	return Adapter{}, fmt.Errorf("there is no adapter %q%s", name, suggest.Hint(name, names))
}
