package runner

import (
	"context"
	"slices"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// runTrial takes one trial from its request to its redacted record. It is not
// finished if ctx ended before the run did.
func (r *run) runTrial(ctx context.Context, trial *suites.Trial) (result Result, finished bool) {
	if ctx.Err() != nil {
		return result, false
	}
	request := trial.Request
	request.KeepLog = r.KeepLogs
	if r.Judge != nil {
		request.Needs |= records.NeedAnswer
	}
	seen := r.Target.Run(ctx, &request)
	if seen == nil {
		return result, false
	}

	record := records.Project(seen, request.Needs)
	record.Suite, record.CaseID, record.Description = trial.Suite, trial.CaseID, trial.Description
	for _, grader := range trial.Graders {
		grader.Apply(record)
	}
	noteFailure(record, trial)
	r.redactor.Record(record)
	if r.Judge != nil && record.Verdict() == records.Passed {
		r.judge(ctx, trial, record)
	}
	record.Restrict(trial.Needs)

	result = Result{Trial: trial, Record: record}
	if record.Pass = record.Verdict() == records.Passed; record.Pass {
		record.Reason = ""
	} else {
		result.Hint, result.Log = r.redactor.Text(seen.Hint), r.redactor.Log(seen.Log)
	}
	return result, true
}

// failureNeeds are the artifacts by which a grader can expect a run to fail.
const failureNeeds = records.NeedPhase | records.NeedOutcome | records.NeedErrorCode | records.NeedExitCode | records.NeedErrorCount

// noteFailure keeps a run that did not succeed from being mistaken: an outage for
// a wrong answer, or a crash for the absence of something bad. A case that grades
// how the run ended, and passes, expects the failure.
func noteFailure(record *records.Record, trial *suites.Trial) {
	passed := record.Verdict() == records.Passed
	switch {
	case record.InfrastructureError, record.TerminalPhase == api.PhaseSucceeded, passed && trial.GraderNeeds().Any(failureNeeds):
	case api.IsInfrastructure(record.Reason):
		record.InfrastructureError = true
		record.AddError("the run ended on an infrastructure error: " + record.Reason)
	case passed && record.TerminalPhase == api.PhaseFailed &&
		!slices.ContainsFunc(trial.Graders, func(grader graders.Grader) bool { return !graders.IsNegative(grader.Check) }):
		record.AddError("the run failed, so finding nothing wrong proves nothing; if it should fail, grade its terminalPhase")
	}
}

func (r *run) judge(ctx context.Context, trial *suites.Trial, record *records.Record) {
	var judgement records.Judgement
	err := record.Require(records.NeedResult)
	if err == nil {
		judgement, err = r.Judge.Judge(ctx, r.redactor.Text(trial.Spec.Goal), record)
	}
	if err != nil {
		judgement = records.Judgement{Error: err.Error()}
	}
	judgement.Configured = true
	r.redactor.Judgement(record, judgement)
}
