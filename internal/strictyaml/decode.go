package strictyaml

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Decode stores the value in what pointer points to, and reports whether it
// met no mistake. What the value does not set is left as it is.
//
// Struct fields take their keys from json tags and may carry the rules that
// Field describes. A string takes any scalar as it was typed, so 007 stays 007.
func (n Node) Decode(pointer any) bool {
	before := n.file.mistakes
	n.decode(reflect.ValueOf(pointer).Elem(), noRules)
	return n.file.mistakes == before
}

// DecodeText is Decode for a string, without its cost in a loop over many rows.
func (n Node) DecodeText() (string, bool) {
	before := n.file.mistakes
	if !n.expect(yaml.ScalarNode, "text") {
		return "", false
	}
	filled, _ := n.fill(noRules)
	return filled.Text, n.file.mistakes == before
}

var (
	noRules             = &Field{}
	nodeType            = reflect.TypeFor[Node]()
	valueType           = reflect.TypeFor[expected.Value]()
	textUnmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func (n Node) decode(out reflect.Value, rules *Field) {
	if out.Type() == nodeType {
		if rules.Required && !n.Exists() {
			n.refuse("%s cannot be empty", n.name)
		}
		out.Set(reflect.ValueOf(n))
		return
	}
	if out.Type() == valueType {
		out.Set(reflect.ValueOf(n.value(rules)))
		return
	}
	switch out.Kind() {
	case reflect.Pointer:
		if out.IsNil() {
			out.Set(reflect.New(out.Type().Elem()))
		}
		n.decode(out.Elem(), rules)
	case reflect.Struct:
		if n.IsMapping() {
			n.decodeStruct(out, rules)
		}
	case reflect.Map:
		if n.IsMapping() {
			n.decodeMap(out, rules)
		}
	case reflect.Slice:
		if n.expect(yaml.SequenceNode, "a list") {
			n.decodeSlice(out, rules)
		}
	default:
		n.decodeScalar(out, rules)
	}
}

func (n Node) decodeStruct(out reflect.Value, rules *Field) {
	fields := Fields(out.Type())
	for key, value := range n.Entries() {
		i := len(fields) - 1
		for i >= 0 && fields[i].Key != key.name { // which copies no Field
			i--
		}
		switch {
		case i < 0 && !n.file.Saturated():
			keys := Keys(out.Type())
			if meant := suggest.Nearest(key.name, keys); meant != "" {
				n.file.explained[explanation{n.yaml, meant}] = true
			}
			key.Errorf("unknown key %q in %s%s", key.name, n.name, suggest.Hint(key.name, keys))
		case i < 0:
			n.file.mistakes++
		case value.Exists() || fields[i].refusesNull:
			value.decode(out.FieldByIndex(fields[i].Index), fields[i].below(rules))
		}
	}
	for i := range fields {
		if field := &fields[i]; field.Required && n.Get(field.Key).yaml == nil {
			n.Fault(field.Key, fmt.Sprintf("%s needs %q", n.name, field.Key))
			n.file.explained[explanation{n.yaml, field.Key}] = true
		}
	}
}

func (n Node) decodeMap(out reflect.Value, rules *Field) {
	if out.IsNil() {
		out.Set(reflect.MakeMap(out.Type()))
	}
	for key, value := range n.Entries() {
		element := reflect.New(out.Type().Elem()).Elem()
		if value.Exists() {
			value.decode(element, &Field{Fill: rules.Fill})
		}
		out.SetMapIndex(reflect.ValueOf(key.name), element)
	}
}

func (n Node) decodeSlice(out reflect.Value, rules *Field) {
	length := len(n.yaml.Content)
	if length == 0 && rules.Required {
		n.Errorf("%s cannot be empty", n.name)
	}
	out.Set(reflect.MakeSlice(out.Type(), length, length))
	seen := map[string]bool{}
	for i := range length {
		item := n.item(i)
		item.decode(out.Index(i), rules)
		if text := item.Text(); rules.Unique && text != "" {
			if seen[text] {
				item.Errorf("%s lists this item twice", n.name)
			}
			seen[text] = true
		}
	}
}

func (n Node) decodeScalar(out reflect.Value, rules *Field) {
	filled, known := n.fill(rules)
	if !known {
		return
	}
	text := filled.Text
	if filled.Lone && out.Kind() != reflect.String {
		text = strings.TrimSpace(text)
	}
	switch {
	case out.Addr().Type().Implements(textUnmarshalerType):
		if n.expect(yaml.ScalarNode, "a single value") {
			if err := out.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
				n.Errorf("%s: %v", n.name, err)
			}
		}
	case out.Kind() == reflect.String:
		if n.expect(yaml.ScalarNode, "text") {
			n.checkText(text, rules)
			out.SetString(text)
		}
	case out.Kind() == reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		if !ok {
			n.Errorf("%s must be true or false", n.name)
		}
		out.SetBool(value)
	case out.CanInt():
		value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, out.Type().Bits())
		n.checkNumber(float64(value), err, "a whole number", rules)
		out.SetInt(value)
	default:
		value, err := strconv.ParseFloat(text, 64)
		n.checkNumber(value, err, "a number", rules)
		out.SetFloat(value)
	}
}

// booleans includes the words of YAML 1.1, which Kubernetes tools accept.
var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (n Node) checkText(text string, rules *Field) {
	switch {
	case (rules.Required || rules.Unique) && textx.Blank(text):
		n.refuse("%s cannot be blank", n.name)
	case rules.Enum != nil && !slices.Contains(rules.Enum, text):
		n.Errorf("%s cannot be %q%s", n.name, text, suggest.Hint(text, rules.Enum))
	}
}

func (n Node) checkNumber(value float64, err error, wanted string, rules *Field) {
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		n.Errorf("%s must be %s", n.name, wanted)
	case rules.Min != nil && value < *rules.Min:
		n.Errorf("%s must be at least %v", n.name, *rules.Min)
	case rules.Max != nil && value > *rules.Max:
		n.Errorf("%s must be at most %v", n.name, *rules.Max)
	}
}
