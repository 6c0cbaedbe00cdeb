package runner

import (
	"fmt"

	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// stands reports whether a saved record still is the result of a trial.
func (r *run) stands(saved *records.Record, trial *suites.Trial) bool {
	outage := saved.InfrastructureError || saved.Judge != nil && saved.Judge.Error != ""
	return !outage && saved.Fingerprints == r.fingerprints.of(trial)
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
				saved, err = r.shelf.Take(trial.Identity(), false)
			}
			if err != nil {
				return false, err
			}
			stands := saved != nil && r.stands(saved, trial)
			if done, dropped = append(done, stands), dropped || saved != nil && !stands; !stands {
				continue
			}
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
