package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// EventVersion is the apiVersion of a log line that is an event.
const EventVersion = "kontext.dev/event/v1alpha1"

// EventType says what an event's data holds.
type EventType string

// The types of event.
const (
	EventLifecycle EventType = "lifecycle"
	EventOutput    EventType = "output"
	EventUsage     EventType = "usage"
	EventError     EventType = "error"
	EventTool      EventType = "tool"
)

// Event is one step of a run, written as a line of its log.
type Event struct {
	APIVersion string          `json:"apiVersion"`
	Timestamp  time.Time       `json:"timestamp"`
	Type       EventType       `json:"type"`
	Data       json.RawMessage `json:"data"`
}

// EventData is the data of one type of event.
type EventData interface{ EventType() EventType }

// Lifecycle is the data of a lifecycle event. Its phase decides which of the
// other fields are set.
type Lifecycle struct {
	Phase          string   `json:"phase"`
	RunName        string   `json:"runName,omitempty"`
	AgentName      string   `json:"agentName,omitempty"`
	Provider       string   `json:"provider,omitempty"`
	Model          string   `json:"model,omitempty"`
	Count          int      `json:"count,omitempty"`
	Names          []string `json:"names,omitempty"`
	Turn           int      `json:"turn,omitempty"`
	StopReason     string   `json:"stopReason,omitempty"`
	DurationMillis *int64   `json:"durationMillis,omitempty"`
}

// TurnUsage is the data of a usage event.
type TurnUsage struct {
	Turn  int   `json:"turn"`
	Usage Usage `json:"usage"`
}

// ToolUse is the data of a tool event.
type ToolUse struct {
	Name string `json:"name"`
	// Count is the call's ordinal in the run, from 1.
	Count          int    `json:"count"`
	IsError        bool   `json:"isError"`
	Truncated      bool   `json:"truncated"`
	ErrorCode      string `json:"errorCode,omitempty"`
	CallID         string `json:"callId,omitempty"`
	DurationMillis int64  `json:"durationMillis"`
	OutputBytes    int    `json:"outputBytes"`
	// Arguments holds the keys that EnvToolArguments asks for.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// EventType implements EventData.
func (Lifecycle) EventType() EventType { return EventLifecycle }

// EventType implements EventData.
func (TurnUsage) EventType() EventType { return EventUsage }

// EventType implements EventData.
func (ToolUse) EventType() EventType { return EventTool }

// EventType implements EventData.
func (*Output) EventType() EventType { return EventOutput }

// EventType implements EventData.
func (*RunError) EventType() EventType { return EventError }

// EventLine returns the log line, with its newline, of an event that happens now.
func EventLine(data EventData) []byte {
	event := Event{EventVersion, time.Now().UTC(), data.EventType(), jsonx.Must(data)}
	return append(jsonx.Must(event), '\n')
}

// Tool returns the parts of a tool event's data that graders may ask about.
func (e *Event) Tool() ToolUse {
	data := gjson.ParseBytes(e.Data)
	return ToolUse{
		Name:      data.Get("name").String(),
		Count:     int(data.Get("count").Int()),
		IsError:   data.Get("isError").Bool(),
		Truncated: data.Get("truncated").Bool(),
		ErrorCode: data.Get("errorCode").String(),
		Arguments: json.RawMessage(data.Get("arguments").Raw),
	}
}

var eventClaim = regexp.MustCompile(`"apiVersion"\s*:\s*"kontext\.dev\\?/event\\?/v1alpha1"`)

// ClaimsEvent reports whether a log line, or the start of one, presents itself
// as an event. An event that other text ran into counts, so that it is noticed
// and not lost; one quoted inside a JSON log line or an envelope does not.
func ClaimsEvent(line []byte) bool {
	if !bytes.Contains(line, []byte("kontext.dev")) || !eventClaim.Match(line) {
		return false
	}
	if jsonx.Valid(line) {
		return gjson.GetBytes(line, "apiVersion").Str == EventVersion
	}
	return !bytes.HasPrefix(bytes.TrimSpace(line), []byte(EnvelopePrefix))
}

// ParseEvent reads a log line. It returns nil for a line that does not claim to
// be an event, and an error, which quotes nothing, for a malformed one.
func ParseEvent(line []byte) (*Event, error) {
	if !ClaimsEvent(line) {
		return nil, nil
	}
	event, err := jsonx.Strict[Event](line)
	if err != nil || event.Timestamp.IsZero() {
		return nil, errors.New("an event must be one JSON object on a line, with exactly apiVersion, an RFC 3339 timestamp, type and data")
	}
	rules, known := eventRules[event.Type]
	if !known {
		return nil, errors.New("an event's type must be lifecycle, output, usage, error or tool")
	}
	data := gjson.ParseBytes(event.Data)
	for _, rule := range rules {
		if !rule.valid(data.Get(rule.field)) {
			return nil, fmt.Errorf("the data of %s events needs a valid %q", event.Type, rule.field)
		}
	}
	return &event, nil
}

type eventRule struct {
	field string
	valid func(gjson.Result) bool
}

var eventRules = map[EventType][]eventRule{
	EventLifecycle: {{"phase", isText}},
	EventOutput:    {{"mediaType", isText}, {"value", gjson.Result.Exists}},
	EventUsage:     {{"turn", isOrdinal}, {"usage", gjson.Result.IsObject}},
	EventError:     {{"code", isText}, {"message", isString}},
	EventTool: {
		{"name", isText}, {"count", isOrdinal},
		{"isError", gjson.Result.IsBool}, {"truncated", gjson.Result.IsBool},
		{"errorCode", func(v gjson.Result) bool { return v.Type == gjson.Null || isString(v) }},
	},
}

func isString(v gjson.Result) bool { return v.Type == gjson.String }
func isText(v gjson.Result) bool   { return isString(v) && v.Str != "" }
func isOrdinal(v gjson.Result) bool {
	return v.Type == gjson.Number && v.Num >= 1 && v.Num == float64(v.Int())
}
