package reference

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
)

// schema is the part of JSON Schema, draft 7, that suites need. Editors know that draft best.
type schema struct {
	Version     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	ByPattern   map[string]*schema `json:"patternProperties,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

const placeholder = `\$\{[^}]+\}`

func (c comments) schema() []byte {
	definitions := map[string]*schema{}
	for name, syntax := range suites.Syntax() {
		// A layer of an agentRun may leave keys to another, or remove them.
		definitions[name] = c.describe(syntax, strictyaml.Field{}, name == "agentRun")
	}
	for noun, all := range kinds() {
		kindOf := &schema{Description: "type selects the " + noun + "."}
		union := &schema{Type: []string{"object"}, Required: []string{"type"}, Properties: map[string]*schema{"type": kindOf}}
		for _, k := range all {
			config := c.describe(k.config, strictyaml.Field{}, false)
			config.Properties["type"] = &schema{Description: k.doc}
			config.Properties["name"] = &schema{Description: "name is shown in place of the type."}
			kindOf.Enum = append(kindOf.Enum, k.name)
			union.AllOf = append(union.AllOf, &schema{
				If: &schema{Required: []string{"type"}, Properties: map[string]*schema{"type": {Enum: []string{k.name}}}}, Then: config,
			})
		}
		definitions[noun] = union
	}
	root := definitions["suite"]
	delete(definitions, "suite")
	root.Version, root.Definitions, root.ByPattern = "http://json-schema.org/draft-07/schema#", definitions, map[string]*schema{"^x-": {}}
	return jsonx.Indented(root)
}

func (c comments) describe(t reflect.Type, field strictyaml.Field, layered bool) *schema {
	described := &schema{Minimum: field.Min, Maximum: field.Max}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return c.describe(t.Elem(), field, layered)
	case t == reflect.TypeFor[strictyaml.Node]():
		described.AllOf = []*schema{{Ref: "#/definitions/" + field.Tag.Get("holds")}}
	case t == reflect.TypeFor[expected.Value]():
	case t == reflect.TypeFor[records.Field]():
		for _, name := range records.Fields {
			described.Enum = append(described.Enum, string(name))
		}
	case kind == reflect.Struct:
		return c.describeStruct(t, layered)
	case kind == reflect.Slice:
		return &schema{Type: []string{"array"}, Items: c.describe(t.Elem(), field, false)}
	case kind == reflect.Map:
		return &schema{Type: []string{"object"}, Additional: jsonx.Must(c.describe(t.Elem(), strictyaml.Field{}, false))}
	case field.Enum != nil:
		described.AnyOf = []*schema{{Enum: field.Enum}, {Type: []string{"string"}, Pattern: placeholder}}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		described.Type = []string{"string"}
	case kind == reflect.String: // which takes any scalar as it was typed
		described.Type = []string{"string", "number", "boolean"}
	case kind == reflect.Bool:
		described.Type, described.Pattern = []string{"boolean", "string"}, placeholder
	case kind == reflect.Float64:
		described.Type, described.Pattern = []string{"number", "string"}, placeholder
	default:
		described.Type, described.Pattern = []string{"integer", "string"}, placeholder
	}
	return described
}

func (c comments) describeStruct(t reflect.Type, layered bool) *schema {
	described := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: json.RawMessage("false")}
	for _, field := range strictyaml.Fields(t) {
		property := c.describe(field.Type, field, layered)
		if layered && property.Type != nil {
			property.Type = append(property.Type, "null")
		}
		property.Description, described.Properties[field.Key] = c.of(t, field), property
		if field.Required && !layered {
			described.Required = append(described.Required, field.Key)
		}
	}
	return described
}
