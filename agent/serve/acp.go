package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/agent/mcptools"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/internal/version"
)

// maxChunkBytes bounds one piece of an answer.
const maxChunkBytes = 4096

// acpAgent is a child of an ACP supervisor, with one session.
type acpAgent struct {
	*builder
	baseURL, token string
	connection     *acp.Connection

	mu      sync.Mutex
	claimed bool
	id      acp.SessionId
	runtime *instance
	history []agent.Message
}

func serveACP(ctx context.Context, b *builder, in io.Reader, out io.Writer) error {
	a := &acpAgent{builder: b, baseURL: os.Getenv("AGENTKIT_ACP_PROVIDER_BASE_URL"), token: strings.TrimSpace(os.Getenv("AGENTKIT_ACP_PROVIDER_TOKEN"))}
	switch _, urlErr := loopbackURL(a.baseURL); {
	case os.Getenv("AGENTKIT_ACP_AGENT_CONFIGURATION_DIGEST") != b.config.Digest:
		return errors.New("AGENTKIT_ACP_AGENT_CONFIGURATION_DIGEST must be sha256: and the digest of the agent's file")
	case os.Getenv("AGENTKIT_ACP_MODEL") != b.config.Model.Name:
		return errors.New("AGENTKIT_ACP_MODEL must be the agent's model.name")
	case urlErr != nil:
		return fmt.Errorf("AGENTKIT_ACP_PROVIDER_BASE_URL %w", urlErr)
	case a.token == "":
		return errors.New("AGENTKIT_ACP_PROVIDER_TOKEN is empty or not set")
	case len(b.config.Tools) > 0:
		return errors.New("an agent with tools of its own cannot be served over ACP; its supervisor brings them")
	}
	gate := newACPGate(out)
	a.connection = acp.NewConnection(a.handle, gate, gate.passed)
	a.connection.SetLogger(slog.New(slog.DiscardHandler)) // it would quote messages
	gate.run(ctx, in)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.runtime != nil {
		a.runtime.Close()
	}
	return nil
}

func loopbackURL(address string) (*url.URL, error) {
	parsed, err := api.ParseEndpoint(address)
	if err == nil && (!isLoopback(parsed.Hostname()) || strings.Contains(address, "?")) {
		err = errors.New("must be a loopback URL without a query")
	}
	return parsed, err
}

// The codes of JSON-RPC errors.
const (
	codeParse         = -32700
	codeInvalid       = -32600
	codeInvalidParams = -32602
	codeInternal      = -32603
	codeCancelled     = -32800
)

func badParams(message string) *acp.RequestError {
	return &acp.RequestError{Code: codeInvalidParams, Message: message}
}

func runError(err *api.RunError) *acp.RequestError {
	f := failureOf(err)
	return &acp.RequestError{Code: codeInternal, Message: f.message, Data: jsonx.Must(map[string]string{"code": f.code})}
}

func (a *acpAgent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	switch params := gjson.ParseBytes(raw); method {
	case acp.AgentMethodInitialize:
		if !validInitialize(params) {
			return nil, badParams("protocolVersion must be a whole number from 0 to 65535")
		}
		return json.RawMessage(`{"protocolVersion":1,"agentCapabilities":{"loadSession":false,` +
			`"promptCapabilities":{"image":false,"audio":false,"embeddedContext":false},"mcpCapabilities":{"http":true},"sessionCapabilities":{},"auth":{}},` +
			`"agentInfo":` + string(jsonx.Must(acp.Implementation{Name: "agentkit", Title: &a.config.Metadata.Name, Version: version.String()})) + `}`), nil
	case acp.AgentMethodSessionNew:
		return a.newSession(ctx, params)
	case acp.AgentMethodSessionPrompt:
		return a.prompt(ctx, params)
	}
	return nil, acp.NewMethodNotFound(method)
}

func validInitialize(params gjson.Result) bool {
	_, err := strconv.ParseUint(params.Get("protocolVersion").Raw, 10, 16)
	return err == nil
}

// newSession reads its parameters itself, because the SDK's types drop a server
// that they cannot decode.
func (a *acpAgent) newSession(ctx context.Context, params gjson.Result) (*acp.NewSessionResponse, *acp.RequestError) {
	servers, err := sessionServers(params)
	a.mu.Lock()
	taken := a.claimed
	a.claimed = taken || err == nil
	a.mu.Unlock()
	if taken {
		return nil, &acp.RequestError{Code: codeInvalid, Message: "this process has its one session already"}
	} else if err != nil {
		return nil, badParams(err.Error())
	}
	id := acp.SessionId("agentkit-" + randomHex(32))
	built, err := a.assemble(ctx, a.baseURL, fixedCredential(a.token), servers, func(call agent.ToolCall) func(bool) { return a.announce(id, call) })
	a.mu.Lock()
	defer a.mu.Unlock()
	switch a.claimed = err == nil; {
	case err == nil:
		a.id, a.runtime = id, built
		return &acp.NewSessionResponse{SessionId: id}, nil
	case ctx.Err() != nil:
		return nil, &acp.RequestError{Code: codeCancelled, Message: "the request was cancelled"}
	}
	return nil, runError(startFailure(err))
}

