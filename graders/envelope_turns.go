package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var envelopeTurnsKind = Kind{
	Type: "envelopeTurns",
	Doc:  "The run took exactly this many turns.",
	New:  func() Check { return &envelopeTurns{} },
}

type envelopeTurns struct {
	// Turns is the number of requests to the model.
	Turns int `json:"turns" required:"true" min:"0"`
}

func (*envelopeTurns) Needs() records.Needs        { return records.NeedTurns }
func (g *envelopeTurns) Expected() json.RawMessage { return jsonx.Must(g.Turns) }

func (g *envelopeTurns) Grade(record *records.Record) (Finding, error) {
	return equal(g.Turns, *record.Envelope.Execution.Turns)
}
