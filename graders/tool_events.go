package graders

import (
	"encoding/json"
	"fmt"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var toolEventsKind = Kind{
	Type: "toolEvents",
	Doc:  "Exactly this many tool events match. A run without any event cannot pass.",
	New:  func() Check { return &toolEvents{} },
}

type toolEvents struct {
	// Tool says which calls to count.
	Tool toolQuery `json:"tool" required:"true"`
}

type toolQuery struct {
	// Name is the tool's.
	Name string `json:"name" required:"true"`
	// Count is how many calls must match.
	Count int `json:"count" required:"true" min:"0"`
	// IsError selects calls that failed, or that did not.
	IsError *bool `json:"isError,omitempty"`
	// ErrorCode selects calls that failed with this code.
	ErrorCode string `json:"errorCode,omitempty"`
	// Truncated selects calls whose result was cut, or was not.
	Truncated *bool `json:"truncated,omitempty"`
}

func (g *toolEvents) Needs() records.Needs {
	if g.Tool.ErrorCode != "" || g.Tool.Truncated != nil {
		return records.NeedToolEvents | records.NeedToolCount | records.NeedToolDetails
	}
	return records.NeedToolEvents | records.NeedToolCount
}
func (g *toolEvents) Expected() json.RawMessage { return jsonx.Must(g.Tool) }

func (g *toolEvents) Grade(record *records.Record) (Finding, error) {
	want, matching := g.Tool, 0
	named := []records.ToolEvent{}
	for _, call := range record.Events.Tools {
		if call.Name != want.Name {
			continue
		}
		named = append(named, call)
		if matches(want.IsError, call.IsError) && matches(want.Truncated, call.Truncated) &&
			(want.ErrorCode == "" || want.ErrorCode == call.ErrorCode) {
			matching++
		}
	}
	finding := Finding{Pass: matching == want.Count, Observed: jsonx.Must(named)}
	if !finding.Pass {
		finding.Message = fmt.Sprintf("%d of the run's %d tool calls match", matching, len(record.Events.Tools))
	}
	return finding, nil
}

func (g *toolEvents) Negative() bool { return g.Tool.Count == 0 }
