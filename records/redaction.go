package records

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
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

// Record notes and masks the secrets in a graded record.
func (r *Redactor) Record(record *Record) {
	if !r.empty {
		// What a grader expects is the suite's text, not something that the run gave away.
		observed := *record
		observed.Grades = slices.Clone(record.Grades)
		for i := range observed.Grades {
			observed.Grades[i].Expected = nil
		}
		for _, field := range Fields {
			record.Redactions = append(record.Redactions, r.look(&observed, field)...)
		}
		r.mask(record)
	}
	for i := range record.Grades {
		grade := &record.Grades[i]
		grade.Observed, grade.Expected, grade.Message = shorten(grade.Observed), shorten(grade.Expected), textx.Clip(grade.Message, maxObservedBytes)
	}
}

// Judgement adds a judge's reply to a record that is already redacted.
func (r *Redactor) Judgement(record *Record, judgement Judgement) {
	record.Judge = &judgement
	record.Redactions = append(record.Redactions, r.look(record, FieldJudge)...)
	judgement.Rationale = textx.Clip(r.Text(judgement.Rationale), maxRationaleBytes)
	judgement.Error = r.Text(judgement.Error)
}

func (r *Redactor) look(record *Record, field Field) []Redaction {
	text, present := record.Text(field)
	if !present {
		return nil
	}
	var found []int
	search := func(text string) {
		for _, match := range r.set.Find(text) {
			found = append(found, min(match.Secret, r.markers)) // all credentials count as one
		}
	}
	if field == FieldResult || field == FieldPhase {
		search(text)
	} else {
		eachValue(gjson.Parse(text), search)
	}
	slices.Sort(found)
	var redactions []Redaction
	for _, secret := range slices.Compact(found) {
		redaction := Redaction{Field: field}
		if secret < r.markers {
			redaction.Marker = &secret
		}
		redactions = append(redactions, redaction)
	}
	return redactions
}

// eachValue skips the keys of the record's own structure. Those inside an agent's
// JSON are the agent's text.
func eachValue(node gjson.Result, visit func(string)) {
	if node.Type != gjson.JSON {
		visit(node.Raw)
		return
	}
	node.ForEach(func(key, child gjson.Result) bool {
		if key.Str == "value" || key.Str == "observed" || key.Str == "arguments" {
			visit(child.Raw)
		} else {
			eachValue(child, visit)
		}
		return true
	})
}

// mask covers every text of a record but the labels that the suite gave it.
func (r *Redactor) mask(record *Record) {
	texts := []*string{&record.Reason}
	var values []*json.RawMessage
	if record.StatusResult != nil {
		texts = append(texts, record.StatusResult)
	}
	if output := record.StatusOutput; output != nil {
		texts, values = append(texts, &output.MediaType), append(values, &output.Value)
	}
	if envelope := record.Envelope; envelope != nil {
		texts = append(texts, &envelope.Error.Code, &envelope.Execution.Model)
	}
	for i := range record.Events.Tools {
		texts = append(texts, &record.Events.Tools[i].Name, &record.Events.Tools[i].ErrorCode)
		values = append(values, &record.Events.Tools[i].Arguments)
	}
	for i := range record.Events.Metadata {
		texts = append(texts, &record.Events.Metadata[i].Name, &record.Events.Metadata[i].ErrorCode)
	}
	for i := range record.Grades {
		grade := &record.Grades[i]
		texts, values = append(texts, &grade.Name, &grade.Message), append(values, &grade.Expected, &grade.Observed)
	}
	for i := range record.CollectionErrors {
		texts = append(texts, &record.CollectionErrors[i])
	}
	for _, text := range texts {
		*text = r.set.Mask(*text)
	}
	for _, value := range values {
		*value = r.set.MaskJSON(*value)
	}
}

// shorten keeps a long answer from being stored once more for each grade. The
// digest keeps two values apart that differ only after the cut.
func shorten(observed json.RawMessage) json.RawMessage {
	if len(observed) <= maxObservedBytes {
		return observed
	}
	text := string(observed)
	_ = json.Unmarshal(observed, &text) // a value that is no string stays JSON text
	digest := sha256.Sum256(observed)
	return jsonx.Must(fmt.Sprintf("%s… (%d bytes, %x)", textx.Clip(text, maxObservedBytes/2), len(text), digest[:8]))
}
