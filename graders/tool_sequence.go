package graders

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

var toolSequenceKind = Kind{
	Type: "toolSequence",
	Doc:  "The run made these tool calls. Only the arguments that are named here are collected. A run without any event cannot pass.",
	New:  func() Check { return &toolSequence{} },
}

type toolSequence struct {
	// Order is exact (the default: these calls and no others), inOrder (others may
	// come between) or anyOrder (others may come too).
	Order string `json:"order" enum:"exact,inOrder,anyOrder"`
	// Calls lists the calls. With order exact, an empty list means that no tool was called.
	Calls []wantedCall `json:"calls"`
}

type wantedCall struct {
	// Name is the tool's.
	Name string `json:"name" required:"true"`
	// Arguments must be among the call's own, which may have more keys.
	Arguments *expected.Value `json:"arguments,omitempty"`
	// IsError asks that the call failed, or that it did not.
	IsError *bool `json:"isError,omitempty"`
}

func (g *toolSequence) Expected() json.RawMessage { return jsonx.Must(g) }
func (g *toolSequence) Negative() bool            { return len(g.Calls) == 0 }

func (g *toolSequence) Needs() records.Needs {
	if slices.ContainsFunc(g.Calls, wantedCall.hasArguments) {
		return records.NeedToolEvents | records.NeedToolArguments
	}
	return records.NeedToolEvents
}

func (w wantedCall) hasArguments() bool { return w.Arguments != nil && len(w.Arguments.Keys) > 0 }

func (g *toolSequence) Arguments() (keys api.Keys) {
	for _, call := range g.Calls {
		if call.hasArguments() {
			keys = keys.Union(api.Keys{call.Name: keysOf(*call.Arguments)})
		}
	}
	return keys
}

func keysOf(value expected.Value) api.Keys {
	keys := api.Keys{}
	if value.Kind == expected.List && !slices.ContainsFunc(value.Items, func(item expected.Value) bool { return len(item.Keys) == 0 }) {
		for _, item := range value.Items {
			keys = keys.Union(keysOf(item))
		}
	}
	for i, key := range value.Keys {
		keys[key] = keysOf(value.Items[i])
	}
	return keys
}

func (g *toolSequence) Prepare() (faults api.Faults) {
	g.Order = cmp.Or(g.Order, "exact")
	if g.Calls == nil || len(g.Calls) == 0 && g.Order != "exact" {
		faults.Addf("calls", "toolSequence needs calls; for no call at all, write calls: [] with order exact")
	}
	for i, call := range g.Calls {
		if call.Arguments != nil && call.Arguments.Kind == expected.Untyped {
			*call.Arguments, _ = call.Arguments.Typed()
		}
		if call.Arguments != nil && call.Arguments.Kind != expected.Object {
			faults.Addf(fmt.Sprintf("calls.%d.arguments", i), "arguments must be a mapping, or a cell that holds a JSON object")
		}
	}
	return faults
}

func (g *toolSequence) Grade(record *records.Record) (Finding, error) {
	made, asked := record.Events.Tools, g.Arguments()
	if !record.Events.ArgumentKeys.Covers(asked) {
		return Finding{}, errors.New("these tool arguments were not collected")
	}
	for _, call := range made {
		if asked[call.Name] != nil && call.Arguments == nil {
			return Finding{}, fmt.Errorf("the runtime did not report a tool's arguments, as %s asks it to", api.EnvToolArguments)
		}
	}
	finding := Finding{Observed: jsonx.Must(append([]records.ToolEvent{}, made...))}
	switch g.Order {
	case "exact":
		finding.Pass = slices.EqualFunc(g.Calls, made, wantedCall.matches)
	case "inOrder":
		finding.Pass = inOrder(g.Calls, made)
	default:
		finding.Pass = inAnyOrder(g.Calls, made)
	}
	return finding, nil
}

func (w wantedCall) matches(call records.ToolEvent) bool {
	return w.Name == call.Name && matches(w.IsError, call.IsError) &&
		(!w.hasArguments() || expected.Match{Subset: true}.Equal(*w.Arguments, gjson.ParseBytes(call.Arguments)))
}

func inOrder(wanted []wantedCall, made []records.ToolEvent) bool {
	for _, call := range made {
		if len(wanted) > 0 && wanted[0].matches(call) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// inAnyOrder gives each wanted call one of its own. Taking the first that fits
// could use up the only one that a stricter call accepts, so earlier choices are revised.
func inAnyOrder(wanted []wantedCall, made []records.ToolEvent) bool {
	owners := make([]*wantedCall, len(made))
	var assign func(want *wantedCall, tried []bool) bool
	assign = func(want *wantedCall, tried []bool) bool {
		for i, call := range made {
			if tried[i] || !want.matches(call) {
				continue
			}
			if tried[i] = true; owners[i] == nil || assign(owners[i], tried) {
				owners[i] = want
				return true
			}
		}
		return false
	}
	for i := range wanted {
		if !assign(&wanted[i], make([]bool, len(made))) {
			return false
		}
	}
	return true
}
