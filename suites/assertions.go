package suites

import (
	"fmt"

	"github.com/kontext-eval/kontext-eval/assertions"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// pendingAssertion is an assertion whose cases have not been counted yet.
type pendingAssertion struct {
	assertions.Assertion
	node strictyaml.Node
}

// loadAssertions also notes their markers, and their needs for the trials that they cover.
func (l *loader) loadAssertions(nodes []strictyaml.Node) (pending []pendingAssertion) {
	kinds := newRegistry("assertion", assertions.Builtin(),
		func(kind assertions.Kind) (string, func() assertions.Check) { return kind.Type, kind.New })
	markers := map[string]bool{}
	for _, node := range nodes {
		for marker := range node.Get("markers").Items() {
			if text := marker.Text(); !textx.Blank(text) && !markers[text] {
				markers[text] = true
				l.Markers = append(l.Markers, text)
				l.file.Conceal(text)
			}
		}
		entry, known := kinds.lookup(node)
		if !known {
			continue
		}
		check, sound := entry.decode(nil)
		if sound {
			entry.prepare(check, nil)
		}
		scope := check.Scope()
		if len(scope.Cases) == 0 {
			l.needsOfAll |= scope.Needs
		} else if len(scope.Cases) < scope.MinRecords {
			node.Near("records").Errorf("records needs at least %d case ids", scope.MinRecords)
		}
		for _, id := range scope.Cases {
			l.needsByID[id] |= scope.Needs
		}
		pending = append(pending, pendingAssertion{assertions.Assertion{Type: entry.kind, Name: node.Get("name").Text(), Line: node.Line(), Check: check}, node})
	}
	return pending
}

// settle counts an assertion's records, and skips it if a filter leaves too few cases.
func (l *loader) settle(assertion pendingAssertion, count *census) {
	scope := assertion.Scope()
	cases := 0
	if len(scope.Cases) == 0 {
		cases, assertion.Expected = count.selected, l.size
	}
	for i, id := range scope.Cases {
		if trials, exists := count.named[id]; trials > 0 {
			cases, assertion.Expected = cases+1, assertion.Expected+trials
		} else if !exists && !l.file.Saturated() {
			assertion.node.Fault(fmt.Sprint("records.", i), fmt.Sprintf("there is no case %q%s", id, suggest.Hint(id, count.examples)))
		}
	}
	if cases < scope.MinRecords || l.Shard.Count > 0 {
		l.SkippedAssertions++
	} else {
		l.Assertions = append(l.Assertions, assertion.Assertion)
	}
}
