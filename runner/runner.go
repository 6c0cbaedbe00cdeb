// Package runner takes a suite's trials through a target, the graders,
// redaction and a judge into the journal, and ends with the summary.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/judge"
	"github.com/kontext-eval/kontext-eval/internal/pace"
	"github.com/kontext-eval/kontext-eval/internal/secrets"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// Run runs the suite. An error means that no trial ran and no earlier result
// was touched; whatever goes wrong later is in the summary. When ctx ends, the
// trials in progress are stopped and the summary covers those that finished.
func Run(ctx context.Context, config Config) (*Outcome, error) {
	config.defaultPaths("")
	r := newRun(config)
	defer r.release()
	if err := errors.Join(config.Suite.Check(config.Target, r.spending.measurable), r.prepare(nil)); err != nil {
		return nil, err
	}
	if err := config.Target.Open(ctx); err != nil {
		return nil, err
	}
	r.Credentials = slices.Concat(config.Target.Credentials(), r.Credentials)
	r.Concurrency, r.attempt, r.fromShelf = cmp.Or(config.Concurrency, config.Target.Concurrency()), r.runTrial, r.takeUp
	if err := r.begin(config.Target.String()); err != nil {
		return nil, errors.Join(err, config.Target.Close())
	}
	done, err := r.resume(ctx)
	if err == nil {
		err = r.runAll(ctx, done)
	}
	if err == nil && ctx.Err() == nil && r.spending.err() == nil {
		err = r.journal.DropPending()
	}
	if closeErr := config.Target.Close(); closeErr != nil {
		err = errors.Join(err, fmt.Errorf("clean up: %w", closeErr))
	}
	return r.end(ctx, err), nil
}

// run is the state of one call to Run or Grade.
type run struct {
	Config
	paths outputPaths
	// attempt gives a trial's result, with no Record if it has none. fromShelf calls no agent for it.
	attempt, fromShelf func(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error)
	shelf              *records.Shelf
	baseline           *compare.Study
	modelJudge         *judge.Model
	spending           *spending
	pace               *pace.Limiter
	fingerprints       *fingerprinter
	redactor           *records.Redactor
	journal            *records.Journal

	// revisions has the revision of each runtime in the shards so far.
	revisions sync.Map

	mu         sync.Mutex // guards what follows, and the observer
	summary    *records.Summary
	assertions *assertions.Evaluation
	// study is nil if nothing needs the results by case.
	study *compare.Study
}

func newRun(config Config) *run {
	r := &run{Config: config, pace: pace.PerMinute(config.RequestsPerMinute)}
	r.spending = &spending{config: &r.Config}
	return r
}

// prepare checks and reads what the run depends on, and changes nothing.
func (r *run) prepare(inputs []string) error {
	suite := r.Suite
	var pathErr, judgeErr, baselineErr error
	if inputs = append(inputs, suite.Inputs()...); r.Baseline != "" {
		inputs, baselineErr = append(inputs, r.Baseline), r.loadBaseline()
	}
	r.paths, pathErr = r.checkOutputs(inputs)
	if suite.Judge != nil {
		if r.modelJudge, judgeErr = judge.NewModel(*suite.Judge); judgeErr == nil {
			r.Credentials = slices.Concat(r.Credentials, secrets.InURL(suite.Judge.BaseURL), []string{r.modelJudge.Key})
		}
	}
	if len(suite.Variants) > 0 || suite.MaxRepeats() > 1 || suite.Gate != nil || r.baseline != nil {
		r.study = &compare.Study{}
	}
	return errors.Join(pathErr, judgeErr, baselineErr, r.spending.check())
}

func (r *run) release() {
	if r.modelJudge != nil {
		r.modelJudge.Close()
	}
	if r.shelf != nil {
		r.shelf.Close()
	}
}

