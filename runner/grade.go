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
	config.Target, config.Resume, config.Concurrency = nil, false, cmp.Or(config.Concurrency, gradeConcurrency)
	r := newRun(config)
	defer r.release()
	r.attempt, r.fromShelf = r.regrade, r.regrade
	if err := r.prepare(slices.Clone(paths)); err != nil {
		return nil, err
	}
	if r.shelf, err = records.Shelve(config.Suite.Name, paths...); err != nil {
		return nil, err
	}
	if err := r.checkRepeats(); err != nil {
		return nil, err
	}
	if err := r.begin("saved records"); err != nil {
		return nil, err
	}
	if err = r.checkShards(); err == nil {
		err = r.runAll(ctx, nil)
	}
	switch {
	case err != nil || ctx.Err() != nil:
	case r.summary.Total < r.summary.ExpectedTotal:
		err = r.explainMissing()
	default:
		for saved, readErr := range r.shelf.Rest {
			if err = errors.Join(err, readErr); readErr == nil && !saved.Confirmation {
				r.summary.IgnoredRecords++
			}
		}
	}
	return r.end(ctx, err), nil
}

func (r *run) checkShards() error {
	if len(r.shelf.Origins) < 2 {
		return nil
	}
	var names []string
	for _, shard := range r.shelf.Origins {
		names = append(names, cmp.Or(shard, "no shard"))
	}
	slices.Sort(names)
	return fmt.Errorf("the records of %s ran another revision or suite file than those of %s; run the older with --resume", names[1], names[0])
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
	if ctx.Err() != nil {
		return Result{}, nil
	}
	record, err := r.shelf.Take(trial.Identity(), confirming)
	if record == nil {
		return Result{}, err
	}
	// Git does not see every script.
	if f := record.Fingerprints; record.Shard != "" {
		if first, _ := r.revisions.LoadOrStore(f.Runtime+f.Tools+trial.Variant, f.Revision); first != f.Revision {
			return Result{}, fmt.Errorf("shard %s ran another revision of the agent than the others", record.Shard)
		}
	}
	before, judgement := record.Fingerprints, record.Judge
	now := r.fingerprints.ofChecks(trial, before.RunFingerprints)
	record.Reopen()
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
	if what := r.fingerprints.outdated(before.RunFingerprints, trial); what != "" {
		record.Grades, now.Graders = []records.Grade{}, ""
		record.AddError("the case's " + what + " changed since this run, so its answer cannot be graded")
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
	case r.judges(trial) && r.spending.stops():
		record.Judge = &records.Judgement{Configured: true, Error: "the spending cap was reached before this judgement"}
	default:
		r.judge(ctx, trial, record)
	}
	record.Fingerprints, record.Pass = now, record.Verdict() == records.Passed
	return Result{Trial: trial, Record: record}, nil
}