func sessionServers(params gjson.Result) ([]mcptools.Server, error) {
	cwd, list := params.Get("cwd").Str, params.Get("mcpServers")
	named, _ := os.Stat(cwd)
	own, _ := os.Stat(".")
	switch {
	case !filepath.IsAbs(cwd) || !os.SameFile(named, own) || len(params.Get("additionalDirectories").Array()) > 0:
		return nil, errors.New("cwd must be the absolute path of this process's folder, with no additionalDirectories")
	case !list.IsArray() || len(list.Array()) > 1:
		return nil, errors.New("mcpServers must be a list of at most one server")
	case len(list.Array()) == 0:
		return nil, nil
	}
	spec, header := list.Array()[0], http.Header{}
	for _, entry := range spec.Get("headers").Array() {
		header.Add(entry.Get("name").Str, entry.Get("value").Str)
	}
	address, err := loopbackURL(spec.Get("url").Str)
	token, bearer := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	if err != nil || spec.Get("type").Str != "http" || textx.Blank(spec.Get("name").Str) || !bearer || textx.Blank(token) {
		return nil, errors.New("an MCP server needs type http, a name, a loopback URL without a query, and a bearer token in its Authorization header")
	}
	return []mcptools.Server{{Name: spec.Get("name").Str, URL: address, Header: func(context.Context) (http.Header, error) { return header, nil }}}, nil
}

var toolTitle = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,128}$`)

// announce reports a call, without its arguments or result.
func (a *acpAgent) announce(session acp.SessionId, call agent.ToolCall) (ended func(failed bool)) {
	id, title := acp.ToolCallId("tool-"+randomHex(32)), cmp.Or(toolTitle.FindString(call.Name), "Tool call")
	a.update(session, acp.StartToolCall(id, title, acp.WithStartKind(acp.ToolKindOther), acp.WithStartStatus(acp.ToolCallStatusInProgress)))
	return func(failed bool) {
		status := acp.ToolCallStatusCompleted
		if failed {
			status = acp.ToolCallStatusFailed
		}
		a.update(session, acp.UpdateToolCall(id, acp.WithUpdateTitle(title), acp.WithUpdateKind(acp.ToolKindOther), acp.WithUpdateStatus(status)))
	}
}

func (a *acpAgent) update(session acp.SessionId, update acp.SessionUpdate) {
	// If the supervisor has gone, its end of standard input closes too.
	_ = a.connection.SendNotification(context.Background(), acp.ClientMethodSessionUpdate, acp.SessionNotification{SessionId: session, Update: update})
}

func (a *acpAgent) prompt(ctx context.Context, params gjson.Result) (*acp.PromptResponse, *acp.RequestError) {
	a.mu.Lock()
	id, runtime, history := a.id, a.runtime, a.history
	a.mu.Unlock()
	if runtime == nil || params.Get("sessionId").Str != string(id) {
		return nil, badParams("there is no such session")
	}
	text, err := promptText(params.Get("prompt"))
	if err != nil {
		return nil, badParams(err.Error())
	}
	messages := append(slices.Clip(history), userMessage(text))
	result := runtime.run(ctx, &Request{Conversation: messages, SessionID: string(id)})
	if ctx.Err() != nil {
		return &acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil
	} else if result.Err != nil {
		return nil, runError(result.Err)
	}
	for rest := result.Answer; rest != ""; {
		chunk := textx.Clip(rest, maxChunkBytes)
		a.update(id, acp.UpdateAgentMessageText(chunk))
		rest = rest[len(chunk):]
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.history = slices.DeleteFunc(append(messages, agent.Message{Role: agent.RoleAssistant, Text: result.Answer}), func(m agent.Message) bool { return !inHistory(m) })
	return &acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, nil
}

func promptText(blocks gjson.Result) (string, error) {
	var parts []string
	for _, block := range blocks.Array() {
		switch kind, name, uri := block.Get("type").Str, block.Get("name").Str, block.Get("uri").Str; {
		case kind == "text" && !textx.Blank(block.Get("text").Str):
			parts = append(parts, block.Get("text").Str)
		case kind == "resource_link" && name != "" && uri != "":
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("Resource %s: %s %s", name, uri, block.Get("mimeType").Str)))
		default:
			return "", errors.New("each block of a prompt must be text that is not blank, or a resource_link with a name and a uri")
		}
	}
	if !blocks.IsArray() || len(parts) == 0 {
		return "", errors.New("prompt must be a list of blocks")
	}
	return strings.Join(parts, "\n"), nil
}
