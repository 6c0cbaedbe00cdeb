package strictyaml

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Node is a value in a file. The zero Node stands for one that is absent. As the
// type of a struct field, it puts off the decoding of that field.
type Node struct {
	file *File
	yaml *yaml.Node
	// name is the key that the value stands under, for messages.
	name string
	// filler, if set, rewrites the scalars below as they are decoded.
	filler Filler
}

// at returns another value that is decoded as this one is.
func (n Node) at(value *yaml.Node, name string) Node { return Node{n.file, value, name, n.filler} }

// Exists reports whether the value is present and not null.
func (n Node) Exists() bool { return n.yaml != nil && n.yaml.Tag != "!!null" }

// Line returns the line on which the value starts.
func (n Node) Line() int { return n.yaml.Line }

// Text returns a scalar as it was typed, or "" for anything else.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	return n.yaml.Value
}

// Errorf reports a mistake at the value, which must be present.
func (n Node) Errorf(format string, args ...any) {
	n.report(fmt.Sprintf(format, args...))
}

// Fault reports a mistake at a dotted path below the value, unless decoding has
// explained that place already: a value that could not be read, or a missing
// one that a misspelt key stands for.
func (n Node) Fault(path, message string) {
	at, rest := n.walk(path)
	if n.file.explained[explanation{at.yaml, ""}] || n.file.explained[explanation{at.yaml, rest}] {
		n.file.mistakes++
		return
	}
	at.report(message)
}

// explanation is a value, or a key that a mapping lacks.
type explanation struct {
	node *yaml.Node
	key  string
}

// refuse reports a value that cannot be read.
func (n Node) refuse(format string, args ...any) {
	n.file.explained[explanation{n.yaml, ""}] = true
	n.Errorf(format, args...)
}

// Entries yields the keys and values of a mapping.
func (n Node) Entries() iter.Seq2[Node, Node] {
	return func(yield func(key, value Node) bool) {
		if !n.is(yaml.MappingNode) {
			return
		}
		for i := 0; i < len(n.yaml.Content); i += 2 {
			key, value := n.yaml.Content[i], n.yaml.Content[i+1]
			if !yield(n.at(key, key.Value), n.at(value, key.Value)) {
				return
			}
		}
	}
}

// Items yields the items of a list.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := 0; n.is(yaml.SequenceNode) && i < len(n.yaml.Content); i++ {
			if !yield(n.item(i)) {
				return
			}
		}
	}
}

func (n Node) item(i int) Node { return n.at(n.yaml.Content[i], "an item of "+n.name) }

// Get returns the value under a mapping's key, or at a list's index.
func (n Node) Get(step string) Node {
	if n.is(yaml.SequenceNode) {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.yaml.Content) {
			return n.item(i)
		}
	}
	for key, value := range n.Entries() {
		if key.yaml.Value == step {
			return value
		}
	}
	return Node{}
}

// Near follows a dotted path as far as it is present, for the place of a mistake.
func (n Node) Near(path string) Node {
	at, _ := n.walk(path)
	return at
}

// walk also returns the first step that is absent.
func (n Node) walk(path string) (at Node, absent string) {
	for step := range strings.SplitSeq(path, ".") {
		next := n.Get(step)
		if next.yaml == nil {
			return n, step
		}
		n = next
	}
	return n, ""
}

// Without returns the mapping less the keys that drop accepts.
func (n Node) Without(drop func(key Node) bool) Node {
	if !n.is(yaml.MappingNode) {
		return n
	}
	rest := *n.yaml
	rest.Content = nil
	for key, value := range n.Entries() {
		if !drop(key) {
			rest.Content = append(rest.Content, key.yaml, value.yaml)
		}
	}
	return n.at(&rest, n.name)
}

// With returns the mapping with another value under a key that it has.
func (n Node) With(key string, value Node) Node {
	changed := *n.yaml
	changed.Content = slices.Clone(changed.Content)
	for i := 0; i < len(changed.Content); i += 2 {
		if changed.Content[i].Value == key {
			changed.Content[i+1] = value.yaml
		}
	}
	return n.at(&changed, n.name)
}

// Called returns the value under another name in messages.
func (n Node) Called(name string) Node { return n.at(n.yaml, name) }

// IsMapping reports whether the value is a mapping, and a mistake if it is not.
func (n Node) IsMapping() bool { return n.expect(yaml.MappingNode, "a mapping of keys to values") }

func (n Node) is(kind yaml.Kind) bool { return n.yaml != nil && n.yaml.Kind == kind }

func (n Node) expect(kind yaml.Kind, wanted string) bool {
	if n.is(kind) && n.Exists() {
		return true
	}
	found := "a single value"
	switch {
	case !n.Exists():
		found = "empty"
	case n.is(yaml.MappingNode):
		found = "a mapping"
	case n.is(yaml.SequenceNode):
		found = "a list"
	}
	if kind == yaml.ScalarNode && n.Exists() {
		found += "; put it in quotes if it is meant as text"
	}
	n.refuse("%s must be %s, but is %s", n.name, wanted, found)
	return false
}

// Len returns the number of a mapping's keys.
func (n Node) Len() int { return len(n.yaml.Content) / 2 }

// Signature is the same for two values that are written alike.
func (n Node) Signature() string { return string(appendSignature(nil, n.yaml)) }

func appendSignature(out []byte, node *yaml.Node) []byte {
	if node == nil {
		return out
	}
	out = append(append(append(out, byte(node.Style)), node.Tag...), 0)
	out = append(binary.AppendUvarint(out, uint64(len(node.Value))), node.Value...)
	out = binary.AppendUvarint(out, uint64(len(node.Content)))
	for _, child := range node.Content {
		out = appendSignature(out, child)
	}
	return out
}
