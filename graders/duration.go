package graders

import (
	"encoding/json"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var durationKind = Kind{
	Type: "duration",
	Doc:  "The run took no longer than this. Waiting for a worker, collection and judging do not count.",
	New:  func() Check { return &duration{} },
}

type duration struct {
	// MaxDuration is a Go duration such as 20s.
	MaxDuration api.Duration `json:"maxDuration" required:"true"`
}

func (*duration) Needs() records.Needs        { return records.NeedDuration }
func (g *duration) Expected() json.RawMessage { return jsonx.Must(g.millis()) }
func (g *duration) millis() int64             { return time.Duration(g.MaxDuration).Milliseconds() }

func (g *duration) Grade(record *records.Record) (Finding, error) {
	finding := Finding{Pass: record.DurationMillis <= g.millis(), Observed: jsonx.Must(record.DurationMillis)}
	if !finding.Pass {
		finding.Message = "the run took too long (in milliseconds)"
	}
	return finding, nil
}

func (*duration) Negative() bool { return true }
