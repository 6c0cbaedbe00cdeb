package records

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Long texts are cut only after masking: a cut through a secret would leave a
// part that no longer matches.
const (
	maxObservedBytes  = 2048
	maxRationaleBytes = 4096
	maxLogTailBytes   = 8192
)

// Redaction notes that a field held a marker or a credential.
type Redaction struct {
	Field Field `json:"field"`
	// Marker is the marker's index among the suite's distinct markers, from 0.
	// It is nil for a credential.
	Marker *int `json:"marker,omitempty"`
	// Stale marks text that was masked before the suite's markers changed.
	Stale bool `json:"stale,omitempty"`
}

// Redactor masks a suite's markers and the runner's credentials, each with a
// mask of its own. It is safe for concurrent use.
type Redactor struct {
	set     *secrets.Set
	markers int // the first secrets of the set
	empty   bool
}

// NewRedactor returns a Redactor. Markers must be distinct and not empty.
func NewRedactor(markers, credentials []string) (*Redactor, error) {
	var list []secrets.Secret
	for i, marker := range markers {
		list = append(list, secrets.Secret{Text: marker, Mask: fmt.Sprintf("[redacted:m%d]", i)})
	}
	known := map[string]bool{"": true}
	for _, credential := range credentials {
		if credential = secrets.Token(credential); !known[credential] {
			list = append(list, secrets.Secret{Text: credential, Mask: fmt.Sprintf("[redacted:c%d]", len(list)-len(markers))})
			known[credential] = true
		}
	}
	set, err := secrets.NewSet(list)
	return &Redactor{set: set, markers: len(markers), empty: len(list) == 0}, err
}

// Text masks a text.
func (r *Redactor) Text(text string) string { return r.set.Mask(text) }

// Log masks the end of a log and returns its last whole lines.
func (r *Redactor) Log(tail LogTail) string {
	text := r.Text(tail.Text)
	if over := len(text) - maxLogTailBytes; tail.Cut || over > 0 {
		_, text, _ = strings.Cut(text[max(0, over):], "\n")
	}
	return text
}

// Record notes and masks the secrets in a graded record: in every text but the
// labels that the suite gave it.
func (r *Redactor) Record(record *Record) {
	s := sweep{Redactor: r}
	if !r.empty {
		s.record(record)
	}
	// Graders of the answer all observe the same, which may be long.
	var whole, short json.RawMessage
	for i := range record.Grades {
		grade := &record.Grades[i]
		if !bytes.Equal(grade.Observed, whole) {
			whole = grade.Observed
			s.value(FieldGrades, &grade.Observed)
			short = shorten(grade.Observed)
		}
		grade.Observed, grade.Expected, grade.Message = short, shorten(grade.Expected), textx.Clip(grade.Message, maxObservedBytes)
	}
	record.Redactions = append(record.Redactions, s.redactions()...)
}

// Judgement adds a judge's reply to a record that is already redacted.
func (r *Redactor) Judgement(record *Record, judgement Judgement) {
	s := sweep{Redactor: r}
	s.text(FieldJudge, &judgement.Rationale, &judgement.Error, &judgement.Model)
	judgement.Rationale = textx.Clip(judgement.Rationale, maxRationaleBytes)
	record.Judge, record.Redactions = &judgement, append(record.Redactions, s.redactions()...)
}

// sweep masks the texts of one record, and remembers what it found in which field.
type sweep struct {
	*Redactor
	found map[find]bool
}

// find has a marker's index as its secret, or the number of markers for any credential.
type find struct {
	field  Field
	secret int
}

// unnoted is for text that is the suite's or the runner's own, not something that the run gave away.
const unnoted Field = ""

func (s *sweep) search(field Field, text string) []secrets.Match {
	matches := s.set.Find(text)
	if len(matches) > 0 && s.found == nil {
		s.found = map[find]bool{}
	}
	for _, match := range matches {
		s.found[find{field, min(match.Secret, s.markers)}] = true
	}
	return matches
}

func (s *sweep) text(field Field, texts ...*string) {
	for _, text := range texts {
		*text = s.set.Replace(*text, s.search(field, *text))
	}
}

func (s *sweep) value(field Field, value *json.RawMessage) {
	if !s.empty {
		*value = s.set.ReplaceJSON(*value, s.search(field, string(*value)))
	}
}

func (s *sweep) record(record *Record) {
	s.text(unnoted, &record.Reason)
	for _, field := range []Field{FieldPhase, FieldUsage, FieldExitCode, FieldDuration} { // which hold no text to mask
		text, _ := record.Text(field)
		if field != FieldUsage {
			s.search(field, text)
			continue
		}
		for _, number := range gjson.Parse(text).ForEach {
			s.search(field, number.Raw)
		}
	}
	if record.StatusResult != nil {
		s.text(FieldResult, record.StatusResult)
	}
	if output := record.StatusOutput; output != nil {
		s.text(FieldOutput, &output.MediaType)
		s.value(FieldOutput, &output.Value)
	}
	if envelope := record.Envelope; envelope != nil {
		s.search(FieldEnvelope, string(envelope.Outcome))
		s.text(FieldEnvelope, &envelope.Error.Code, &envelope.Execution.Model)
	}
	for i := range record.Events.Tools {
		s.text(FieldEvents, &record.Events.Tools[i].Name, &record.Events.Tools[i].ErrorCode)
		s.value(FieldEvents, &record.Events.Tools[i].Arguments)
	}
	for i := range record.Events.Metadata {
		s.text(FieldEvents, &record.Events.Metadata[i].Name, &record.Events.Metadata[i].ErrorCode)
	}
	for i := range record.Grades {
		s.text(unnoted, &record.Grades[i].Name)
		s.value(unnoted, &record.Grades[i].Expected)
		s.text(FieldGrades, &record.Grades[i].Message)
	}
	for i := range record.CollectionErrors {
		s.text(FieldCollectionErrors, &record.CollectionErrors[i])
	}
}

// redactions lists the finds in the order of Fields.
func (s *sweep) redactions() (all []Redaction) {
	for _, found := range slices.SortedFunc(maps.Keys(s.found), func(a, b find) int {
		return cmp.Or(cmp.Compare(slices.Index(Fields, a.field), slices.Index(Fields, b.field)), cmp.Compare(a.secret, b.secret))
	}) {
		redaction := Redaction{Field: found.field}
		if found.secret < s.markers {
			redaction.Marker = &found.secret
		}
		if found.field != unnoted {
			all = append(all, redaction)
		}
	}
	return all
}

// shorten keeps a long answer from being stored once more for each grade. The
// digest keeps two values apart that differ only after the cut.
func shorten(observed json.RawMessage) json.RawMessage {
	if len(observed) <= maxObservedBytes {
		return observed
	}
	text := string(observed[:maxObservedBytes])
	if quoted, isString := strings.CutPrefix(text, `"`); isString { // any other value stays JSON text
		text = jsonx.Unescape(quoted, nil)
	}
	digest := sha256.Sum256(observed)
	return jsonx.Must(fmt.Sprintf("%s… (%d bytes, %x)", textx.Clip(text, maxObservedBytes/2), len(observed), digest[:8]))
}
