// Package expected holds JSON values that a suite states, and compares them with
// what an agent gave.
package expected

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// Kind is the type of a Value.
type Kind int

// The kinds. Untyped is text whose type nobody stated, such as a dataset's cell:
// it is read as whatever it is compared with.
const (
	Null Kind = iota
	Bool
	Number
	String
	Untyped
	List
	Object
)

// Value is a JSON value.
type Value struct {
	Kind Kind
	// Text is a scalar as it was typed.
	Text string
	// Items are the items of a list, or the values of Keys.
	Items []Value
	Keys  []string
}

// MarshalJSON writes untyped text as a string.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendTo(nil), nil }

func (v Value) appendTo(out []byte) []byte {
	switch v.Kind {
	case Null:
		return append(out, "null"...)
	case Bool, Number:
		return append(out, v.Text...)
	case String, Untyped:
		return append(out, jsonx.Must(v.Text)...)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.Kind == Object {
			out = append(append(out, jsonx.Must(v.Keys[i])...), ':')
		}
		out = item.appendTo(out)
	}
	return append(out, brackets[1])
}

// Typed returns untyped text as the number, boolean, list or object that it
// spells, and false if it spells none.
func (v Value) Typed() (Value, bool) {
	switch text := strings.TrimSpace(v.Text); {
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"): // spreadsheets write TRUE
		return Value{Kind: Bool, Text: strings.ToLower(text)}, true
	case jsonx.Valid(text):
		return from(gjson.Parse(text)), text[0] != '"'
	}
	return v, false
}

func from(json gjson.Result) Value {
	switch json.Type {
	case gjson.Null:
		return Value{}
	case gjson.String:
		return Value{Kind: String, Text: json.Str}
	case gjson.Number:
		return Value{Kind: Number, Text: json.Raw}
	case gjson.True, gjson.False:
		return Value{Kind: Bool, Text: json.Raw}
	}
	value := Value{Kind: List}
	if json.IsObject() {
		value.Kind = Object
	}
	for key, item := range json.ForEach {
		if value.Items = append(value.Items, from(item)); value.Kind == Object {
			value.Keys = append(value.Keys, key.Str)
		}
	}
	return value
}

// Match says how values are compared. Numbers always compare as exact decimals.
type Match struct {
	// Subset lets objects have keys that are not expected.
	Subset bool
	// Tolerance is how far a number may be off.
	Tolerance float64
}

// Equal reports whether got is what was wanted.
func (m Match) Equal(want Value, got gjson.Result) bool {
	switch want.Kind {
	case Null:
		return got.Exists() && got.Type == gjson.Null
	case Bool:
		return got.IsBool() && got.Raw == want.Text
	case Number:
		return got.Type == gjson.Number && m.near(want.Text, got.Raw)
	case String:
		return got.Type == gjson.String && got.Str == want.Text
	case List:
		return got.IsArray() && slices.EqualFunc(want.Items, got.Array(), m.Equal)
	case Object:
		return got.IsObject() && m.hasMembers(want, got.Map())
	}
	switch got.Type {
	case gjson.String:
		return got.Str == want.Text
	case gjson.Number:
		return m.near(strings.TrimSpace(want.Text), got.Raw)
	}
	typed, ok := want.Typed()
	return ok && m.Equal(typed, got)
}

func (m Match) hasMembers(want Value, members map[string]gjson.Result) bool {
	for i, key := range want.Keys {
		if !m.Equal(want.Items[i], members[key]) {
			return false
		}
	}
	return m.Subset || len(members) == len(want.Keys)
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?$`)

// IsNumber reports whether text is a decimal number.
func IsNumber(text string) bool {
	const maxBytes = 2000 // exact arithmetic on more would be slow
	return len(text) <= maxBytes && decimal.MatchString(strings.TrimSpace(text))
}

func (m Match) near(want, got string) bool {
	if want == got {
		return true
	}
	if !IsNumber(want) || !IsNumber(got) {
		return false
	}
	a, _ := new(big.Rat).SetString(want)
	b, _ := new(big.Rat).SetString(got)
	tolerance, _ := new(big.Rat).SetString(strconv.FormatFloat(m.Tolerance, 'g', -1, 64))
	return a.Abs(a.Sub(a, b)).Cmp(tolerance) <= 0
}
