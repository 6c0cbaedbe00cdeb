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

// entry is a grader or an assertion whose type is known.
type entry[C any] struct {
	kind string
	// node is all of it, and own the keys that are particular to its type.
	node, own strictyaml.Node
	empty     func() C
}

// lookup reads a node's type, and reports the keys that belong to other types.
func (r registry[C]) lookup(node strictyaml.Node) (e entry[C], known bool) {
	if !node.Called("each " + r.noun).IsMapping() {
		return e, false
	}
	e.kind, e.node = node.Get("type").Text(), node.Filled(nil)
	switch e.empty = r.empty[e.kind]; {
	case e.kind == "":
		node.Errorf(`this %s needs a "type"%s`, r.noun, suggest.Hint("", r.types))
		return e, false
	case e.empty == nil:
		node.Get("type").Errorf("unknown %s type %q%s", r.noun, e.kind, suggest.Hint(e.kind, r.types))
		return e, false
	}
	if name := node.Get("name"); name.Exists() {
		name.Decode(new(string))
	}
	e.own = node.Called(r.noun + " " + e.kind).Without(func(key strictyaml.Node) bool {
		owners := r.owners[key.Text()]
		foreign := len(owners) > 0 && !slices.Contains(owners, e.kind)
		if foreign {
			keys := strictyaml.Keys(reflect.TypeOf(e.empty()).Elem())
			key.Errorf("%q belongs to %s %s; %s takes %s", key.Text(), r.noun, strings.Join(owners, " or "), e.kind, strings.Join(keys, ", "))
		}
		return foreign || key.Text() == "type" || key.Text() == "name"
	})
	return e, true
}

// decode returns the entry's configuration, and whether it met no mistake.
func (e entry[C]) decode(filler strictyaml.Filler) (C, bool) {
	config := e.empty()
	return config, e.own.Filled(filler).Decode(config)
}

// prepare applies a decoded configuration's own rules.
func (e entry[C]) prepare(config C, filler strictyaml.Filler) bool {
	preparer, prepares := any(config).(graders.Preparer)
	if !prepares {
		return true
	}
	faults := preparer.Prepare()
	reportFaults(e.node.Filled(filler), faults)
	return len(faults) == 0
}
