// Package compare sums up records by variant, and tells a difference between two
// sets of them from noise.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/stats"
	"github.com/kontext-eval/kontext-eval/records"
)

// Study tallies records by variant and case. It keeps no record.
type Study struct {
	// Digest covers every record that Load read, wanted or not.
	Digest records.Digest

	sides map[string]*Side
}

// Side is the records of one variant.
type Side struct {
	Variant string
	Cases   map[string]*Case

	index                                   int
	durations                               []int64
	tokens, dollars, judgeTokens, judgeCost total
	estimated                               bool
}

// Case is the trials of one case in one variant.
type Case struct {
	Trials, Passed, Errored int32
	// Confirmations counts the confirming reruns by verdict.
	Confirmations [records.Errored + 1]uint8

	// aspects is all zero for records without fingerprints.
	aspects [len(aspectNames)]uint32
}

// Count returns the case's passes among its trials.
func (c *Case) Count() stats.Count { return stats.Count{Passed: int(c.Passed), Trials: int(c.Trials)} }

// Measured reports whether there is such a case, with a trial that is no error.
func (c *Case) Measured() bool { return c != nil && c.Errored < c.Trials }

// Recovered reports whether a confirming rerun passed.
func (c *Case) Recovered() bool { return c.Confirmations[records.Passed] > 0 }

// BrokeSince reports whether the case passed every measured trial of base, and now gives
// wrong answers and never a right one.
func (c *Case) BrokeSince(base *Case) bool {
	return base != nil && base.Passed > 0 && base.Passed+base.Errored == base.Trials && c.Passed == 0 && c.Errored < c.Trials && !c.Recovered()
}

// aspectNames are the things that may differ between two sides.
var aspectNames = [...]string{"model", "goal", "tools", "limits", "context", "runtime", "graders"}

var aspectSeed = maphash.MakeSeed()

func aspects(f *records.Fingerprints) (hashes [len(aspectNames)]uint32) {
	if *f == (records.Fingerprints{}) {
		return hashes
	}
	for i, parts := range [len(aspectNames)][3]string{
		{f.Model, f.Endpoint}, {f.Goal}, {f.Tools}, {f.Limits}, {f.Context}, {f.Runtime, f.Revision}, {f.Graders, f.Rubric, f.JudgeCommand},
	} {
		hashes[i] = uint32(maphash.Comparable(aspectSeed, parts)) | 1
	}
	return hashes
}

// total is a sum over the trials that measured it.
type total struct {
	sum      float64
	measured int
}

func add[N int64 | float64](t *total, value *N) {
	if value != nil {
		t.sum, t.measured = t.sum+float64(*value), t.measured+1
	}
}

// Add counts a record. A confirming rerun stays out of the statistics.
func (s *Study) Add(record *records.Record) {
	side := s.sides[record.Variant]
	if side == nil {
		if s.sides == nil {
			s.sides = map[string]*Side{}
		}
		side = &Side{Variant: record.Variant, index: record.VariantIndex, Cases: map[string]*Case{}}
		s.sides[record.Variant] = side
	}
	c, verdict := side.Cases[record.CaseID], record.Verdict()
	switch {
	case record.Confirmation && c != nil:
		c.Confirmations[verdict]++
		return
	case record.Confirmation:
		return
	case c == nil:
		c = &Case{aspects: aspects(&record.Fingerprints)}
		side.Cases[strings.Clone(record.CaseID)] = c
	}
	if c.Trials++; verdict == records.Passed {
		c.Passed++
	} else if verdict == records.Errored {
		c.Errored++
	}
	if !record.InfrastructureError && (record.TerminalPhase != "" || record.DurationMillis > 0) {
		side.durations = append(side.durations, record.DurationMillis)
	}
	add(&side.tokens, record.StatusUsage.Total())
	add(&side.dollars, record.Dollars())
	side.estimated = side.estimated || record.EstimatedDollars != nil && record.Dollars() == record.EstimatedDollars
	if judge := record.Judge; judge != nil {
		add(&side.judgeTokens, judge.Usage.Total())
		add(&side.judgeCost, judge.EstimatedDollars)
	}
}

// Sides returns the variants in the suite's order.
func (s *Study) Sides() []*Side {
	return slices.SortedFunc(maps.Values(s.sides), func(a, b *Side) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.Variant, b.Variant))
	})
}

// Case returns a case in a variant, or nil.
func (s *Study) Case(id, variant string) *Case {
	if side := s.sides[variant]; side != nil {
		return side.Cases[id]
	}
	return nil
}

// ErrNoRecords is for files without a record to count. It comes with an empty study.
var ErrNoRecords = errors.New("holds no records")

// Load reads files of records. If wanted is set, only those that it accepts count.
func Load(wanted func(*records.Record) bool, paths ...string) (*Study, error) {
	type run struct {
		records.Identity
		name string
	}
	study, seen := &Study{}, map[uint64]bool{}
	for _, path := range paths {
		for record, err := range records.Read(path) {
			if err != nil {
				return nil, err
			}
			if record.Fingerprints != (records.Fingerprints{}) {
				key := maphash.Comparable(aspectSeed, run{record.Identity(), record.Run.Name})
				if seen[key] {
					return nil, fmt.Errorf("%s: the record of %v is there twice, which would pass for more evidence", path, record.Identity())
				}
				seen[key] = true
			}
			if study.Digest.Add(record); wanted == nil || wanted(record) {
				study.Add(record)
			}
		}
	}
	if len(study.sides) == 0 {
		return study, fmt.Errorf("%s %w", strings.Join(paths, ", "), ErrNoRecords)
	}
	return study, nil
}
