package graders

import (
	"encoding/json"
	"errors"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var structuredOutputKind = Kind{
	Type: "structuredOutput",
	Doc:  "The run's output is present or absent, valid JSON, or of a media type.",
	New:  func() Check { return &structuredOutput{} },
}

type structuredOutput struct {
	// Want takes one or more tests, all of which must hold.
	Want outputShape `json:"structuredOutput" required:"true"`
}

type outputShape struct {
	// Present says whether the run has an output.
	Present *bool `json:"present,omitempty"`
	// Valid says whether the output's value is JSON. A text answer is a JSON string.
	Valid *bool `json:"valid,omitempty"`
	// MediaType is compared with the output's own.
	MediaType *string `json:"mediaType,omitempty"`
}

func (*structuredOutput) Needs() records.Needs        { return records.NeedOutput }
func (g *structuredOutput) Expected() json.RawMessage { return jsonx.Must(g.Want) }

func (g *structuredOutput) Prepare() (faults api.Faults) {
	if g.Want == (outputShape{}) {
		faults.Addf("structuredOutput", "structuredOutput needs at least one of present, valid and mediaType")
	}
	if g.Want.MediaType != nil && *g.Want.MediaType == "" {
		faults.Addf("structuredOutput.mediaType", "mediaType cannot be blank")
	}
	return faults
}

func (g *structuredOutput) Grade(record *records.Record) (Finding, error) {
	want, output := g.Want, record.StatusOutput
	if err := record.RequireWholeAnswer(); err != nil && (want.Valid != nil || !matches(want.MediaType, api.MediaTypeTruncated)) {
		return Finding{}, err
	}
	seen := outputShape{Present: new(output != nil)}
	var valid bool
	var mediaType string
	if output != nil {
		valid, mediaType = json.Valid(output.Value), output.MediaType
		seen.Valid, seen.MediaType = &valid, &mediaType
	} else if want.Valid != nil && !*want.Valid && want.Present == nil {
		return Finding{}, errors.New("the run gave no output, so there is none to find invalid")
	}
	return Finding{
		Pass:     matches(want.Present, output != nil) && matches(want.Valid, valid) && matches(want.MediaType, mediaType),
		Observed: jsonx.Must(seen),
	}, nil
}
