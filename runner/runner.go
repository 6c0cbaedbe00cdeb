// Package runner takes a suite's trials through a target, the graders,
// redaction and a judge into the journal, and ends with the summary.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// Config describes one run of a suite. Only Suite and Target are required.
type Config struct {
	Suite *suites.Suite
	// Target is opened and closed by Run.
	Target targets.Target
	// Judge is asked about each trial whose grades all pass.
	Judge Judge
	// Concurrency bounds the trials in progress. Zero leaves it to the target.
	Concurrency int
	// RecordsPath and SummaryPath default to files in DefaultFolder.
	RecordsPath, SummaryPath string
	// Credentials are masked along with those that the target knows.
	Credentials []string
	// KeepLogs fills Result.Log for trials that do not pass.
	KeepLogs bool
	Observer Observer
}

// Judge gives a second opinion on a trial. It is called concurrently.
type Judge interface {
	// Judge gets the goal and the record with their secrets masked.
	Judge(ctx context.Context, goal string, record *records.Record) (records.Judgement, error)
}

// Observer follows a run. Its methods are never called at the same time.
type Observer interface {
	// Begin is called once the target and the outputs are ready.
	Begin(plan Plan)
	Finished(result Result)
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
	// Hint and Log explain a trial that did not pass. Neither is ever stored.
	Hint, Log string
}

// Run runs the suite. An error means that no trial ran and no earlier result
// was touched; whatever goes wrong later is in the summary. When ctx ends, the
// trials in progress are stopped and the summary covers those that finished.
func Run(ctx context.Context, config Config) (*records.Summary, error) {
	config.defaultPaths()
	paths, pathErr := config.checkOutputs()
	if err := errors.Join(config.Suite.Check(config.Target), pathErr); err != nil {
		return nil, err
	}
	if err := config.Target.Open(ctx); err != nil {
		return nil, err
	}
	r, err := begin(config, paths)
	if err != nil {
		return nil, errors.Join(err, config.Target.Close())
	}

	err = r.runTrials(ctx)
	r.summary.Interrupted = ctx.Err() != nil
	if closeErr := config.Target.Close(); closeErr != nil {
		err = errors.Join(err, fmt.Errorf("clean up: %w", closeErr))
	}
	if closeErr := r.journal.Close(); closeErr != nil && !errors.Is(err, closeErr) {
		err = errors.Join(err, fmt.Errorf("write records: %w", closeErr))
	}
	r.conclude(err)
	if writeErr := r.summary.Write(paths.summary); writeErr != nil {
		r.conclude(errors.Join(err, fmt.Errorf("write summary: %w", writeErr)))
	}
	return r.summary, nil
}

// run is the state of one call to Run.
type run struct {
	Config
	redactor *records.Redactor
	journal  *records.Journal

	mu         sync.Mutex // guards what follows, and the observer
	summary    *records.Summary
	assertions *assertions.Evaluation
}

// begin writes a failing summary before anything else, so that a run which is
// killed cannot leave an older, passing one behind.
func begin(config Config, paths outputPaths) (*run, error) {
	suite := config.Suite
	redactor, err := records.NewRedactor(suite.Markers, slices.Concat(config.Target.Credentials(), config.Credentials, suite.Credentials))
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	r := &run{
		Config: config, redactor: redactor, assertions: assertions.Start(suite.Assertions, suite.Markers),
		summary: &records.Summary{
			APIVersion: records.Version, Suite: suite.Name, StartedAt: now, CompletedAt: now,
			ExpectedTotal: suite.Len(), SkippedAssertions: suite.SkippedAssertions,
			RecordPath: config.RecordsPath, Error: "the run has not finished",
		},
	}
	r.Concurrency = max(1, min(cmp.Or(config.Concurrency, config.Target.Concurrency()), suite.Len()))
	if err := paths.makeFolders(); err != nil {
		return nil, err
	}
	if r.journal, err = records.OpenJournal(paths.records); err != nil {
		return nil, fmt.Errorf("write records: %w", err)
	}
	if err = r.summary.Write(paths.summary); err == nil {
		err = r.journal.Restart()
	}
	if err != nil {
		_ = r.journal.Close() // nothing was written to it
		return nil, err
	}
	if r.Observer != nil {
		r.Observer.Begin(Plan{suite, config.Target.String(), r.Concurrency, config.RecordsPath, config.SummaryPath})
	}
	return r, nil
}

// runTrials streams the trials through a bounded pool. It stops at the first
// record that cannot be stored: further runs would be paid for and lost.
func (r *run) runTrials(ctx context.Context) error {
	pool, ctx := errgroup.WithContext(ctx)
	queue := make(chan *suites.Trial)
	pool.Go(func() error {
		defer close(queue)
		for trial, err := range r.Suite.Trials() {
			if err != nil {
				return err
			}
			select {
			case queue <- trial:
			case <-ctx.Done():
				return nil
			}
		}
		return nil
	})
	for range r.Concurrency {
		pool.Go(func() error {
			for trial := range queue {
				if result, finished := r.runTrial(ctx, trial); finished {
					if err := r.keep(result); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return pool.Wait()
}

func (r *run) keep(result Result) error {
	if err := r.journal.Append(result.Record); err != nil {
		return fmt.Errorf("write records: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Add(result.Record)
	r.assertions.Add(result.Record)
	if r.Observer != nil {
		r.Observer.Finished(result)
	}
	return nil
}

func (r *run) conclude(err error) {
	r.summary.Error = ""
	if err != nil {
		r.summary.Error = r.redactor.Text(err.Error())
	}
	r.summary.Finish(r.assertions.Results())
}
