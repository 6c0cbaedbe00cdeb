package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var envelopeOutcomeKind = Kind{
	Type: "envelopeOutcome",
	Doc:  "The result envelope reports this outcome.",
	New:  func() Check { return &envelopeOutcome{} },
}

type envelopeOutcome struct {
	// Outcome is the runtime's own account of the run.
	Outcome api.Outcome `json:"outcome" required:"true" enum:"Succeeded,Failed"`
}

func (*envelopeOutcome) Needs() records.Needs        { return records.NeedOutcome }
func (g *envelopeOutcome) Expected() json.RawMessage { return jsonx.Must(g.Outcome) }

func (g *envelopeOutcome) Grade(record *records.Record) (Finding, error) {
	return equal(g.Outcome, record.Envelope.Outcome)
}
