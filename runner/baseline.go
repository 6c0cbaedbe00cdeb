package runner

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/gates"
	"github.com/kontext-eval/kontext-eval/suites"
)

func (r *run) loadBaseline() (err error) {
	run := compare.Run{Selects: r.Suite.Selects}
	if len(r.Suite.Variants) > 0 {
		run.FirstVariant = r.Suite.Variants[0].Name
	}
	if r.Suite.Shard.Count == 0 {
		run.Overlaps = r.overlaps
	}
	r.baseline, err = compare.LoadBaseline(r.Baseline, run)
	return err
}

func (r *run) overlaps(baseline *compare.Study) bool {
	for trial, err := range r.Suite.Trials() {
		if err != nil || baseline.Case(trial.CaseID, trial.Variant) != nil { // Check reports a mistake
			return true
		}
	}
	return false
}

// confirm reruns the cases that seem broken, until one rerun passes or enough have failed.
func (r *run) confirm(ctx context.Context) error {
	seemsBroken := func(trial *suites.Trial) bool {
		return r.study.Case(trial.CaseID, trial.Variant).BrokeSince(r.baseline.Case(trial.CaseID, trial.Variant))
	}
	var suspects []*suites.Trial
	for trial, err := range r.Suite.Trials() {
		if err != nil {
			return err
		}
		if trial.Repeat > 1 {
			break
		}
		if seemsBroken(trial) {
			suspects = append(suspects, trial)
		}
	}
	for round := 1; round <= gates.Confirmations; round++ {
		err := r.runTrials(ctx, true, func(yield func(*suites.Trial, error) bool) {
			for _, trial := range suspects {
				if trial.Repeat = trial.Repeats + round; !yield(trial, nil) {
					return
				}
			}
		})
		if err != nil {
			return err
		}
		suspects = slices.DeleteFunc(suspects, func(trial *suites.Trial) bool { return !seemsBroken(trial) })
	}
	return nil
}

// savedReruns yields a case's confirming reruns that are on the shelf, when given its first repeat.
func (r *run) savedReruns(trial *suites.Trial) iter.Seq[*suites.Trial] {
	return func(yield func(*suites.Trial) bool) {
		for round := 1; r.shelf.HasReruns && trial.Repeat == 1 && round <= gates.Confirmations; round++ {
			rerun := *trial
			if rerun.Repeat = trial.Repeats + round; r.shelf.Has(rerun.Identity(), true) && !yield(&rerun) {
				return
			}
		}
	}
}

// keepReruns takes over the saved reruns that no gate has asked for: one may show a leak.
func (r *run) keepReruns(ctx context.Context) error {
	if r.shelf == nil || !r.shelf.HasReruns {
		return nil
	}
	for trial, err := range r.Suite.Trials() {
		if err != nil || trial.Repeat > 1 || ctx.Err() != nil {
			return err
		}
		for rerun := range r.savedReruns(trial) {
			if r.Target != nil && r.spending.stops() { // it may need a judge
				return nil
			}
			if err := r.keep(r.fromShelf(ctx, rerun, true)); err != nil {
				return err
			}
		}
	}
	return nil
}

// applyGates adds the comparisons, and the gates that rest on them. What part of a
// run shows is no verdict on the whole.
func (r *run) applyGates(outcome *Outcome, cutShort bool) {
	suite, gate := r.Suite, *cmp.Or(r.Suite.Gate, &suites.Gate{})
	if suite.Shard.Count > 0 {
		outcome.GatesDeferred = suite.Gate != nil || r.baseline != nil
		return
	}
	if r.study == nil || outcome.Total == 0 {
		return
	}
	if len(suite.Variants) > 0 || suite.MaxRepeats() > 1 && r.baseline == nil {
		outcome.Variants = compare.Variants(r.study)
	}
	outcome.Gates = gates.PassRates(gate, r.study)
	if r.baseline != nil {
		outcome.Baseline, outcome.BaselineDigest = compare.Between(r.baseline, r.study), r.baseline.Digest
		outcome.Gates = append(outcome.Gates, gates.Baseline(r.baseline, r.study, outcome.Baseline, *cmp.Or(gate.MinCasePassRate, new(1.0)))...)
	}
	for i := range outcome.Gates {
		if g := &outcome.Gates[i]; cutShort || outcome.Total < outcome.ExpectedTotal {
			g.Pass, g.Error, g.Message = false, true, "the run is not complete; so far, "+g.Message
		}
	}
}
