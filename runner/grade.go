package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

const gradeConcurrency = 16

// Grade is Run on saved records, such as those of all shards: it applies the
// suite's graders, rubrics, assertions and gates as they are now, and calls no
// agent. Config needs no Target. A judge is asked only what it has not answered.
func Grade(ctx context.Context, config Config, paths ...string) (_ *Outcome, err error) {
	config.defaultPaths(".graded")
	config.Resume, config.Concurrency = false, cmp.Or(config.Concurrency, gradeConcurrency)
	r := newRun(config)
	defer r.release()
	r.attempt = r.regrade
	if err := r.prepare(slices.Clone(paths)); err != nil {
		return nil, err
	}
	if r.shelf, err = records.Shelve(config.Suite.Name, paths...); err != nil {
		return nil, err
	}
	if most := r.shelf.MaxRepeat; most > config.Suite.MaxRepeats() {
		return nil, fmt.Errorf("the records have more repeats than the suite; add --repeats %d", most)
	}
	if err := r.begin("saved records"); err != nil {
		return nil, err
	}
	err = r.runAll(ctx, nil)
	if r.summary.Total < r.summary.ExpectedTotal && err == nil && ctx.Err() == nil && r.spending.err() == nil {
		err = r.explainMissing()
	} else {
		for saved, readErr := range r.shelf.Rest {
			if err = errors.Join(err, readErr); readErr == nil && !saved.Confirmation {
				r.summary.IgnoredRecords++
			}
		}
	}
	return r.end(ctx, err), nil
}

func (r *run) explainMissing() error {
	missing := textx.Count(r.summary.ExpectedTotal-r.summary.Total, "trial")
	var count int
	for name := range r.shelf.Shards {
		shard, _ := suites.ParseShard(name)
		count = max(count, shard.Count)
	}
	absent := map[string]bool{}
	for trial, err := range r.Suite.Trials() {
		if err != nil || count == 0 {
			break
		}
		if name := suites.ShardOf(trial.CaseID, count).String(); !r.shelf.Shards[name] {
			absent[name] = true
		}
	}
	if len(absent) > 0 {
		return fmt.Errorf("the records lack %s: shard %s is missing", missing, textx.Some(slices.Sorted(maps.Keys(absent)), 10))
	}
	return fmt.Errorf("the records lack %s; run them with --resume, or select the others with --case, --variant or --repeats", missing)
}

// regrade applies to a saved record the checks that have changed since.
func (r *run) regrade(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error) {
	if ctx.Err() != nil || r.spending.stops() {
		return Result{}, nil
	}
	record, err := r.shelf.Take(trial.Identity(), confirming)
	if record == nil {
		return Result{}, err
	}
	before, judgement := record.Fingerprints, record.Judge
	now := r.fingerprints.ofChecks(trial, before.RunFingerprints)
	record.Reopen()
	record.Judge = nil
	r.label(record, trial)
	if now.Markers != before.Markers {
		for i, redaction := range record.Redactions {
			record.Redactions[i] = records.Redaction{Field: redaction.Field, Stale: true}
		}
	}
	if now.Graders != before.Graders {
		if record.Grades = nil; !record.InfrastructureError {
			record.CollectionErrors = nil
		}
		grade(record, trial)
	}
	if before.Goal != "" && now.Markers == before.Markers && before.Goal != r.fingerprints.goal(trial) {
		record.Grades, now.Graders = []records.Grade{}, ""
		record.AddError("the case's goal has changed since this run, so its answer cannot be graded")
	}
	if now.Graders != before.Graders || now.Markers != before.Markers {
		r.redactor.Record(record)
	}
	// Leaving out a judge command must not pass what it failed.
	commandAbsent := now.JudgeCommand == "" && before.JudgeCommand != ""
	if commandAbsent {
		now.JudgeCommand = before.JudgeCommand
	}
	switch unchanged := now.Rubric == before.Rubric && now.JudgeCommand == before.JudgeCommand; {
	case record.Verdict() != records.Passed:
	case unchanged && judgement != nil && (judgement.Error == "" || !r.judges(trial) || record.Require(records.NeedResult) != nil):
		r.redactor.Judgement(record, *judgement)
	case commandAbsent:
		record.Judge = &records.Judgement{Configured: true, Error: "this run was judged by a command; pass --judge-command"}
	default:
		r.judge(ctx, trial, record)
	}
	record.Fingerprints, record.Pass = now, record.Verdict() == records.Passed
	return Result{Trial: trial, Record: record}, nil
}
