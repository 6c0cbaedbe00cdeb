package suites

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// filter keeps the cases that Options.Cases selects. A pattern that selects
// none is a mistake: a run of nothing must not pass.
func (l *loader) filter() {
	if len(l.options.Cases) == 0 {
		return
	}
	selected := map[*suiteCase]bool{}
	for _, pattern := range l.options.Cases {
		glob, matched := compileGlob(pattern), false
		for _, c := range l.cases {
			if glob.MatchString(c.trial.CaseID) {
				selected[c], matched = true, true
			}
		}
		if !matched {
			l.root.Near("spec.cases").Errorf("no case matches %q%s", pattern, suggest.Hint(pattern, l.ids()))
		}
	}
	l.cases = slices.DeleteFunc(l.cases, func(c *suiteCase) bool { return !selected[c] })
}

func (l *loader) ids() []string { return slices.Sorted(maps.Keys(l.byID)) }

// compileGlob gives only * and ? a meaning, because an id may hold any text.
func compileGlob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}
