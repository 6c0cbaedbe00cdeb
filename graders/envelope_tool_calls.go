package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var envelopeToolCallsKind = Kind{
	Type: "envelopeToolCalls",
	Doc:  "The run made exactly this many tool calls.",
	New:  func() Check { return &envelopeToolCalls{} },
}

type envelopeToolCalls struct {
	// ToolCalls is the number of calls, failed ones included.
	ToolCalls int `json:"toolCalls" required:"true" min:"0"`
}

func (*envelopeToolCalls) Needs() records.Needs        { return records.NeedToolCalls }
func (g *envelopeToolCalls) Expected() json.RawMessage { return jsonx.Must(g.ToolCalls) }

func (g *envelopeToolCalls) Grade(record *records.Record) (Finding, error) {
	return equal(g.ToolCalls, *record.Envelope.Execution.ToolCalls)
}

func (g *envelopeToolCalls) Negative() bool { return g.ToolCalls == 0 }
