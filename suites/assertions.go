package suites

import (
	"fmt"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// loadAssertions also adds their needs to the trials that they cover.
func (l *loader) loadAssertions(nodes []strictyaml.Node) {
	kinds := newRegistry("assertion", assertions.Builtin(),
		func(kind assertions.Kind) (string, func() assertions.Check) { return kind.Type, kind.New })
	selected := make(map[*suiteCase]bool, len(l.cases))
	for _, c := range l.cases {
		selected[c] = true
	}
	markers := map[string]bool{}
	for _, node := range nodes {
		for marker := range node.Get("markers").Items() {
			if text := marker.Text(); !textx.Blank(text) && !markers[text] {
				markers[text] = true
				l.Markers = append(l.Markers, text)
				l.file.Conceal(text)
			}
		}
		kind, check, _ := kinds.decode(node)
		if check == nil {
			continue
		}
		assertion, scope := assertions.Assertion{Type: kind, Check: check}, check.Scope()
		for _, c := range l.covered(node, scope) {
			if selected[c] {
				c.trial.Needs |= scope.Needs
				assertion.Expected++
			}
		}
		if assertion.Expected < scope.MinRecords {
			l.SkippedAssertions++
		} else {
			l.Assertions = append(l.Assertions, assertion)
		}
	}
}

// covered returns the cases that an assertion reads.
func (l *loader) covered(node strictyaml.Node, scope assertions.Scope) []*suiteCase {
	if len(scope.Cases) == 0 {
		return l.cases
	}
	if len(scope.Cases) < scope.MinRecords {
		node.Near("records").Errorf("records needs at least %d case ids", scope.MinRecords)
	}
	var cases []*suiteCase
	for i, id := range scope.Cases {
		if c := l.byID[id]; c != nil {
			cases = append(cases, c)
		} else if !l.file.Saturated() {
			node.Fault(fmt.Sprint("records.", i), fmt.Sprintf("there is no case %q%s", id, suggest.Hint(id, l.ids())))
		}
	}
	return cases
}
