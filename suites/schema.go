package suites

import (
	_ "embed"
	"reflect"
)

// Schema is the JSON Schema of a suite file, generated from Syntax.
//
//go:embed schema.json
var Schema string

// Syntax returns the types that a suite file is decoded into: "suite" for the
// whole, and the others under the names that fields give in a holds tag.
func Syntax() map[string]reflect.Type {
	return map[string]reflect.Type{
		"suite": reflect.TypeFor[document](), "case": reflect.TypeFor[caseSpec](), "agentRun": reflect.TypeFor[agentRun](),
		"text": reflect.TypeFor[string](),
	}
}
