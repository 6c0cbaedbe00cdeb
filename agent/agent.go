// Package agent is the core of the agent runtime: one tool loop that works
// with any provider and any tools.
package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/kontext-eval/kontext-eval/api"
)

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role Role
	Text string
	// Calls are the tools that an assistant message asks for.
	Calls []ToolCall
	// Results answer the calls of the message before, in a tool message.
	Results []ToolResult
	// Native is an assistant message in its provider's own form, for providers
	// that want parts of it back that the loop does not understand.
	Native json.RawMessage
}

// ToolCall is a model's request for a tool.
type ToolCall struct {
	ID, Name string
	// Arguments is what the model sent, which need not be valid JSON.
	Arguments string
}

// ToolResult is what goes back to the model for one call.
type ToolResult struct {
	CallID, Name string
	Content      string
	// ErrorCode is empty if the call worked.
	ErrorCode string
	Truncated bool
}

// Text is what the model reads, which says if the content was cut.
func (r ToolResult) Text() string {
	if r.Truncated {
		return r.Content + "\n(the result is cut here)"
	}
	return r.Content
}

// Error codes that any tool call can end with.
const (
	CodeUnknownTool = "unknown_tool"
	CodeToolDenied  = "tool_denied"
	// CodeToolUnavailable is for a tool whose server cannot be reached.
	CodeToolUnavailable  = "mcp_unavailable"
	CodeInvalidArguments = "invalid_tool_arguments"
)

// ToolErrorf returns the result of a call that failed.
func ToolErrorf(code, format string, args ...any) ToolResult {
	return ToolResult{ErrorCode: code, Content: fmt.Sprintf(format, args...)}
}

// Tool is something that a model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// Call gets a JSON object. A failure is a result too: the model sees it.
	Call func(ctx context.Context, arguments json.RawMessage) ToolResult
}

var notInAToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// PortableName returns a form of a tool's name that every provider takes.
func PortableName(name string) string {
	const maxBytes = 64
	name = notInAToolName.ReplaceAllString(name, "_")
	return name[:min(len(name), maxBytes)]
}

// Settings are the parts of a request that stay the same in every turn.
type Settings struct {
	Model  string
	System string
	// Temperature is left to the provider when nil.
	Temperature *float64
	// MaxOutputTokens is left to the provider when zero.
	MaxOutputTokens int
	// ReplySchema, if set, asks an OpenAI-compatible server for JSON of that shape.
	ReplySchema json.RawMessage
}

// Request is one turn's question to a model.
type Request struct {
	Settings
	Messages []Message
	Tools    []Tool
}

// StopReason says why a model ended its turn.
type StopReason string

// The reasons that providers map their own to.
const (
	StopEndTurn       StopReason = "end_turn"
	StopToolUse       StopReason = "tool_use"
	StopMaxTokens     StopReason = "max_tokens"
	StopContentFilter StopReason = "content_filter"
	StopRefusal       StopReason = "refusal"
	StopContextWindow StopReason = "context_window"
)

// Response is a model's turn.
type Response struct {
	Message    Message
	StopReason StopReason
	Usage      api.Usage
	RequestID  string
}

// Provider asks a model. Its errors are *api.RunError, and their messages quote
// nothing that the other side sent.
type Provider interface {
	Complete(ctx context.Context, request *Request) (*Response, error)
}
