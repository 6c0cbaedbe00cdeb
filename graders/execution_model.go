package graders

import (
	"cmp"
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var executionModelKind = Kind{
	Type: "executionModel",
	Doc:  "The result envelope names this model.",
	New:  func() Check { return &executionModel{} },
}

type executionModel struct {
	// Model is compared with the envelope's execution.model. The default is the trial's own model.
	Model *string `json:"model"`
}

func (*executionModel) Needs() records.Needs        { return records.NeedModel }
func (g *executionModel) Expected() json.RawMessage { return jsonx.Must(g.Model) }

func (g *executionModel) Grade(record *records.Record) (Finding, error) {
	return equal(*g.Model, record.Envelope.Execution.Model)
}

func (*executionModel) Columns() []string { return nil }

func (g *executionModel) Bind(trial Trial) (Check, error) {
	return &executionModel{cmp.Or(g.Model, &trial.Model)}, nil
}
