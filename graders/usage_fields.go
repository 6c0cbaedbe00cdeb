package graders

import (
	"encoding/json"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var usageFieldsKind = Kind{
	Type: "usageFields",
	Doc:  "Each of these usage fields was measured. A measured zero counts.",
	New:  func() Check { return &usageFields{} },
}

type usageFields struct {
	// Fields lists what must have been measured.
	Fields []string `json:"usageFields" required:"true" unique:"true" enum:"tokens,inputTokens,outputTokens,dollars"`
}

func (*usageFields) Needs() records.Needs        { return records.NeedUsage }
func (g *usageFields) Expected() json.RawMessage { return jsonx.Must(g.Fields) }

func (g *usageFields) Grade(record *records.Record) (Finding, error) {
	var usage api.StatusUsage
	if record.StatusUsage != nil {
		usage = *record.StatusUsage
	}
	measured := map[string]bool{
		"tokens": usage.Tokens != nil, "inputTokens": usage.InputTokens != nil,
		"outputTokens": usage.OutputTokens != nil, "dollars": usage.Dollars != nil,
	}
	var missing []string
	for _, field := range g.Fields {
		if !measured[field] {
			missing = append(missing, field)
		}
	}
	finding := Finding{Pass: len(missing) == 0, Observed: jsonx.Must(usage)}
	if !finding.Pass {
		finding.Message = "not measured: " + strings.Join(missing, ", ")
	}
	return finding, nil
}
