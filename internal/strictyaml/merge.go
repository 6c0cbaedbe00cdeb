package strictyaml

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// Over returns the value laid over base. Mappings merge key by key, and a null
// removes a key. Lists under one of byName merge by their items' "name"; any other
// value replaces the one below. Every part keeps its place in the file.
func (n Node) Over(base Node, byName ...string) Node {
	switch {
	case !n.Exists():
		return base
	case !base.Exists():
		return n
	}
	return n.at(overlay(n.yaml, base.yaml, false, byName), n.name)
}

func overlay(top, base *yaml.Node, named bool, byName []string) *yaml.Node {
	if top.Kind != base.Kind || top.Kind != yaml.MappingNode && (top.Kind != yaml.SequenceNode || !named) {
		return top
	}
	merged := *top
	merged.Content = nil
	upper, lower := Node{yaml: top}, Node{yaml: base}
	if top.Kind == yaml.SequenceNode {
		replaced := map[string]bool{}
		for item := range upper.Items() {
			replaced[item.Get("name").Text()] = true
		}
		for item := range lower.Items() {
			if !replaced[item.Get("name").Text()] {
				merged.Content = append(merged.Content, item.yaml)
			}
		}
		merged.Content = append(merged.Content, top.Content...)
		return &merged
	}
	for key, value := range lower.Entries() {
		if upper.Get(key.name).yaml == nil {
			merged.Content = append(merged.Content, key.yaml, value.yaml)
		}
	}
	for key, value := range upper.Entries() {
		switch below := lower.Get(key.name); {
		case below.yaml == nil:
			merged.Content = append(merged.Content, key.yaml, value.yaml)
		case value.Exists():
			merged.Content = append(merged.Content, key.yaml, overlay(value.yaml, below.yaml, slices.Contains(byName, key.name), nil))
		}
	}
	return &merged
}

// RenameKeys rewrites every key below the value, in place.
func (n Node) RenameKeys(rename func(key string) string) {
	for key, value := range n.Entries() {
		key.yaml.Value = rename(key.yaml.Value)
		value.RenameKeys(rename)
	}
	for item := range n.Items() {
		item.RenameKeys(rename)
	}
}
