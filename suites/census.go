package suites

import (
	"fmt"
	"hash/maphash"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// census is what one pass over all cases learns. Of most it keeps only a hash.
type census struct {
	seed maphash.Seed
	// first has the place of each id.
	first map[uint64]place
	// named has the number of selected trials of each case that an assertion names.
	named map[string]int
	// examples are some ids, for suggestions.
	examples []string
	selected int
}

// place is an index into the suite's cases, and a row.
type place struct{ entry, row int32 }

// takeCensus checks every row, and counts the trials.
func (l *loader) takeCensus(pending []pendingAssertion) {
	const maxExamples = 10_000
	count := &census{seed: maphash.MakeSeed(), first: map[uint64]place{}, named: map[string]int{}}
	matched := map[string]bool{}
	l.filter = newCaseFilter(l.options.Cases)
	for entry, c := range l.cases {
		for one := range c.instances {
			if l.file.Saturated() {
				return
			}
			l.checkUnique(count, one, entry)
			if len(count.examples) < maxExamples {
				count.examples = append(count.examples, one.name)
			}
			for _, pattern := range l.filter.matching(one.name) {
				matched[pattern] = true
			}
			trials := len(l.trials(one)) * c.repeats
			if !l.selects(one.name) {
				trials = 0
			}
			l.size, count.selected = l.size+trials, count.selected+min(trials, 1)
			if _, named := l.needsByID[one.name]; named {
				count.named[one.name] = trials
			}
		}
	}
	if l.size > maxTrials {
		l.root.Near("spec.cases").Errorf("the suite has %d trials, which is over the limit of %d", l.size, maxTrials)
	}
	for _, pattern := range l.options.Cases {
		if !matched[pattern] { // a run of nothing must not pass
			l.root.Near("spec.cases").Errorf("no case matches %q%s", pattern, suggest.Hint(pattern, count.examples))
		}
	}
	for _, assertion := range pending {
		l.settle(assertion, count)
	}
}

func (l *loader) checkUnique(count *census, one instance, entry int) {
	here := place{entry: int32(entry)}
	if one.row != nil {
		here.row = int32(one.row.row.Number)
	}
	hash := maphash.String(count.seed, one.name)
	first, repeated := count.first[hash]
	if !repeated || one.name == "" {
		count.first[hash] = here
		return
	}
	where := fmt.Sprint("on line ", l.cases[first.entry].node.Line())
	if data := l.cases[first.entry].data; data != nil {
		where = fmt.Sprintf("by %s row %d", data.name, first.row)
	}
	one.at(one.node.Near("id")).Errorf("case id %q is already used %s", one.name, where)
}
