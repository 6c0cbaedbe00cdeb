package strictyaml

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Filler puts the values of one row of data into text that holds "${".
type Filler interface {
	// Fill returns the text to decode for a field. If the text is not known, the
	// field is left alone.
	Fill(text string, field *Field) (filled Filled, err error)
	// Row names the row in messages. Its number is 0 if there is none.
	Row() (file string, number int)
}

// Filled is what a Filler made of a text.
type Filled struct {
	Text    string
	Unknown bool
	// Lone is set if the text was one placeholder and nothing else.
	Lone bool
}

// Filled returns the value with a filler for its scalars.
func (n Node) Filled(filler Filler) Node {
	n.filler = filler
	return n
}

// Filler returns the filler that the value has, or nil.
func (n Node) Filler() Filler { return n.filler }

// HasPlaceholder reports whether a scalar in the value holds "${".
func (n Node) HasPlaceholder() bool { return n.yaml != nil && hasPlaceholder(n.yaml) }

func hasPlaceholder(node *yaml.Node) bool {
	return strings.Contains(node.Value, "${") || slices.ContainsFunc(node.Content, hasPlaceholder)
}

// fill returns a scalar's text, and false if there is none to decode.
func (n Node) fill(rules *Field) (Filled, bool) {
	if n.filler == nil || !strings.Contains(n.yaml.Value, "${") {
		return Filled{Text: n.yaml.Value}, true
	}
	filled, err := n.filler.Fill(n.yaml.Value, rules)
	if err != nil {
		n.Errorf("%v", err)
	}
	return filled, err == nil && !filled.Unknown
}

// report names the row too, if the mistake may come from it.
func (n Node) report(message string) {
	if n.filler != nil && n.HasPlaceholder() {
		n.RowErrorf("%s", message)
	} else {
		n.file.report(n.yaml.Line, n.yaml.Column, message)
	}
}

// RowErrorf reports a mistake that the filler's row makes at the value. Rows that
// make the same mistake share one message.
func (n Node) RowErrorf(format string, args ...any) {
	problem := n.file.report(n.yaml.Line, n.yaml.Column, fmt.Sprintf(format, args...))
	if file, number := n.filler.Row(); problem != nil && number > 0 {
		problem.noteRow(file, number)
	}
}

// rows lists the first few rows that make a mistake, and counts them all.
type rows struct {
	file        string
	first       []string
	count, last int
}

func (r *rows) noteRow(file string, number int) {
	const maxListed = 5
	if r.count > 0 && (file != r.file || number <= r.last) { // met again for a variant, or in a later pass
		return
	}
	if r.file, r.last, r.count = file, number, r.count+1; r.count <= maxListed {
		r.first = append(r.first, strconv.Itoa(number))
	}
}

func (r *rows) prefix() string {
	switch more := r.count - len(r.first); {
	case r.count == 0:
		return ""
	case r.count == 1:
		return fmt.Sprintf("%s row %s: ", r.file, r.first[0])
	case more > 0:
		return fmt.Sprintf("%s row %s and %d more: ", r.file, strings.Join(r.first, ", row "), more)
	}
	return fmt.Sprintf("%s row %s: ", r.file, strings.Join(r.first, ", row "))
}
