package acp

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets/internal/remote"
)

// transcript is what an agent said during its prompt.
type transcript struct {
	// session is set for as long as the prompt has no reply.
	session atomic.Pointer[sdk.SessionId]
	// needs says what is worth keeping.
	needs records.Needs

	answer *lines.Head
	calls  []api.ToolUse
	byID   map[string]int
	// garbled is set if an update may have been lost, and refused if a request got an error.
	garbled, refused bool
}

// begin leaves out what an agent says of itself when a session opens.
func (t *transcript) begin(session sdk.SessionId) { t.session.Store(&session) }

// take reads a line of the agent's output, and reports false if it is for the connection.
func (t *transcript) take(line []byte, whole bool) bool {
	if !whole || !jsonx.Valid(line) {
		t.garbled = t.garbled || bytes.Contains(line, []byte("sessionUpdate")) || !whole
		return true
	}
	message := gjson.ParseBytes(line)
	method, session := message.Get("method"), t.session.Load()
	ours := session != nil && message.Get("params.sessionId").Str == string(*session)
	switch {
	case !message.Get("id").Exists():
	case !method.Exists():
		t.refused = t.refused || message.Get("error").IsObject()
		t.session.Store(nil)
		return false
	default:
		if ours && method.Str == sdk.ClientMethodSessionRequestPermission {
			t.note(message.Get("params.toolCall"))
		}
		return false
	}
	if !ours || method.Str != sdk.ClientMethodSessionUpdate {
		return true
	}
	switch update := message.Get("params.update"); update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		if t.answer == nil {
			t.answer = &lines.Head{Limit: api.MaxAnswerBytes + 1} // which is then seen to be too long
		}
		if t.needs.Any(records.NeedAnswer) {
			block := update.Get("content")
			_, _ = t.answer.Write([]byte(cmp.Or(block.Get("text").Str, block.Get("resource.text").Str, block.Get("uri").Str)))
		}
	case "tool_call", "tool_call_update":
		t.note(update)
	}
	return true
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,128}$`)

// note takes a call as failed until it is said to have completed.
func (t *transcript) note(call gjson.Result) {
	id := call.Get("toolCallId").Str
	i, known := t.byID[id]
	if !known {
		if len(t.calls) > records.MaxToolEvents {
			t.garbled = true
			return
		}
		i, t.byID[strings.Clone(id)] = len(t.calls), len(t.calls)
		t.calls = append(t.calls, api.ToolUse{Count: i + 1, IsError: true})
	}
	// A title is for people, and often holds the call's arguments.
	t.calls[i].Name = strings.Clone(cmp.Or(
		call.Get("name").Str, t.calls[i].Name, toolName.FindString(call.Get("title").Str), toolName.FindString(call.Get("kind").Str), string(sdk.ToolKindOther),
	))
	if status := call.Get("status"); status.Type == gjson.String {
		t.calls[i].IsError = status.Str != string(sdk.ToolCallStatusCompleted)
	}
}

func (t *transcript) report(seen *records.Observation, reply *remote.Reply) {
	seen.Lacks(records.NeedToolDetails, "the protocol does not say why a tool failed")
	if t.garbled {
		seen.Lacks(records.NeedAnswer|records.NeedEvents|records.NeedToolCalls, "some of the agent's updates could not be read")
	}
	if reply.ToolCalls = new(len(t.calls)); t.answer != nil {
		reply.Answer = new(string(t.answer.Data))
	}
	// The session is itself evidence, so a run without a call can be told from one without a log.
	seen.Events = records.NewEventLog(t.needs, nil)
	seen.Events.Line(api.EventLine(api.Lifecycle{Phase: "started"}), true)
	for _, call := range t.calls {
		seen.Events.Line(api.EventLine(call), true)
	}
}
