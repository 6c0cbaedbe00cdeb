package graders

import (
	"encoding/json"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var envelopeErrorCodeKind = Kind{
	Type: "envelopeErrorCode",
	Doc:  "The run failed with this error code in its result envelope.",
	New:  func() Check { return &envelopeErrorCode{} },
}

type envelopeErrorCode struct {
	// ErrorCode is compared with the envelope's error.code. A code of the built-in runtime also matches AgentKit's for the same failure.
	ErrorCode string `json:"errorCode" required:"true"`
}

func (*envelopeErrorCode) Needs() records.Needs        { return records.NeedErrorCode }
func (g *envelopeErrorCode) Expected() json.RawMessage { return jsonx.Must(g.ErrorCode) }

func (g *envelopeErrorCode) Grade(record *records.Record) (Finding, error) {
	if record.Envelope == nil || record.Envelope.Error.Code == "" {
		return Finding{Message: "the envelope has no error code"}, nil
	}
	code := record.Envelope.Error.Code
	return Finding{Pass: g.ErrorCode == code || g.ErrorCode == api.CanonicalCode(code), Observed: jsonx.Must(code)}, nil
}
