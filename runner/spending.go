package runner

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

// spending holds a run to its caps. It is safe for concurrent use.
type spending struct {
	config *Config

	mu      sync.Mutex
	tokens  int64
	dollars float64
	// unmeasured says why a cap cannot be held.
	unmeasured error
	// stopped is set once a trial was kept from starting.
	stopped bool
}

func (s *spending) capped() bool { return s.config.MaxTokens > 0 || s.config.MaxDollars > 0 }

// estimate returns nil without a price or without both counts of tokens.
func (c *Config) estimate(model string, usage *api.StatusUsage) *float64 {
	price, priced := c.Suite.Prices[model]
	if !priced || usage == nil || usage.InputTokens == nil || usage.OutputTokens == nil {
		return nil
	}
	const million = 1e6
	return new((float64(*usage.InputTokens)*price.Input + float64(*usage.OutputTokens)*price.Output) / million)
}

// check and measurable refuse a cap that is known beforehand to be blind.
func (s *spending) check() error {
	if judge := s.config.Suite.Judge; judge != nil && s.config.MaxDollars > 0 {
		if _, priced := s.config.Suite.Prices[judge.Model]; !priced {
			return fmt.Errorf("--max-dollars needs a price for the judge's model %q in spec.prices", judge.Model)
		}
	}
	return nil
}

func (s *spending) measurable(trial *suites.Trial) (faults api.Faults) {
	if !s.capped() {
		return nil
	}
	target := targets.For(s.config.Target, trial.Variant)
	_, priced := s.config.Suite.Prices[trial.Spec.Model]
	switch ownCode := len(trial.Spec.Runtime.Command) > 0 || trial.Spec.Runtime.Image != "" && !api.IsBuiltinImage(trial.Spec.Runtime.Image); {
	case !(trial.Needs & target.Supplies()).Any(records.NeedUsage):
		faults.Addf("", "a spending cap needs usage, which target %v does not supply", target)
	case s.config.MaxDollars > 0 && !priced && !ownCode: // which may report dollars itself
		faults.Addf("model", "--max-dollars needs a price for model %q in spec.prices", trial.Spec.Model)
	}
	return faults
}

// unpaid lists the failures, beside outages, on which a provider refuses a request outright.
var unpaid = []string{api.CodeRequestRejected, api.CodeContextWindow, api.CodeContentFiltered}

func (s *spending) addRun(record *records.Record) {
	free := record.InfrastructureError || api.IsInfrastructure(record.Reason) || slices.Contains(unpaid, api.CanonicalCode(record.Reason))
	if s.capped() && !s.add(record.StatusUsage.Total(), record.Dollars()) && !free {
		s.blind("trial " + record.Identity().String())
	}
}

func (s *spending) addJudgement(judgement *records.Judgement, answered bool) {
	if s.capped() && !s.add(judgement.Usage.Total(), judgement.EstimatedDollars) && answered {
		s.blind("the judge")
	}
}

// addSaved counts what an earlier attempt at this run is known to have spent.
func (s *spending) addSaved(record *records.Record) {
	s.add(record.StatusUsage.Total(), record.Dollars())
	if record.Judge != nil {
		s.add(record.Judge.Usage.Total(), record.Judge.EstimatedDollars)
	}
}

// add reports whether it got what the caps are set in.
func (s *spending) add(tokens *int64, dollars *float64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens, s.dollars = s.tokens+*cmp.Or(tokens, new(int64)), s.dollars+*cmp.Or(dollars, new(float64))
	return (tokens != nil || s.config.MaxTokens == 0) && (dollars != nil || s.config.MaxDollars == 0)
}

func (s *spending) blind(who string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unmeasured = cmp.Or(s.unmeasured, fmt.Errorf("the spending cap cannot be measured: %s reported no usage to count or to price", who))
}

// stops is asked before something new starts.
func (s *spending) stops() bool {
	if !s.capped() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = s.stopped || s.unmeasured != nil ||
		s.config.MaxTokens > 0 && s.tokens >= s.config.MaxTokens || s.config.MaxDollars > 0 && s.dollars >= s.config.MaxDollars
	return s.stopped
}

// err is called once all trials have ended.
func (s *spending) err() error {
	if s.unmeasured != nil || !s.stopped {
		return s.unmeasured
	}
	spent := fmt.Sprintf("%d tokens of %d", s.tokens, s.config.MaxTokens)
	if s.config.MaxDollars > 0 && s.dollars >= s.config.MaxDollars {
		spent = compare.Dollars(s.dollars) + " of " + compare.Dollars(s.config.MaxDollars)
	}
	remedy := "raise the cap and add --resume"
	if s.config.Target == nil {
		remedy = "grade the records that were just written"
	}
	return fmt.Errorf("stopped at the spending cap, with %s spent; to go on, %s", spent, remedy)
}
