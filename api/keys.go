package api

import (
	"encoding/json"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// EnvToolArguments asks a runtime to add arguments to its tool events. It holds
// Keys as JSON, with the names of tools at the top: {"lookup": {"id": {}}}.
const EnvToolArguments = "KONTEXT_EVENT_TOOL_ARGUMENTS"

// Keys selects members of a JSON object. Below a key, an empty selection stands
// for the whole value, and any other applies to each item of a list.
type Keys map[string]Keys

// Union returns the keys that either selects, and changes neither.
func (k Keys) Union(other Keys) Keys {
	if len(k) == 0 {
		return other
	}
	union := maps.Clone(k)
	for key, below := range other {
		switch own, both := k[key]; {
		case !both:
			union[key] = below
		case len(own) == 0 || len(below) == 0:
			union[key] = Keys{}
		default:
			union[key] = own.Union(below)
		}
	}
	return union
}

// Covers reports whether k selects all that other does.
func (k Keys) Covers(other Keys) bool {
	for key, below := range other {
		if own, found := k[key]; !found || len(own) > 0 && (len(below) == 0 || !own.Covers(below)) {
			return false
		}
	}
	return true
}

// Select returns the selected members of a valid object. Of a key that is
// repeated it takes the last, as tools do.
func (k Keys) Select(object gjson.Result) json.RawMessage {
	selected := map[string]json.RawMessage{}
	for key, value := range object.ForEach {
		switch below, wanted := k[key.Str]; {
		case !wanted || !object.IsObject():
		case len(below) == 0:
			selected[key.Str] = json.RawMessage(value.Raw)
		default:
			selected[key.Str] = below.selectIn(value)
		}
	}
	return jsonx.Must(selected)
}

// selectIn gives null in place of what is no object.
func (k Keys) selectIn(value gjson.Result) json.RawMessage {
	member := func(item gjson.Result) json.RawMessage {
		if item.IsObject() {
			return k.Select(item)
		}
		return nil
	}
	if !value.IsArray() {
		return member(value)
	}
	items := []json.RawMessage{}
	for _, item := range value.Array() {
		items = append(items, member(item))
	}
	return jsonx.Must(items)
}
