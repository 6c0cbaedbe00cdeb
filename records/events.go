package records

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
)

const (
	// MaxLogBytes bounds how much of a log is searched for events.
	MaxLogBytes = 1 << 30
	// MaxToolEvents bounds the tool events of one record.
	MaxToolEvents = 10_000
	// maxNameBytes bounds a tool's name and its error code.
	maxNameBytes = 1024
	// maxArgumentBytes bounds the arguments that one record keeps.
	maxArgumentBytes = 1 << 20
)

// Events holds the requested facts about a run's events, never their content.
type Events struct {
	// Seen is the number of events of all types.
	Seen     int                   `json:"seen,omitempty"`
	Counts   map[api.EventType]int `json:"counts,omitempty"`
	Tools    []ToolEvent           `json:"tools,omitempty"`
	Metadata []EventMetadata       `json:"metadata,omitempty"`
	// ArgumentKeys lists, under each tool, the arguments that were asked for.
	ArgumentKeys api.Keys `json:"argumentKeys,omitempty"`
	// Truncated marks a log that could not be read whole.
	Truncated bool `json:"truncated,omitempty"`
}

// ToolEvent is one tool call.
type ToolEvent struct {
	Name string `json:"name"`
	// Count is the call's ordinal in the run.
	Count     int    `json:"count"`
	IsError   bool   `json:"isError,omitempty"`
	ErrorCode string `json:"errorCode,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	// Arguments holds the keys that were asked for, if the runtime reported any.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// EventMetadata says when a tool call ended.
type EventMetadata struct {
	Timestamp time.Time     `json:"timestamp"`
	Type      api.EventType `json:"type"`
	Name      string        `json:"name,omitempty"`
	ErrorCode string        `json:"errorCode,omitempty"`
	IsError   bool          `json:"isError,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
}

// EventLog reads a log line by line and keeps the needed facts about its
// events. It is safe for concurrent use.
type EventLog struct {
	needs Needs

	mu                     sync.Mutex
	events                 Events
	scanned, argumentBytes int
	problem                string
}

// NewEventLog returns an EventLog for a trial's needs, and the arguments to keep of each tool.
func NewEventLog(needs Needs, arguments api.Keys) *EventLog {
	log := &EventLog{needs: needs, events: Events{Counts: map[api.EventType]int{}, ArgumentKeys: arguments}}
	for eventType, need := range countNeeds {
		if needs.Any(need) {
			log.events.Counts[eventType] = 0
		}
	}
	return log
}

// Line reads one line, or only the start of a line that is too long.
func (l *EventLog) Line(line []byte, whole bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.scanned += len(line) + 1; l.scanned > MaxLogBytes {
		l.incomplete(fmt.Sprintf("the log is over %d MiB, and its end was not read", MaxLogBytes>>20))
		return
	}
	if !whole {
		if api.ClaimsEvent(line) {
			l.incomplete(fmt.Sprintf("an event is over %d MiB", api.MaxMessageBytes>>20))
		}
		return
	}
	event, err := api.ParseEvent(line)
	switch {
	case err != nil:
		l.incomplete("the log has a malformed event: " + err.Error())
	case event != nil:
		l.add(event)
	}
}

func (l *EventLog) add(event *api.Event) {
	l.events.Seen++
	if l.needs.Any(NeedCount(event.Type)) {
		l.events.Counts[event.Type]++
	}
	if event.Type != api.EventTool || !l.needs.Any(NeedToolEvents) {
		return
	}
	switch tool := event.Tool(); {
	case len(l.events.Tools) == MaxToolEvents:
		l.incomplete(fmt.Sprintf("the run has more than %d tool events", MaxToolEvents))
	case max(len(tool.Name), len(tool.ErrorCode)) > maxNameBytes:
		l.incomplete(fmt.Sprintf("a tool event's name or error code is over %d bytes", maxNameBytes))
	default:
		l.events.Tools = append(l.events.Tools, ToolEvent{tool.Name, tool.Count, tool.IsError, tool.ErrorCode, tool.Truncated, l.arguments(tool)})
		l.events.Metadata = append(l.events.Metadata,
			EventMetadata{event.Timestamp, event.Type, tool.Name, tool.ErrorCode, tool.IsError, tool.Truncated})
	}
}

// arguments selects the keys again, because a runtime may report more than it was asked for.
func (l *EventLog) arguments(tool api.ToolUse) json.RawMessage {
	keys, reported := l.events.ArgumentKeys[tool.Name], gjson.ParseBytes(tool.Arguments)
	if len(keys) == 0 || !reported.IsObject() {
		return nil
	}
	selected := keys.Select(reported)
	if l.argumentBytes += len(selected); l.argumentBytes > maxArgumentBytes {
		l.incomplete(fmt.Sprintf("the tool arguments to keep are over %d MiB", maxArgumentBytes>>20))
		return nil
	}
	return selected
}

func (l *EventLog) incomplete(why string) {
	if l.problem == "" {
		l.problem, l.events.Truncated = why, true
	}
}

func (r *Record) projectEvents(log *EventLog) {
	switch {
	case !r.Collected.Any(NeedEvents):
		return
	case log == nil:
		r.Collected &^= NeedEvents
		return
	case log.problem != "":
		r.lacks(NeedEvents, log.problem)
	case log.events.Seen == 0:
		r.lacks(NeedEvents, "the run emitted no events, so its log cannot show what it did")
		return
	}
	r.Events = log.events
}
