package graders

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/records"
)

var jsonSchemaKind = Kind{
	Type: "jsonSchema",
	Doc:  "The JSON answer is valid under a schema. Formats are checked, and a reference to another file or a URL is refused.",
	New:  func() Check { return &jsonSchema{} },
}

type jsonSchema struct {
	// Schema is a JSON Schema, of draft 2020-12 unless its $schema names another.
	Schema expected.Value `json:"schema" required:"true" fill:"schema"`

	encoded  json.RawMessage
	compiled *jsonschema.Schema
}

func (*jsonSchema) Needs() records.Needs        { return records.NeedResult }
func (g *jsonSchema) Expected() json.RawMessage { return g.encoded }

// noLoader keeps a schema from reading files or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("references outside the schema are never fetched; put it under $defs")
}

const schemaURL = "suite:///schema"

func (g *jsonSchema) Prepare() (faults api.Faults) {
	schema := resolveCells(g.Schema, "")
	if schema.Kind != expected.Object || len(schema.Keys) == 0 {
		faults.Addf("schema", "schema must be a mapping such as {type: object}")
		return faults
	}
	g.encoded = jsonx.Must(schema)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.AssertFormat()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(g.encoded))
	if err == nil {
		err = compiler.AddResource(schemaURL, document)
	}
	if err == nil {
		g.compiled, err = compiler.Compile(schemaURL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		faults.Addf("schema", "this is no valid JSON Schema: %s", violations(invalid.Err))
	} else if err != nil {
		faults.Addf("schema", "%v", err)
	}
	checkKeywords(schema, "schema", &faults)
	return faults
}

// resolveCells gives untyped text the type that its keyword wants. Where values
// are compared, both the text and what it spells are allowed.
func resolveCells(value expected.Value, keyword string) expected.Value {
	if typed, spells := value.Typed(); value.Kind == expected.Untyped && spells && !slices.Contains(textKeywords, keyword) {
		return typed
	}
	resolved := expected.Value{Kind: value.Kind, Text: value.Text, Keys: slices.Clone(value.Keys)}
	for i, item := range value.Items {
		typed, spells := item.Typed()
		switch compared := item.Kind == expected.Untyped && spells; {
		case value.Kind == expected.List && keyword == "enum" && compared:
			resolved.Items = append(resolved.Items, item, typed)
		case value.Kind == expected.List:
			resolved.Items = append(resolved.Items, resolveCells(item, keyword))
		case value.Keys[i] == "const" && compared && !slices.Contains(value.Keys, "enum"):
			resolved.Keys[i], resolved.Items = "enum", append(resolved.Items, expected.Value{Kind: expected.List, Items: []expected.Value{item, typed}})
		default:
			resolved.Items = append(resolved.Items, resolveCells(item, value.Keys[i]))
		}
	}
	return resolved
}

// The keywords of drafts 4 to 2020-12, by what they hold.
var (
	textKeywords = strings.Fields(`$schema $id id $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $comment title description
		type pattern format required contentEncoding contentMediaType`)
	schemaKeywords = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
		unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`)
	namedSchemaKeywords = strings.Fields("properties patternProperties dependentSchemas dependencies $defs definitions")
	keywords            = slices.Concat(textKeywords, schemaKeywords, namedSchemaKeywords, strings.Fields(`enum const multipleOf
		minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties dependentRequired default examples example deprecated readOnly writeOnly nullable discriminator
		$vocabulary $recursiveAnchor`))
)

// formats lists those that are checked, and OpenAPI's names for types.
var formats = strings.Fields(`date-time date time duration period email hostname ipv4 ipv6 uri uri-reference uri-template iri iri-reference
	uuid regex json-pointer relative-json-pointer semver int32 int64 float double`)

// checkKeywords refuses unknown keywords. JSON Schema ignores them, so a
// misspelt one would check nothing.
func checkKeywords(schema expected.Value, path string, faults *api.Faults) {
	for i, item := range schema.Items {
		if schema.Kind == expected.List {
			checkKeywords(item, fmt.Sprint(path, ".", i), faults)
			continue
		}
		switch key := schema.Keys[i]; {
		case key == "format" && !slices.Contains(formats, item.Text):
			faults.Addf(path+"."+key, "format %q is not known, so it would check nothing%s", item.Text, suggest.Hint(item.Text, formats))
		case slices.Contains(schemaKeywords, key):
			checkKeywords(item, path+"."+key, faults)
		case slices.Contains(namedSchemaKeywords, key):
			for j, name := range item.Keys {
				checkKeywords(item.Items[j], path+"."+key+"."+name, faults)
			}
		case !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-"):
			faults.Addf(path+"."+key, "%q is no JSON Schema keyword, so it would check nothing%s", key, suggest.Hint(key, keywords))
		}
	}
}

func (g *jsonSchema) Grade(record *records.Record) (Finding, error) {
	document, wrong := jsonAnswer(record)
	if wrong != nil {
		return *wrong, nil
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		return Finding{}, err
	}
	if err := g.compiled.Validate(instance); err != nil {
		return Finding{Observed: json.RawMessage(document), Message: violations(err)}, nil
	}
	return Finding{Pass: true}, record.RequireUnmaskedAnswer()
}

// violations lists the first few innermost causes of a validation error.
func violations(err error) string {
	const maxListed = 5
	var causes []string
	var collect func(*jsonschema.ValidationError)
	collect = func(failure *jsonschema.ValidationError) {
		if len(failure.Causes) == 0 {
			causes = append(causes, strings.TrimPrefix(failure.Error(), "at '': "))
		}
		for _, cause := range failure.Causes {
			collect(cause)
		}
	}
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	collect(failure)
	slices.Sort(causes)
	return strings.Join(causes[:min(len(causes), maxListed)], "; ")
}
