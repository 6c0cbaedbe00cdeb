package suites

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kontext-eval/kontext-eval/internal/dataset"
	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// expand replaces each ${name} in text with what value gives for it, and $${ with
// ${. It makes one pass, so a value is never read again.
func expand(text string, value func(name string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			out.WriteString(text)
			return out.String(), nil
		}
		if plain, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(plain + "${")
			text = rest
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if name = strings.TrimSpace(name); !closed || name == "" {
			return "", errors.New("a placeholder is ${column}; write $${ for a literal ${")
		}
		filled, err := value(name)
		if err != nil {
			return "", err
		}
		out.WriteString(before)
		out.WriteString(filled)
		text = after
	}
}

// table is a case's dataset. Its columns are those that the case's text names.
type table struct {
	dataset.Dataset
	// name is the path as the suite gives it.
	name  string
	index map[string]int
}

func (t *table) use(column string) {
	if _, known := t.index[column]; !known {
		t.index[column], t.Columns = len(t.Columns), append(t.Columns, column)
	}
}

// probe is the strictyaml.Filler that learns which columns a case uses.
type probe struct {
	table *table
	// found is set once it has met a placeholder.
	found bool
}

func (*probe) Row() (string, int) { return "", 0 }

func (p *probe) Fill(text string, field *strictyaml.Field) (strictyaml.Filled, error) {
	if field.Fill == strictyaml.FillNever {
		return strictyaml.Filled{Text: text}, nil
	}
	unknown := false
	text, err := expand(text, func(name string) (string, error) {
		p.table.use(name)
		p.found, unknown = true, true
		return "", nil
	})
	return strictyaml.Filled{Text: text, Unknown: unknown}, err
}

// cells is the strictyaml.Filler of one row.
type cells struct {
	table *table
	row   dataset.Row
	// required refuses an empty cell, which would weaken a check without a sign.
	required bool
}

func (c *cells) Row() (string, int) { return c.table.name, c.row.Number }

func (c *cells) value(column string) string { return c.row.Values[c.table.index[column]] }

func (c *cells) Fill(text string, field *strictyaml.Field) (strictyaml.Filled, error) {
	if field.Fill == strictyaml.FillNever {
		return strictyaml.Filled{Text: text}, nil
	}
	lone := strings.HasPrefix(text, "${") && strings.IndexByte(text, '}') == len(text)-1
	text, err := expand(text, func(name string) (string, error) {
		switch value := c.value(name); {
		case c.required && textx.Blank(value):
			return "", fmt.Errorf("column %q is empty, and a value is needed here", name)
		case field.Fill == strictyaml.FillRegex:
			return regexp.QuoteMeta(value), nil
		case field.Fill == strictyaml.FillPath && !lone:
			return gjson.Escape(value), nil
		default:
			return value, nil
		}
	})
	return strictyaml.Filled{Text: text, Lone: lone}, err
}
