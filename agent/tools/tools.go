// Package tools has the built-in runtime's tools. Each is given the little of
// the outside world that it may touch, so it behaves alike in a Pod and in process.
package tools

import (
	"context"
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// The names of the built-in tools.
const (
	KnowledgeName  = "read_knowledge"
	KubernetesName = "kubernetes_read"
	ShellName      = "shell"
)

// MaxOutputBytes bounds what a tool reads from one source. More is cut, and the
// result is marked as truncated.
const MaxOutputBytes = 1 << 20

// typed makes a tool's Call from a function of its decoded arguments.
func typed[A any](call func(context.Context, A) agent.ToolResult) func(context.Context, json.RawMessage) agent.ToolResult {
	return func(ctx context.Context, raw json.RawMessage) agent.ToolResult {
		arguments, err := jsonx.Strict[A](raw)
		if err != nil {
			return agent.ToolErrorf(agent.CodeInvalidArguments, "the arguments do not fit the tool's schema: %v", err)
		}
		return call(ctx, arguments)
	}
}
