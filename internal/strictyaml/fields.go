package strictyaml

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// Field is a key of a struct with the rules that its tags state. The rules of a
// list apply to its items too.
type Field struct {
	Key string
	// Required (`required:"true"`) refuses a missing key, blank text and an empty list.
	Required bool
	// Unique (`unique:"true"`) refuses a list with a blank or repeated item.
	Unique bool
	// Enum (`enum:"a,b"`) lists the texts that are allowed.
	Enum []string
	// Min and Max (`min:"0"`, `max:"1"`) bound a number.
	Min, Max *float64

	// Fill (`fill:"never"`) says how placeholders are filled in, below the key too.
	Fill string
	reflect.StructField

	// refusesNull is set where reading "key:" as absent would drop a check.
	refusesNull bool
}

// The ways to fill in placeholders other than as they are.
const (
	// FillNever is for code, where a value would not stay text.
	FillNever = "never"
	// FillRegex and FillPath quote values for a regular expression or a gjson path.
	FillRegex = "regex"
	FillPath  = "path"
	// FillSchema is FillRegex for the patterns of a JSON Schema.
	FillSchema = "schema"
)

// below returns the field's rules with what it inherits.
func (f *Field) below(parent *Field) *Field {
	if parent.Fill == "" || f.Fill != "" {
		return f
	}
	inheriting := *f
	inheriting.Fill = parent.Fill
	return &inheriting
}

var fieldCache sync.Map // reflect.Type to []Field

// Fields returns the keys of a struct type, with those of embedded structs.
func Fields(structType reflect.Type) []Field {
	if cached, ok := fieldCache.Load(structType); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(structType) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		parsed := Field{
			Key:         key,
			Required:    field.Tag.Get("required") == "true",
			Unique:      field.Tag.Get("unique") == "true",
			Min:         numberTag(field.Tag.Get("min")),
			Max:         numberTag(field.Tag.Get("max")),
			Fill:        field.Tag.Get("fill"),
			StructField: field,
		}
		if choices := field.Tag.Get("enum"); choices != "" {
			parsed.Enum = strings.Split(choices, ",")
		}
		optionalScalar := field.Type.Kind() == reflect.Pointer && (field.Type.Elem().Kind() != reflect.Struct || field.Type.Elem() == valueType)
		parsed.refusesNull = parsed.Required || optionalScalar || field.Tag.Get("null") == "false"
		fields = append(fields, parsed)
	}
	fieldCache.Store(structType, fields)
	return fields
}

// Keys returns the keys that a struct type accepts.
func Keys(structType reflect.Type) []string {
	var keys []string
	for _, field := range Fields(structType) {
		keys = append(keys, field.Key)
	}
	return keys
}

func numberTag(tag string) *float64 {
	if number, err := strconv.ParseFloat(tag, 64); err == nil {
		return &number
	}
	return nil
}
