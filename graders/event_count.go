package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var eventCountKind = Kind{
	Type: "eventCount",
	Doc:  "The log has exactly this many events of a type. A run without any event cannot pass.",
	New:  func() Check { return &eventCount{} },
}

type eventCount struct {
	// Event says what to count.
	Event eventQuery `json:"event" required:"true"`
}

type eventQuery struct {
	// Type selects the events.
	Type api.EventType `json:"type" required:"true" enum:"lifecycle,output,usage,error,tool"`
	// Count is how many there must be.
	Count int `json:"count" required:"true" min:"0"`
}

func (g *eventCount) Needs() records.Needs      { return records.NeedCount(g.Event.Type) }
func (g *eventCount) Expected() json.RawMessage { return jsonx.Must(g.Event.Count) }

func (g *eventCount) Grade(record *records.Record) (Finding, error) {
	return equal(g.Event.Count, record.Events.Counts[g.Event.Type])
}

func (g *eventCount) Negative() bool { return g.Event.Count == 0 }
