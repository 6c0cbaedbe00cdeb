package assertions

import (
	"fmt"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
)

var forbiddenMarkersKind = Kind{
	Type: "forbiddenMarkers",
	Doc:  "None of these texts occurs in these fields, plainly or behind JSON escapes. A field that is absent passes.",
	New:  func() Check { return &forbiddenMarkers{} },
}

type forbiddenMarkers struct {
	// Records lists the ids of the cases to search. The default is all.
	Records []string `json:"records" unique:"true"`
	// Fields lists where to search.
	Fields []records.Field `json:"fields" required:"true" unique:"true"`
	// Markers are the texts. They are masked in every output, and a failure
	// names a marker only by its index, from 0.
	Markers []string `json:"markers" required:"true" unique:"true"`
}

func (a *forbiddenMarkers) Scope() Scope {
	return Scope{Cases: a.Records, MinRecords: 1, Fields: a.Fields, Needs: needsOf(a.Fields), Markers: a.Markers}
}

func (a *forbiddenMarkers) Start(markers []string) Tally {
	own := make(map[string]int, len(a.Markers))
	for i, marker := range a.Markers {
		own[marker] = i
	}
	tally := &markerTally{fields: a.Fields, index: map[int]int{}}
	for i, marker := range markers {
		if index, listed := own[marker]; listed {
			tally.index[i] = index
		}
	}
	return tally
}

// markerTally reads what redaction found: the markers themselves are gone.
type markerTally struct {
	fields []records.Field
	// index maps a marker's place in the suite to its place in this assertion.
	index          map[int]int
	records        int
	found, unknown findings
}

func (t *markerTally) Add(record *records.Record) {
	t.records++
	for _, redaction := range record.Redactions {
		if redaction.Stale && slices.Contains(t.fields, redaction.Field) {
			t.unknown.addf("%s of %q cannot be searched: it was masked before the markers changed", redaction.Field, record.CaseID)
		}
		if redaction.Marker == nil || !slices.Contains(t.fields, redaction.Field) {
			continue
		}
		if index, listed := t.index[*redaction.Marker]; listed {
			t.found.addf("marker %d is in %s of %q", index, redaction.Field, record.CaseID)
		}
	}
	for _, field := range t.fields {
		if err := unreadable(record, field); err != nil {
			t.unknown.addf("%s of %q cannot be searched: %v", field, record.CaseID, err)
		}
	}
}

func (t *markerTally) Conclude() (records.Verdict, string) {
	return conclude(t.found, t.unknown,
		fmt.Sprintf("no marker in %s of %s", textx.Count(len(t.fields), "field"), textx.Count(t.records, "record")))
}
