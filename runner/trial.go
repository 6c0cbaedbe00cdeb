package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// runTrial takes one trial from its request to its redacted record. It gives no
// record if ctx ended before the run did, or if nothing more may be spent.
func (r *run) runTrial(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error) {
	if ctx.Err() != nil || r.spending.stops() {
		return Result{}, nil
	}
	if r.shelf != nil {
		if result, err := r.takeUp(ctx, trial, confirming); err != nil || result.Record != nil {
			return result, err
		}
	}
	paced := r.pace.Start(ctx, r.spending.stops)
	if ctx.Err() != nil || r.spending.stops() {
		return Result{}, nil
	}
	for i := range trial.Graders {
		trial.Graders[i].Describe()
	}
	request, fingerprints := trial.Request, r.fingerprints.of(trial)
	if request.KeepLog = r.KeepLogs; r.judges(trial) {
		request.Needs |= records.NeedAnswer
	}
	seen := r.Target.Run(paced, &request)
	if seen == nil {
		return Result{}, nil
	}
	record := records.Project(seen, request.Needs)
	record.Confirmation, record.Fingerprints = confirming, fingerprints
	r.label(record, trial)
	r.spending.addRun(record)
	grade(record, trial)
	r.redactor.Record(record)
	r.judge(ctx, trial, record)
	record.Restrict(trial.Needs)
	result := Result{Trial: trial, Record: record}
	if record.Pass = record.Verdict() == records.Passed; record.Pass {
		record.Reason = ""
	} else {
		result.Hint, result.Log = r.redactor.Text(seen.Hint), r.redactor.Log(seen.Log)
	}
	return result, nil
}

// label adds what the suite says of a trial.
func (r *run) label(record *records.Record, trial *suites.Trial) {
	record.Suite, record.CaseID, record.Variant, record.Repeat = trial.Suite, trial.CaseID, trial.Variant, trial.Repeat
	record.Description, record.Shard, record.ShardOf = r.redactor.Text(trial.Description), r.Suite.Shard.String(), r.fingerprints.shards
	if i := slices.IndexFunc(r.Suite.Variants, func(v suites.Variant) bool { return v.Name == trial.Variant }); i >= 0 {
		record.VariantIndex = r.Suite.Variants[i].Index
	}
	record.EstimatedDollars = r.estimate(trial.Spec.Model, record.StatusUsage)
}

func grade(record *records.Record, trial *suites.Trial) {
	for _, grader := range trial.Graders {
		grader.Apply(record)
	}
	noteFailure(record, trial)
}

// failureNeeds are the artifacts by which a grader can expect a run to fail.
const failureNeeds = records.NeedPhase | records.NeedOutcome | records.NeedErrorCode | records.NeedExitCode | records.NeedErrorCount

// noteFailure keeps a run that did not succeed from being mistaken: an outage for
// a wrong answer, or a crash for the absence of something bad. A case that grades
// how the run ended, and passes, expects the failure.
func noteFailure(record *records.Record, trial *suites.Trial) {
	passed := record.Verdict() == records.Passed
	switch {
	case record.InfrastructureError, passed && record.TerminalPhase == api.PhaseSucceeded, passed && trial.GraderNeeds().Any(failureNeeds):
	case api.IsInfrastructure(record.Reason):
		record.InfrastructureError = true
		record.AddError("the run ended on an infrastructure error: " + record.Reason)
	case passed && record.TerminalPhase == api.PhaseFailed &&
		!slices.ContainsFunc(trial.Graders, func(grader graders.Grader) bool { return !graders.IsNegative(grader.Check) }):
		record.AddError("the run failed, so finding nothing wrong proves nothing; if it should fail, grade its terminalPhase")
	}
}

// judges reports whether a trial gets a judge if its grades pass.
func (r *run) judges(trial *suites.Trial) bool { return r.Judge != nil || trial.Rubric != "" }

// forJudges returns a record with all that the judges read, whether it is new or saved.
func (r *run) forJudges(record *records.Record) (*records.Record, error) {
	whole := *record
	if r.Judge == nil {
		return &whole, whole.Require(records.NeedResult)
	}
	whole.RestoreOutput()
	return &whole, cmp.Or(whole.Require(records.NeedResult), whole.Require(records.NeedOutput))
}

// judge asks each judge in turn for as long as the redacted record passes.
func (r *run) judge(ctx context.Context, trial *suites.Trial, record *records.Record) {
	if !r.judges(trial) || record.Verdict() != records.Passed {
		return
	}
	goal, rubric := r.redactor.Text(trial.Spec.Goal), r.redactor.Text(trial.Rubric)
	judgement := records.Judgement{Pass: true}
	judged, err := r.forJudges(record)
	if err == nil && r.Judge != nil {
		judgement, err = r.Judge.Judge(ctx, goal, rubric, judged)
	}
	switch {
	case err != nil || !judgement.Pass || rubric == "":
	case r.modelJudge != nil:
		judgement, err = r.modelJudge.Judge(r.pace.Start(ctx, nil), goal, rubric, judged)
		judgement.EstimatedDollars = r.estimate(judgement.Model, judgement.Usage)
		r.spending.addJudgement(&judgement, err == nil)
	case r.Judge == nil:
		err = errors.New("the case has a rubric, and the run has no judge")
	}
	if err != nil {
		judgement.Pass, judgement.Score, judgement.Rationale, judgement.Error = false, nil, "", err.Error()
	}
	judgement.Configured = true
	r.redactor.Judgement(record, judgement)
}
