package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/version"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

// cancelGrace is how long an agent has to take a cancellation.
const cancelGrace = time.Second

// child is one process of the agent.
type child struct {
	target     *Target
	program    *process.Piped
	connection *sdk.Connection
	replies    io.Closer
	log        *targets.Log
	// heard may be read once the child has been stopped.
	heard transcript
	// asked is the method of the last request.
	asked string
}

func (t *Target) start(request *targets.Request) *child {
	replies, forward := io.Pipe()
	c := &child{target: t, replies: replies, log: targets.NewLog(&targets.Request{KeepLog: request.KeepLog})}
	c.heard.needs, c.heard.byID = request.Needs, map[string]int{}
	ready := make(chan struct{})
	defer close(ready)
	// Updates are read here, in order: the SDK drops the connection when they come faster than its queue drains.
	stdout := lines.NewSplitter(api.MaxMessageBytes, func(line []byte, whole bool) {
		if <-ready; !c.heard.take(line, whole) {
			_, _ = forward.Write(append(line, '\n'))
		}
	})
	stderr := lines.NewSplitter(targets.LogTailBytes, c.log.Line)
	c.program = process.StartPiped(process.Command{Argv: t.config.Command, Dir: t.config.Workdir, Env: t.env, Stdout: stdout, Stderr: stderr}, func() {
		<-ready
		stdout.Flush()
		stderr.Flush()
		_ = forward.Close()
	})
	c.connection = sdk.NewConnection(c.handle, c.program.Input, replies)
	c.connection.SetLogger(slog.New(slog.DiscardHandler)) // it would quote the agent
	return c
}

func (c *child) stop() {
	_ = c.replies.Close()
	c.program.Stop()
}

// call is a request that returns when ctx ends, even if the agent does not read.
func call[T, P any](ctx context.Context, c *child, method string, params P) (T, error) {
	c.asked = method
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, c.stop) })()
	return sdk.SendRequest[T](c.connection, ctx, method, params)
}

// converse opens a session, which is not part of the run's time, and sends the goal.
func (c *child) converse(ctx context.Context, run *remote.Run) (remote.Reply, error) {
	opening, cancel := context.WithTimeout(ctx, run.Timeout)
	defer cancel()
	agent, err := call[sdk.InitializeResponse](opening, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "kontext-eval", Version: version.String()},
	})
	var session sdk.NewSessionResponse
	switch {
	case err != nil:
	case agent.ProtocolVersion != sdk.ProtocolVersionNumber:
		return remote.Reply{}, fmt.Errorf("it speaks version %d of the protocol", agent.ProtocolVersion)
	case len(c.target.session.McpServers) > 0 && !agent.AgentCapabilities.McpCapabilities.Http:
		return remote.Reply{}, errors.New("it takes no MCP server over HTTP")
	default:
		session, err = call[sdk.NewSessionResponse](opening, c, sdk.AgentMethodSessionNew, c.target.session)
	}
	if opening.Err() != nil {
		return remote.Reply{}, api.Errorf(api.CodeTimeout, "it opened no session within %v", run.Timeout)
	} else if err != nil {
		return remote.Reply{}, err
	}
	c.heard.begin(session.SessionId)
	limited := run.Begin()
	response, err := call[sdk.PromptResponse](limited, c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: session.SessionId, Prompt: []sdk.ContentBlock{sdk.TextBlock(run.Spec.Goal)},
	})
	if err != nil && limited.Err() != nil {
		run.End()
		_ = c.connection.SendNotification(context.WithoutCancel(ctx), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: session.SessionId})
		return remote.Reply{}, limited.Err()
	}
	code, known := stopCodes[response.StopReason]
	if err == nil && !known {
		err = api.Errorf(api.CodeInvalidResponse, "its reply has no known stopReason")
	}
	return remote.Reply{FailureCode: code}, err
}

var stopCodes = map[sdk.StopReason]string{
	sdk.StopReasonEndTurn: "", sdk.StopReasonMaxTokens: api.CodeMaxTokens, sdk.StopReasonMaxTurnRequests: api.CodeTurnLimit,
	sdk.StopReasonRefusal: api.CodeRefusal, sdk.StopReasonCancelled: api.CodeCancelled,
}

// The codes of JSON-RPC errors.
const (
	codeAuthRequired = -32000
	codeInternal     = -32603
)

// finish adds what was heard to the reply, and sorts the agent's errors, whose text goes to the log only.
func (c *child) finish(seen *records.Observation, reply remote.Reply, err error) (remote.Reply, error) {
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	if refused && c.heard.refused {
		c.log.Line([]byte(c.asked+": "+refusal.Message), true)
	}
	c.log.Finish(seen)
	prompted := c.asked == sdk.AgentMethodSessionPrompt
	switch {
	case !refused:
	case c.program.Err != nil:
		err = fmt.Errorf("it could not be started: %w", c.program.Err)
	case !c.heard.refused && prompted:
		reply.FailureCode, err = api.CodeProcessExit, nil
		seen.Hint = fmt.Sprintf("the agent exited with code %d, or gave no reply that can be read; --show-logs shows what it printed", c.program.Exit.Code)
	case !c.heard.refused:
		err = fmt.Errorf("it opened no session, and exited with code %d; --show-logs shows what it printed", c.program.Exit.Code)
	case refusal.Code == codeAuthRequired:
		err = api.Errorf(api.CodeAuthentication, "it asks for authentication; pass its key in passEnv")
	case refusal.Code == codeInternal && prompted:
		reply.FailureCode, err = cmp.Or(gjson.GetBytes(refusal.Data, "code").Str, api.CodeAgentFailed), nil
	default:
		err = fmt.Errorf("it refused %s with error %d; --show-logs shows why", c.asked, refusal.Code)
	}
	c.heard.report(seen, &reply)
	return reply, err
}

// handle answers the agent's requests. This client offers no files and no terminal.
func (c *child) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	// Never allow_always, which an agent may remember for other trials.
	kinds := []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways}
	if c.target.config.AllowPermissions {
		kinds = slices.Insert(kinds, 0, sdk.PermissionOptionKindAllowOnce)
	}
	for _, kind := range kinds {
		if option := gjson.GetBytes(params, fmt.Sprintf("options.#(kind==%q).optionId", kind)); option.Exists() {
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(option.Str))}, nil
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}
