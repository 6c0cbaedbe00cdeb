package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// use says what a saved record is still good for.
type use int

const (
	// useless is the record of an outage or of another run than the trial's.
	useless use = iota
	// judgeAgain has the trial's answer and grades, and not the judgement that it needs.
	judgeAgain
	// stands is the trial's result.
	stands
)

func (r *run) useOf(saved *records.Record, trial *suites.Trial) use {
	if saved == nil || saved.InfrastructureError ||
		saved.DurationMillis > trial.Timeout.Milliseconds() && saved.TerminalPhase != api.PhaseBudgetExceeded {
		return useless
	}
	now, before := r.fingerprints.of(trial), saved.Fingerprints
	if now == before && (saved.Judge == nil || saved.Judge.Error == "") {
		return stands
	}
	if before.Rubric, before.JudgeCommand = now.Rubric, now.JudgeCommand; now != before {
		return useless
	}
	unjudged := *saved
	unjudged.Reopen()
	unjudged.Judge = nil
	if _, err := r.forJudges(saved); err != nil && r.judges(trial) && unjudged.Verdict() == records.Passed {
		return useless
	}
	return judgeAgain
}

// checkRepeats keeps a forgotten flag from dropping paid records.
func (r *run) checkRepeats() error {
	if most := r.shelf.MaxRepeat; most > r.Suite.MaxRepeats() && !r.Suite.RepeatsAreForced() {
		return fmt.Errorf("the records have more repeats than the suite; add --repeats %d, or a lower number to leave some out", most)
	}
	return nil
}

// shelveForResume reads the records to continue from.
func (r *run) shelveForResume() (err error) {
	if r.shelf, err = records.Shelve(r.Suite.Name, r.paths.records); err == nil {
		err = r.shelf.AddPending(r.paths.records)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot resume: %w", err)
	case r.shelf.JudgedByCommand && r.Judge == nil:
		return errors.New("cannot resume: the records were judged by a command; pass --judge-command")
	}
	return r.checkRepeats()
}

// takeUp returns what an earlier run left of a trial that needs no agent: a
// confirming rerun, or an answer for its judge.
func (r *run) takeUp(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error) {
	saved, err := r.shelf.Take(trial.Identity(), confirming)
	use := r.useOf(saved, trial)
	if use == useless {
		return Result{}, err
	}
	if r.label(saved, trial); use == stands {
		return Result{Trial: trial, Record: saved, Resumed: true}, nil
	}
	saved.Reopen()
	saved.Judge, saved.Fingerprints = nil, r.fingerprints.of(trial)
	r.spending.addSaved(saved)
	r.judge(ctx, trial, saved)
	saved.Pass = saved.Verdict() == records.Passed
	return Result{Trial: trial, Record: saved}, nil
}

// resume rewrites the journal with the records that stand, and says which of the
// suite's trials those are. Records that a filter leaves out stay, uncounted.
func (r *run) resume(ctx context.Context) (done []bool, err error) {
	if !r.Resume {
		return nil, nil
	}
	found, changed := r.shelf.Len(), map[string]bool{}
	err = r.journal.Rewrite(func(keep, setAside records.Sink) (dropped bool, _ error) {
		reusable := map[records.Key]bool{}
		for trial, err := range r.Suite.Trials() {
			var saved *records.Record
			if err == nil {
				saved, err = r.shelf.Look(trial.Identity(), false)
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return false, err
			}
			use := r.useOf(saved, trial)
			switch done = append(done, use == stands); use {
			case stands:
				err = r.keepSaved(saved, trial, keep)
			case judgeAgain:
				reusable[saved.Key()] = true
			case useless:
				r.noteChanges(changed, saved, trial)
			}
			for rerun := range r.savedReruns(trial) {
				saved, lookErr := r.shelf.Look(rerun.Identity(), true)
				if err = cmp.Or(err, lookErr); r.useOf(saved, rerun) != useless {
					reusable[saved.Key()] = true
					dropped = dropped || r.useOf(saved, rerun) == judgeAgain
				}
			}
			if err != nil {
				return false, err
			}
		}
		for saved, err := range r.shelf.Rest {
			switch {
			case err != nil:
			case !r.Suite.Selects(saved.CaseID, saved.Variant):
				r.summary.RecordsDigest.Add(saved)
				err = keep(saved)
			case reusable[saved.Key()]:
				err, dropped = setAside(saved), dropped || !saved.Confirmation && saved.Judge != nil && saved.Judge.Error == ""
			default:
				dropped = true
			}
			if err != nil {
				return false, err
			}
		}
		return dropped, nil
	})
	if err != nil {
		return nil, fmt.Errorf("resume: %w", err)
	}
	if r.Observer != nil {
		note := fmt.Sprintf("Resuming: kept %d of the %s in %s", r.summary.Resumed, textx.Count(found, "record"), r.RecordsPath)
		if len(changed) > 0 {
			note += "; changed since: " + strings.Join(slices.Sorted(maps.Keys(changed)), ", ")
		}
		r.Observer.Note(note)
	}
	return done, nil
}

// noteChanges adds the names of the fingerprints that keep a saved record from standing.
func (r *run) noteChanges(changed map[string]bool, saved *records.Record, trial *suites.Trial) {
	if saved == nil {
		return
	}
	before, now := gjson.ParseBytes(jsonx.Must(saved.Fingerprints)).Map(), gjson.ParseBytes(jsonx.Must(r.fingerprints.of(trial))).Map()
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)) {
		if before[name].Str != now[name].Str {
			changed[name] = true
		}
	}
}

func (r *run) keepSaved(saved *records.Record, trial *suites.Trial, keep records.Sink) error {
	r.shelf.Remove(trial.Identity(), false)
	r.label(saved, trial)
	r.spending.addSaved(saved)
	r.summary.Resumed++
	r.count(Result{Trial: trial, Record: saved, Resumed: true})
	return keep(saved)
}