// begin writes a failing summary before anything else, so that a run which is
// killed cannot leave an older, passing one behind.
func (r *run) begin(target string) (err error) {
	suite, now := r.Suite, time.Now().UTC()
	if r.redactor, err = records.NewRedactor(suite.Markers, slices.Concat(r.Credentials, suite.Credentials)); err != nil {
		return err
	}
	if r.fingerprints, err = newFingerprinter(&r.Config, r.paths.all); err != nil {
		return err
	}
	r.assertions = assertions.Start(suite.Assertions, suite.Markers)
	r.summary = &records.Summary{
		APIVersion: records.Version, Suite: suite.Name, StartedAt: now, CompletedAt: now,
		ExpectedTotal: suite.Len(), SkippedAssertions: suite.SkippedAssertions, Shard: suite.Shard.String(),
		RecordPath: r.RecordsPath, Error: "the run has not finished",
	}
	r.summary.CaseFilter, r.summary.VariantFilter = suite.Filters()
	r.Concurrency = max(1, min(r.Concurrency, suite.Len()))
	if err := r.paths.makeFolders(); err != nil {
		return err
	}
	if r.journal, err = records.OpenJournal(r.paths.records); err != nil {
		return fmt.Errorf("write records: %w", err)
	}
	if err := r.takeOverOutputs(); err != nil {
		_ = r.journal.Close() // nothing was written to it
		return err
	}
	if r.Observer != nil {
		r.Observer.Begin(Plan{suite, target, r.Concurrency, r.RecordsPath, r.SummaryPath})
	}
	return nil
}

func (r *run) takeOverOutputs() error {
	if r.Resume {
		if err := r.shelveForResume(); err != nil {
			return err
		}
	}
	if err := errors.Join(r.summary.Write(r.paths.summary), r.paths.removeOthers()); err != nil || r.Resume {
		return err
	}
	return r.journal.Restart()
}

// runAll runs the trials that are not done, and then those that confirm a break.
func (r *run) runAll(ctx context.Context, done []bool) error {
	err := r.runTrials(ctx, false, func(yield func(*suites.Trial, error) bool) {
		if r.summary.Total == r.summary.ExpectedTotal {
			return
		}
		i := 0
		for trial, err := range r.Suite.Trials() {
			if i++; (err != nil || i > len(done) || !done[i-1]) && !yield(trial, err) {
				return
			}
		}
	})
	if err != nil || r.summary.Total < r.summary.ExpectedTotal {
		return err
	}
	if r.baseline != nil {
		if err := r.confirm(ctx); err != nil {
			return err
		}
	}
	return r.keepReruns(ctx)
}

// runTrials streams trials through a bounded pool. It stops at the first record
// that cannot be stored: further runs would be paid for and lost.
func (r *run) runTrials(ctx context.Context, confirming bool, trials iter.Seq2[*suites.Trial, error]) error {
	pool, ctx := errgroup.WithContext(ctx)
	queue := make(chan *suites.Trial, r.Concurrency)
	for range r.Concurrency {
		pool.Go(func() error {
			for trial := range queue {
				if err := r.keep(r.attempt(ctx, trial, confirming)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	// A fault in a dataset lets the trials in progress finish.
	feedErr := r.feed(ctx, trials, queue)
	return errors.Join(pool.Wait(), feedErr)
}

func (r *run) feed(ctx context.Context, trials iter.Seq2[*suites.Trial, error], queue chan<- *suites.Trial) error {
	defer close(queue)
	for trial, err := range trials {
		if err != nil || r.Target != nil && r.spending.stops() {
			return err
		}
		select {
		case queue <- trial:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// keep stores and counts what an attempt gave.
func (r *run) keep(result Result, err error) error {
	if err != nil || result.Record == nil {
		return err
	}
	if err := r.journal.Append(result.Record); err != nil {
		return fmt.Errorf("write records: %w", err)
	}
	r.count(result)
	return nil
}

func (r *run) count(result Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.RecordsDigest.Add(result.Record)
	if !result.Record.Confirmation {
		r.summary.Add(result.Record)
	}
	r.assertions.Add(result.Record)
	if r.study != nil {
		r.study.Add(result.Record)
	}
	if r.Observer != nil {
		r.Observer.Finished(result)
	}
}

func (r *run) end(ctx context.Context, err error) *Outcome {
	r.summary.Interrupted = ctx.Err() != nil
	if closeErr := r.journal.Close(); closeErr != nil && !errors.Is(err, closeErr) {
		err = errors.Join(err, fmt.Errorf("write records: %w", closeErr))
	}
	err = errors.Join(err, r.spending.err())
	outcome, results := &Outcome{Summary: r.summary}, r.assertions.Results()
	r.applyGates(outcome, err != nil || r.summary.Interrupted)
	for i := range results {
		results[i].Message = r.redactor.Text(results[i].Message)
	}
	conclude := func(err error) {
		if r.summary.Error = ""; err != nil {
			r.summary.Error = r.redactor.Text(err.Error())
		}
		r.summary.Finish(results)
	}
	conclude(err)
	if writeErr := r.summary.Write(r.paths.summary); writeErr != nil {
		conclude(errors.Join(err, fmt.Errorf("write summary: %w", writeErr)))
	}
	return outcome
}
