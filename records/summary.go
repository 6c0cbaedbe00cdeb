package records

import (
	"slices"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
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
	SkippedAssertions int  `json:"skippedAssertions,omitempty"`
	Interrupted       bool `json:"interrupted,omitempty"`
	// Error is what went wrong with the run as a whole, such as a full disk.
	Error      string `json:"error,omitempty"`
	Pass       bool   `json:"pass"`
	RecordPath string `json:"recordPath"`
}

// AssertionResult is the verdict of one check across cases.
type AssertionResult struct {
	Type    string   `json:"type"`
	Records []string `json:"records,omitempty"`
	Fields  []Field  `json:"fields"`
	Pass    bool     `json:"pass"`
	// Error marks an assertion that lacked the evidence to decide.
	Error   bool   `json:"error,omitempty"`
	Message string `json:"message"`
}

// Verdict returns the assertion's kind of result.
func (a AssertionResult) Verdict() Verdict {
	switch {
	case a.Pass:
		return Passed
	case a.Error:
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
		s.CollectionErrorCases = append(s.CollectionErrorCases, record.CaseID)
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

// Verdict returns the kind of result of the whole suite.
func (s *Summary) Verdict() Verdict {
	switch {
	case s.Failed > s.Errored, slices.ContainsFunc(s.Assertions, func(a AssertionResult) bool { return a.Verdict() == Failed }):
		return Failed
	case s.Total == 0, s.Total != s.ExpectedTotal, s.Errored > 0, s.AssertionFailures > 0, s.Interrupted, s.Error != "":
		return Errored
	}
	return Passed
}

// Write replaces the file at path in one step, so a reader never sees half of it.
func (s *Summary) Write(path string) error { return jsonx.WriteFile(path, s) }
