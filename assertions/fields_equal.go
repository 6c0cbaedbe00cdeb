package assertions

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var fieldsEqualKind = Kind{
	Type: "fieldsEqual",
	Doc:  "These fields are the same in the records of two or more cases. A field that is absent fails.",
	New:  func() Check { return &fieldsEqual{} },
}

type fieldsEqual struct {
	// Records lists the ids of two or more cases.
	Records []string `json:"records" required:"true" unique:"true"`
	// Fields lists what must be equal.
	Fields []records.Field `json:"fields" required:"true" unique:"true"`
}

func (a *fieldsEqual) Scope() Scope {
	return Scope{Cases: a.Records, MinRecords: 2, Fields: a.Fields, Needs: needsOf(a.Fields)}
}

func (a *fieldsEqual) Start([]string) Tally {
	tally := &equalTally{fields: a.Fields, values: map[records.Field]map[digest]string{}}
	for _, field := range a.Fields {
		tally.values[field] = map[digest]string{}
	}
	return tally
}

type digest = [sha256.Size]byte

type equalTally struct {
	fields []records.Field
	// values has, for each distinct value of a field, the least id that has it.
	values          map[records.Field]map[digest]string
	records         int
	absent, unknown findings
}

func (t *equalTally) Add(record *records.Record) {
	t.records++
	for _, field := range t.fields {
		text, present := record.Text(field)
		switch err := unreadable(record, field); {
		case err != nil:
			t.unknown.addf("%s of %q: %v", field, record.CaseID, err)
		case record.InfrastructureError:
			t.unknown.addf("%s of %q: the trial ended in an infrastructure error", field, record.CaseID)
		case !present:
			t.absent.addf("%q has no %s", record.CaseID, field)
		default:
			t.note(field, []byte(text), record.CaseID)
		}
	}
}

func (t *equalTally) note(field records.Field, value []byte, id string) {
	if field == records.FieldOutput { // the order of keys is no difference
		if canonical, err := jsonx.Canonical(value); err == nil {
			value = canonical
		}
	}
	sum := sha256.Sum256(value)
	if least, seen := t.values[field][sum]; !seen || id < least {
		t.values[field][sum] = id
	}
}

func (t *equalTally) Conclude() (records.Verdict, string) {
	wrong := t.absent
	for _, field := range t.fields {
		if ids := slices.Sorted(maps.Values(t.values[field])); len(ids) > 1 {
			wrong.addf("%s differs between %q and %q", field, ids[0], ids[1])
		}
	}
	return conclude(wrong, t.unknown,
		fmt.Sprintf("%s equal in %s", textx.Count(len(t.fields), "field"), textx.Count(t.records, "record")))
}
