package strictyaml

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	// MaxDepth bounds how deeply values nest, through aliases too.
	MaxDepth = 100
	// MaxAliasedValues bounds the values that a file's aliases stand for.
	MaxAliasedValues = 10_000_000
)

// resolver rewrites a tree in place so that it has no alias, merge key or
// repeated key. Aliased nodes are shared, not copied.
type resolver struct {
	file    *File
	anchors map[*yaml.Node]extent // an anchor is entered once it is complete
	values  int                   // in the tree so far, with aliases expanded
	aliased int
	deepest int
}

// extent is the size of a node once its aliases are expanded.
type extent struct{ values, height int }

func newResolver(file *File) *resolver {
	return &resolver{file: file, anchors: map[*yaml.Node]extent{}}
}

func (r *resolver) resolve(node *yaml.Node, depth int) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		return node.Alias, r.follow(node, depth)
	}
	if depth > MaxDepth {
		return nil, refuse(node, "values nest more than %d deep", MaxDepth)
	}
	if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") || node.Tag == "!!binary" {
		r.file.report(node.Line, node.Column, `YAML tags are not supported; put text that starts with "!" in quotes`)
	}
	valuesBefore, deepestBefore := r.values, r.deepest
	r.values, r.deepest = r.values+1, depth
	for i, child := range node.Content {
		var err error
		if node.Content[i], err = r.resolve(child, depth+1); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		r.flatten(node)
	}
	if node.Anchor != "" {
		r.anchors[node] = extent{values: r.values - valuesBefore, height: r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepestBefore)
	return node, nil
}

func (r *resolver) follow(alias *yaml.Node, depth int) error {
	size, complete := r.anchors[alias.Alias]
	r.values += size.values
	r.aliased += size.values
	r.deepest = max(r.deepest, depth+size.height)
	switch {
	case !complete:
		return refuse(alias, "anchor %q contains itself", alias.Value)
	case r.aliased > MaxAliasedValues:
		return refuse(alias, "aliases expand to more than %d values", MaxAliasedValues)
	case r.deepest > MaxDepth:
		return refuse(alias, "values nest more than %d deep", MaxDepth)
	}
	return nil
}

// flatten drops and reports repeated keys, then adds the merged entries that
// the mapping does not set itself. Of several merged mappings the first wins.
func (r *resolver) flatten(mapping *yaml.Node) {
	firstLine := make(map[string]int, len(mapping.Content)/2)
	entries := mapping.Content[:0]
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		line, repeated := firstLine[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			r.file.report(key.Line, key.Column, `a key must be text; put a value that starts with "{" or "[" in quotes`)
			continue
		case repeated:
			r.file.report(key.Line, key.Column, fmt.Sprintf("key %q is repeated; it is already set on line %d", key.Value, line))
			continue
		case key.Tag != "!!merge":
			entries = append(entries, key, value)
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
		firstLine[key.Value] = key.Line
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			r.file.report(mapping.Line, mapping.Column, `"<<" takes a mapping or a list of mappings`)
			continue
		}
		for i := 0; i < len(source.Content); i += 2 {
			key := source.Content[i]
			if _, set := firstLine[key.Value]; !set {
				firstLine[key.Value] = key.Line
				entries = append(entries, key, source.Content[i+1])
			}
		}
	}
	mapping.Content = entries
}

func refuse(at *yaml.Node, format string, args ...any) error {
	return &yaml.LoadError{Message: fmt.Sprintf(format, args...), Mark: yaml.Mark{Line: at.Line, Column: at.Column}}
}
