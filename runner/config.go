package runner

import (
	"context"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Config describes one run of a suite. Only Suite and Target are required.
type Config struct {
	Suite *suites.Suite
	// Target is opened and closed by Run.
	Target targets.Target
	// Judge is asked about each trial whose grades all pass, before the suite's own.
	Judge Judge
	// Concurrency bounds the trials in progress. Zero leaves it to the target.
	Concurrency int
	// RequestsPerMinute bounds the requests to agents, models and judges. Zero is no bound.
	RequestsPerMinute float64
	// MaxTokens and MaxDollars cap the whole run, the judge included; zero is no cap.
	// They need a suite that was loaded with MeasureUsage.
	MaxTokens  int64
	MaxDollars float64

	// RecordsPath and SummaryPath default to files in DefaultFolder.
	RecordsPath, SummaryPath string
	// OtherOutputs lists the paths, by what they are for, that the caller will write
	// afterwards. They are checked with the others, and what is there is removed.
	OtherOutputs map[string]string
	// Resume keeps the trials at RecordsPath that need not run again.
	Resume bool
	// Baseline is a file of earlier records whose failures are tolerated.
	Baseline string
	// Revision names the state of the agent's code. The default is that of the git checkout.
	Revision string

	// Credentials are masked along with those that the target knows.
	Credentials []string
	// KeepLogs fills Result.Log for trials that do not pass.
	KeepLogs bool
	Observer Observer
}

// Judge gives a second opinion on a trial. It is called concurrently.
type Judge interface {
	// Judge gets the goal, the rubric if there is one, and the record, all with their secrets masked.
	Judge(ctx context.Context, goal, rubric string, record *records.Record) (records.Judgement, error)
	// String changes when the way of judging does.
	String() string
}

// Observer follows a run. Its methods are never called at the same time.
type Observer interface {
	// Begin is called once the target and the outputs are ready.
	Begin(plan Plan)
	Finished(result Result)
	// Note gives a line for people.
	Note(text string)
}

// Plan is what a run is about to do.
type Plan struct {
	Suite                    *suites.Suite
	Target                   string
	Concurrency              int
	RecordsPath, SummaryPath string
}

// Result is a finished trial. All of its observed text is masked.
type Result struct {
	Trial  *suites.Trial
	Record *records.Record
	// Resumed marks a trial that was kept from an earlier run.
	Resumed bool
	// Hint and Log explain a trial that did not pass. Neither is ever stored.
	Hint, Log string
}

// Outcome is how a run ended.
type Outcome struct {
	*records.Summary
	// Variants is set for a suite with variants or repeats, and Baseline for a run with a baseline.
	Variants, Baseline *compare.Report
}
