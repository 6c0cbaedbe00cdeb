package suites

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kontext-eval/kontext-eval/graders"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
)

// registry decodes values that are told apart by a "type" key: graders and
// assertions. C is the interface of their configuration structs.
type registry[C any] struct {
	noun  string
	types []string
	empty map[string]func() C
	// owners lists, for each key, the types that have it.
	owners map[string][]string
}

func newRegistry[K, C any](noun string, kinds []K, describe func(K) (string, func() C)) registry[C] {
	r := registry[C]{noun: noun, empty: map[string]func() C{}, owners: map[string][]string{}}
	for _, kind := range kinds {
		name, empty := describe(kind)
		r.types, r.empty[name] = append(r.types, name), empty
		for _, key := range strictyaml.Keys(reflect.TypeOf(empty()).Elem()) {
			r.owners[key] = append(r.owners[key], name)
		}
	}
	return r
}

// decode returns a node's type and configuration. The configuration is the zero
// C if the type is unknown, and ok is false after any mistake.
func (r registry[C]) decode(node strictyaml.Node) (kind string, config C, ok bool) {
	if !node.Called("each " + r.noun).IsMapping() {
		return "", config, false
	}
	kind = node.Get("type").Text()
	empty := r.empty[kind]
	switch {
	case kind == "":
		node.Errorf(`this %s needs a "type"%s`, r.noun, suggest.Hint("", r.types))
		return "", config, false
	case empty == nil:
		node.Get("type").Errorf("unknown %s type %q%s", r.noun, kind, suggest.Hint(kind, r.types))
		return "", config, false
	}

	config, ok = empty(), true
	own := node.Without(func(key strictyaml.Node) bool {
		owners := r.owners[key.Text()]
		foreign := len(owners) > 0 && !slices.Contains(owners, kind)
		if foreign {
			keys := strictyaml.Keys(reflect.TypeOf(config).Elem())
			key.Errorf("%q belongs to %s %s; %s takes %s", key.Text(), r.noun, strings.Join(owners, " or "), kind, strings.Join(keys, ", "))
			ok = false
		}
		return foreign || key.Text() == "type"
	})
	if !own.Called(r.noun + " " + kind).Decode(config) {
		return kind, config, false
	}
	if preparer, prepares := any(config).(graders.Preparer); prepares {
		faults := preparer.Prepare()
		reportFaults(node, faults)
		ok = ok && len(faults) == 0
	}
	return kind, config, ok
}
