package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var terminalPhaseKind = Kind{
	Type: "terminalPhase",
	Doc:  "The run ended in this phase.",
	New:  func() Check { return &terminalPhase{} },
}

type terminalPhase struct {
	// Phase is the phase in which the run must end.
	Phase api.Phase `json:"phase" required:"true" enum:"Succeeded,Failed,BudgetExceeded"`
}

func (*terminalPhase) Needs() records.Needs        { return records.NeedPhase }
func (g *terminalPhase) Expected() json.RawMessage { return jsonx.Must(g.Phase) }

func (g *terminalPhase) Grade(record *records.Record) (Finding, error) {
	return equal(g.Phase, record.TerminalPhase)
}
