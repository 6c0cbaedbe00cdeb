package records

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Summary is the result of a suite.
type Summary struct {
	APIVersion  string    `json:"apiVersion"`
	Suite       string    `json:"suite"`
	StartedAt   time.Time `json:"startedAt"`
	CompletedAt time.Time `json:"completedAt"`
	// Total is below ExpectedTotal when trials never ran to their end.
	ExpectedTotal int `json:"expectedTotal"`
	Total         int `json:"total"`
	Passed        int `json:"passed"`
	// Failed counts every trial that did not pass. Errored is the part of them
	// that could not be measured.
	Failed               int               `json:"failed"`
	Errored              int               `json:"errored"`
	CollectionErrorCount int               `json:"collectionErrorCount"`
	CollectionErrorCases []string          `json:"collectionErrorCases,omitempty"`
	Assertions           []AssertionResult `json:"assertions,omitempty"`
	AssertionFailures    int               `json:"assertionFailures"`
	// SkippedAssertions counts those whose cases a filter left out.
	SkippedAssertions int `json:"skippedAssertions,omitempty"`
	// Gates, if there are any, decide in place of the rule that every trial must pass.
	Gates []GateResult `json:"gates,omitempty"`
	// Shard is set in a run of one part of the suite, and GatesDeferred if that
	// leaves the gates to the merge of all parts.
	Shard         string `json:"shard,omitempty"`
	GatesDeferred bool   `json:"gatesDeferred,omitempty"`
	// CaseFilter and VariantFilter are the patterns and names that the run was limited to.
	CaseFilter    []string `json:"caseFilter,omitempty"`
	VariantFilter []string `json:"variantFilter,omitempty"`
	// Resumed counts the trials that were kept from an earlier run.
	Resumed int `json:"resumed,omitempty"`
	// IgnoredRecords counts the saved records that no trial of the suite has.
	IgnoredRecords int  `json:"ignoredRecords,omitempty"`
	Interrupted    bool `json:"interrupted,omitempty"`
	// Error is what went wrong with the run as a whole, such as a full disk.
	Error      string `json:"error,omitempty"`
	Pass       bool   `json:"pass"`
	RecordPath string `json:"recordPath"`
	// RecordsDigest covers every record at RecordPath, the uncounted ones too.
	// BaselineDigest is that of the baseline, if one was among the gates.
	RecordsDigest  Digest `json:"recordsDigest,omitzero"`
	BaselineDigest Digest `json:"baselineDigest,omitzero"`
}

// AssertionResult is the verdict of one check across cases.
type AssertionResult struct {
	Type    string   `json:"type"`
	Name    string   `json:"name,omitempty"`
	Records []string `json:"records,omitempty"`
	Fields  []Field  `json:"fields"`
	Pass    bool     `json:"pass"`
	// Error marks an assertion that lacked the evidence to decide.
	Error   bool   `json:"error,omitempty"`
	Message string `json:"message"`
}

// Verdict returns the assertion's kind of result.
func (a AssertionResult) Verdict() Verdict { return verdictOf(a.Pass, a.Error) }

// Label names the assertion for people.
func (a AssertionResult) Label() string { return label(a.Name, a.Type) }

// GateResult is the verdict of one condition on the pass rates.
type GateResult struct {
	Type string `json:"type"`
	Pass bool   `json:"pass"`
	// Error marks a gate that missed only through what could not be measured.
	Error   bool   `json:"error,omitempty"`
	Message string `json:"message"`
}

// Verdict returns the gate's kind of result.
func (g GateResult) Verdict() Verdict { return verdictOf(g.Pass, g.Error) }

func verdictOf(pass, errored bool) Verdict {
	switch {
	case pass:
		return Passed
	case errored:
		return Errored
	}
	return Failed
}

// Add counts a record.
func (s *Summary) Add(record *Record) {
	s.Total++
	switch record.Verdict() {
	case Passed:
		s.Passed++
	case Errored:
		s.Errored++
		s.Failed++
	case Failed:
		s.Failed++
	}
	if len(record.CollectionErrors) > 0 {
		s.CollectionErrorCount += len(record.CollectionErrors)
		s.CollectionErrorCases = append(s.CollectionErrorCases, strings.Clone(record.CaseID))
	}
}

// Finish adds the assertions' results and decides whether the suite passes.
func (s *Summary) Finish(assertions []AssertionResult) {
	s.CompletedAt = time.Now().UTC()
	slices.Sort(s.CollectionErrorCases)
	s.CollectionErrorCases = slices.Compact(s.CollectionErrorCases)
	s.Assertions, s.AssertionFailures = assertions, 0
	for _, assertion := range assertions {
		if !assertion.Pass {
			s.AssertionFailures++
		}
	}
	s.Pass = s.Verdict() == Passed
}

// Gated reports whether gates take the place of the rule that every trial must pass.
func (s *Summary) Gated() bool { return len(s.Gates) > 0 || s.GatesDeferred }

// Verdict returns the kind of result of the whole suite.
func (s *Summary) Verdict() Verdict {
	var found [Errored + 1]bool
	for _, assertion := range s.Assertions {
		found[assertion.Verdict()] = true
	}
	for _, gate := range s.Gates {
		found[gate.Verdict()] = true
	}
	gated := s.Gated()
	switch {
	case found[Failed], !gated && s.Failed > s.Errored:
		return Failed
	case found[Errored], !gated && s.Errored > 0, s.Total == 0 && s.Shard == "", s.Total != s.ExpectedTotal, s.Interrupted, s.Error != "":
		return Errored
	}
	return Passed
}

// Write replaces the file at path in one step, so a reader never sees half of it.
func (s *Summary) Write(path string) error { return jsonx.WriteFile(path, s) }

// Tally gives the counts in words.
func (s *Summary) Tally() string {
	tally := fmt.Sprintf("%d passed, %d failed, %s", s.Passed, s.Failed-s.Errored, textx.Count(s.Errored, "error"))
	add := func(count int, format string, args ...any) {
		if count > 0 {
			tally += fmt.Sprintf(format, args...)
		}
	}
	add(s.ExpectedTotal-s.Total, ", %d not run", s.ExpectedTotal-s.Total)
	add(s.Resumed, " (%d from the earlier run)", s.Resumed)
	add(len(s.Assertions), "; %d of %s passed", len(s.Assertions)-s.AssertionFailures, textx.Count(len(s.Assertions), "assertion"))
	add(s.IgnoredRecords, "; %s of other cases ignored", textx.Count(s.IgnoredRecords, "record"))
	if s.Shard == "" {
		add(s.SkippedAssertions, "; %s skipped", textx.Count(s.SkippedAssertions, "assertion"))
	} else {
		tally += "; shard " + s.Shard + " leaves assertions and gates to grade"
	}
	return tally
}
