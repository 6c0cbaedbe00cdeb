package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var podExitCodeKind = Kind{
	Type: "podExitCode",
	Doc:  "The runtime's process exited with this code.",
	New:  func() Check { return &podExitCode{} },
}

type podExitCode struct {
	// ExitCode is the process's own, or 128 plus the signal that killed it.
	ExitCode int `json:"exitCode" required:"true" min:"0" max:"255"`
}

func (*podExitCode) Needs() records.Needs        { return records.NeedExitCode }
func (g *podExitCode) Expected() json.RawMessage { return jsonx.Must(g.ExitCode) }

func (g *podExitCode) Grade(record *records.Record) (Finding, error) {
	return equal(g.ExitCode, *record.PodExitCode)
}
