package runner

import (
	"context"
	"fmt"

	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// stands reports whether a saved record still is the result of a trial.
func (r *run) stands(saved *records.Record, trial *suites.Trial) bool {
	outage := saved.InfrastructureError || saved.Judge != nil && saved.Judge.Error != ""
	return !outage && saved.Fingerprints == r.fingerprints.of(trial)
}

// checkRepeats keeps a forgotten flag from dropping paid records.
func (r *run) checkRepeats() error {
	if most := r.shelf.MaxRepeat; most > r.Suite.MaxRepeats() && !r.Suite.RepeatsAreForced() {
		return fmt.Errorf("the records have more repeats than the suite; add --repeats %d, or a lower number to leave some out", most)
	}
	return nil
}

// takeUp returns what an earlier run left of a trial that needs no agent: a
// confirming rerun, or an answer that only its judge failed on.
func (r *run) takeUp(ctx context.Context, trial *suites.Trial, confirming bool) (Result, error) {
	saved, err := r.shelf.Take(trial.Identity(), confirming)
	switch {
	case saved == nil:
		return Result{}, err
	case r.stands(saved, trial):
		return Result{Trial: trial, Record: saved, Resumed: true}, nil
	case saved.InfrastructureError || saved.Require(records.NeedResult) != nil || saved.Fingerprints != r.fingerprints.of(trial):
		return Result{}, nil
	}
	saved.Reopen()
	saved.Judge = nil
	r.spending.addSaved(saved)
	r.judge(ctx, trial, saved)
	saved.Pass = saved.Verdict() == records.Passed
	return Result{Trial: trial, Record: saved}, nil
}

// resume rewrites the journal with the records that stand, and says which of the
// suite's trials those are. Records that a filter leaves out stay, uncounted.
func (r *run) resume() (done []bool, err error) {
	if !r.Resume {
		return nil, nil
	}
	done = make([]bool, 0, r.Suite.Len())
	err = r.journal.Rewrite(func(keep func(*records.Record) error) (dropped bool, _ error) {
		for trial, err := range r.Suite.Trials() {
			var saved *records.Record
			if err == nil {
				saved, err = r.shelf.Look(trial.Identity(), false)
			}
			if err != nil {
				return false, err
			}
			stands := saved != nil && r.stands(saved, trial)
			if done = append(done, stands); !stands {
				continue
			}
			r.shelf.Remove(trial.Identity(), false)
			r.label(saved, trial)
			r.spending.addSaved(saved)
			r.summary.Resumed++
			r.count(Result{Trial: trial, Record: saved, Resumed: true})
			if err := keep(saved); err != nil {
				return false, err
			}
		}
		for saved, err := range r.shelf.Rest {
			if err == nil && !r.Suite.Selects(saved.CaseID, saved.Variant) {
				err = keep(saved)
			} else {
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
	return done, nil
}
