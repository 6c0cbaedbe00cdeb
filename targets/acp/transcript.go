package acp

import (
	"bytes"
	"cmp"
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
	listening atomic.Bool
	// needs says what is worth keeping.
	needs records.Needs

	answer *lines.Head
	calls  []api.ToolUse
	byID   map[string]int
	// garbled is set if an update may have been lost, and refused if a request got an error.
	garbled, refused bool
}

// begin leaves out what an agent says of itself when a session opens.
func (t *transcript) begin() { t.listening.Store(true) }

// take reads a line of the agent's output, and reports false if it is for the connection.
func (t *transcript) take(line []byte, whole bool) bool {
	if !whole || !jsonx.Valid(line) {
		t.garbled = t.garbled || bytes.Contains(line, []byte("sessionUpdate")) || !whole
		return true
	}
	message := gjson.ParseBytes(line)
	method := message.Get("method")
	if !method.Exists() {
		t.refused = t.refused || message.Get("error").IsObject()
	}
	if message.Get("id").Exists() {
		if method.Str == sdk.ClientMethodSessionRequestPermission {
			t.note(message.Get("params.toolCall"))
		}
		return false
	}
	if method.Str != sdk.ClientMethodSessionUpdate || !t.listening.Load() {
		return true
	}
	switch update := message.Get("params.update"); update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		if t.answer == nil {
			t.answer = &lines.Head{Limit: api.MaxAnswerBytes + 1} // which is then seen to be too long
		}
		if t.needs.Any(records.NeedAnswer) {
			_, _ = t.answer.Write([]byte(update.Get("content.text").Str))
		}
	case "tool_call", "tool_call_update":
		t.note(update)
	}
	return true
}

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
	// A title is for people, and later ones often add the call's arguments.
	t.calls[i].Name = strings.Clone(cmp.Or(call.Get("name").Str, t.calls[i].Name, call.Get("title").Str))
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
