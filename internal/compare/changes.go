package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kontext-eval/kontext-eval/records"
)

// Standing is how a case that does not always pass stands to the baseline.
type Standing int

// The standings, the gravest first.
const (
	Broke Standing = iota
	// Dropped passes less often than before, by more than its errors explain.
	Dropped
	// New fails, and the baseline has no measured trial of it.
	New
	// NewErrors has errors more often than before, and OldErrors does not.
	NewErrors
	OldErrors
	// Recovered seemed broken, but passed a confirming rerun.
	Recovered
	// Known fails no more often than before.
	Known
)

// Since returns the case's standing. Before is nil if the baseline lacks the case.
func (c *Case) Since(before *Case) Standing {
	switch {
	case !before.Measured() && c.Passed+c.Errored < c.Trials:
		return New
	case c.BrokeSince(before):
		return Broke
	case c.Recovered() && before.Measured() && before.Passed+before.Errored == before.Trials:
		return Recovered
	case before != nil && c.share(c.Passed+c.Errored) < before.share(before.Passed):
		return Dropped
	case c.Errored == 0:
		return Known
	case before == nil || c.share(c.Errored) > before.share(before.Errored):
		return NewErrors
	}
	return OldErrors
}

func (c *Case) share(trials int32) float64 { return float64(trials) / float64(c.Trials) }

// Standing returns that of one of the candidate's cases.
func (p *Pair) Standing(id string) Standing { return p.candidate[id].Since(p.base[id]) }

// With lists the cases of a standing that did not pass every trial, the furthest fall first.
func (p *Pair) With(standing Standing) []string {
	ids := slices.DeleteFunc(slices.AppendSeq([]string{}, maps.Keys(p.candidate)), func(id string) bool {
		return p.candidate[id].Passed == p.candidate[id].Trials || p.Standing(id) != standing
	})
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(p.Fall(b), p.Fall(a)), cmp.Compare(a, b)) })
	return ids
}

// Fall is how far the pass rate of one of the candidate's cases is below the base's, if it is.
func (p *Pair) Fall(id string) float64 {
	if p.base[id] == nil {
		return 0
	}
	return max(0, p.base[id].Count().Rate()-p.candidate[id].Count().Rate())
}

// Shift gives the passes of a case that both sides have, as in "8/8 → 4/8".
func (p *Pair) Shift(id string) string {
	before, after := p.base[id], p.candidate[id]
	return fmt.Sprintf("%d/%d → %d/%d", before.Passed, before.Trials, after.Passed, after.Trials)
}

// Tries counts the measured trials and confirming reruns of one of the candidate's cases.
func (p *Pair) Tries(id string) int {
	c := p.candidate[id]
	return int(c.Trials-c.Errored) + int(c.Confirmations[records.Passed]) + int(c.Confirmations[records.Failed])
}

// Change is a list of cases under what became of them.
type Change struct {
	What  string
	Cases []string
	// Labels has each case as it is shown.
	Labels []string
}

// Changes returns the lists that are not empty, the gravest first.
func (p *Pair) Changes() []Change {
	dropped := Change{What: "dropped", Cases: p.Dropped}
	for _, id := range p.Dropped {
		dropped.Labels = append(dropped.Labels, id+" "+p.Shift(id))
	}
	plain := func(what string, ids []string) Change { return Change{what, ids, ids} }
	return slices.DeleteFunc([]Change{
		plain("broke", p.Broke), dropped, plain("fixed", p.Fixed), plain("flaky", p.Recovered), plain("added", p.Added), plain("removed", p.Removed),
	}, func(change Change) bool { return len(change.Cases) == 0 })
}
