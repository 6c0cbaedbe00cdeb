package records

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// Field names a part of a record that an assertion can look at.
type Field string

// The fields, named by their keys in a record.
const (
	FieldPhase            Field = "terminalPhase"
	FieldResult           Field = "statusResult"
	FieldOutput           Field = "statusOutput"
	FieldUsage            Field = "statusUsage"
	FieldExitCode         Field = "podExitCode"
	FieldEnvelope         Field = "envelope"
	FieldEvents           Field = "events"
	FieldGrades           Field = "grades"
	FieldJudge            Field = "judge"
	FieldCollectionErrors Field = "collectionErrors"
	FieldDuration         Field = "durationMillis"
)

// Fields lists every Field.
var Fields = []Field{
	FieldPhase, FieldResult, FieldOutput, FieldUsage, FieldExitCode, FieldEnvelope,
	FieldEvents, FieldGrades, FieldJudge, FieldCollectionErrors, FieldDuration,
}

// UnmarshalText accepts the name of a field.
func (f *Field) UnmarshalText(text []byte) error {
	if *f = Field(text); !slices.Contains(Fields, *f) {
		return fmt.Errorf("records have no field %q%s", text, suggest.Hint(string(text), Fields))
	}
	return nil
}

// Needs returns what naming the field causes to be collected. The envelope and
// the events show only what graders asked for.
func (f Field) Needs() Needs {
	switch f {
	case FieldResult:
		return NeedResult
	case FieldOutput:
		return NeedOutput
	case FieldUsage:
		return NeedUsage
	case FieldExitCode:
		return NeedExitCode
	default:
		return 0
	}
}

// holds returns the artifacts whose text is stored in the field.
func (f Field) holds() Needs {
	switch f {
	case FieldEnvelope:
		return NeedErrorCode | NeedModel
	case FieldEvents:
		return NeedToolEvents | NeedToolArguments
	default:
		return f.Needs() & NeedAnswer
	}
}

// Text returns a field as text, or as JSON if it has parts, and whether the
// record has it. Events come without their timestamps, which always differ.
func (r *Record) Text(field Field) (text string, present bool) {
	switch field {
	case FieldPhase:
		return string(r.TerminalPhase), r.TerminalPhase != ""
	case FieldDuration:
		return strconv.FormatInt(r.DurationMillis, 10), r.Collected.Any(NeedDuration)
	case FieldResult:
		if r.StatusResult == nil {
			return "", false
		}
		return *r.StatusResult, true
	case FieldOutput:
		return encodeIf(r.StatusOutput != nil, r.StatusOutput)
	case FieldUsage:
		return encodeIf(r.StatusUsage != nil, r.StatusUsage)
	case FieldExitCode:
		return encodeIf(r.PodExitCode != nil, r.PodExitCode)
	case FieldEnvelope:
		return encodeIf(r.Envelope != nil, r.Envelope)
	case FieldEvents:
		return encodeIf(len(r.Events.Counts)+len(r.Events.Tools) > 0, Events{Counts: r.Events.Counts, Tools: r.Events.Tools})
	case FieldGrades:
		return encodeIf(len(r.Grades) > 0, r.Grades)
	case FieldJudge:
		return encodeIf(r.Judge != nil, r.Judge)
	case FieldCollectionErrors:
		return encodeIf(len(r.CollectionErrors) > 0, r.CollectionErrors)
	}
	return "", false
}

func encodeIf[T any](present bool, value T) (string, bool) {
	if !present {
		return "", false
	}
	return string(jsonx.Must(value)), true
}
