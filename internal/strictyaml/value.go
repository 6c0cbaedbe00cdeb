package strictyaml

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/kontext-eval/kontext-eval/internal/expected"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

// value reads free-form JSON.
func (n Node) value(rules *Field) expected.Value {
	switch n.yaml.Kind {
	case yaml.SequenceNode:
		list := expected.Value{Kind: expected.List}
		for item := range n.Items() {
			list.Items = append(list.Items, item.value(rules))
		}
		return list
	case yaml.MappingNode:
		object := expected.Value{Kind: expected.Object}
		for key, item := range n.Entries() {
			itemRules := rules
			if rules.Fill == FillSchema && key.name == "pattern" {
				itemRules = &Field{Fill: FillRegex}
			}
			name, _ := key.fill(rules)
			object.Keys, object.Items = append(object.Keys, name.Text), append(object.Items, item.value(itemRules))
		}
		return object
	}
	filled, _ := n.fill(rules)
	scalar := expected.Value{Kind: expected.String, Text: filled.Text}
	switch number := n.yaml.Tag == "!!int" || n.yaml.Tag == "!!float"; {
	case !n.Exists():
		scalar.Kind = expected.Null
	case n.yaml.Tag == "!!bool":
		scalar = expected.Value{Kind: expected.Bool, Text: strings.ToLower(scalar.Text)}
	case (number || n.yaml.Style == 0 && expected.IsNumber(scalar.Text) && !n.HasPlaceholder()) && jsonx.Valid(scalar.Text):
		scalar.Kind = expected.Number
	case number, filled.Lone: // such as 007
		scalar.Kind = expected.Untyped
	}
	return scalar
}
