package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/gates"
	"github.com/kontext-eval/kontext-eval/suites"
)

func (r *run) loadBaseline() (err error) {
	suite := r.Suite
	if r.baseline, err = compare.Load(nil, r.Baseline); err != nil {
		return fmt.Errorf("read the baseline: %w", err)
	}
	if len(suite.Variants) == 0 {
		r.baseline.Rename("")
	} else if sides := r.baseline.Sides(); len(sides) == 1 && sides[0].Variant == "" { // from before there were variants
		r.baseline.Rename(suite.Variants[0].Name)
	}
	r.baseline.Keep(suite.Selects)
	if suite.Shard.Count > 0 { // which may hold new cases only
		return nil
	}
	for trial, err := range suite.Trials() {
		if err != nil || r.baseline.Case(trial.CaseID, trial.Variant) != nil {
			return nil // Check reports a mistake
		}
	}
	return fmt.Errorf("the baseline %s has no case in common with this run", r.Baseline)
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
		outcome.Baseline = compare.Between(r.baseline, r.study)
		outcome.Gates = append(outcome.Gates, gates.Baseline(r.baseline, r.study, outcome.Baseline, *cmp.Or(gate.MinCasePassRate, new(1.0)))...)
	}
	for i := range outcome.Gates {
		if g := &outcome.Gates[i]; cutShort || outcome.Total < outcome.ExpectedTotal {
			g.Pass, g.Error, g.Message = false, true, "the run is not complete; so far, "+g.Message
		}
	}
}
