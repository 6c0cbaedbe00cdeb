package dataset

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// fold reduces a name to what tells it from others.
func fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '_' || r == '-'
	})
	return strings.Join(words, "")
}

// locate returns each column's place among names, and how many it found.
func locate(columns, names []string) (places []int, found int, err error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	for _, column := range columns {
		matches := indexes(names, column)
		if len(matches) == 0 {
			matches = indexes(folded, cmp.Or(fold(column), column))
		}
		switch {
		case len(matches) == 0 && err == nil:
			err = fmt.Errorf("there is no column %q%s", column, suggest.Hint(column, printable(names)))
		case len(matches) > 1 && err == nil:
			err = fmt.Errorf("more than one column is called %q", column)
		case len(matches) == 1:
			places = append(places, matches[0])
		}
		found += min(len(matches), 1)
	}
	return places, found, err
}

func indexes(names []string, name string) (found []int) {
	for i := range names {
		if names[i] == name {
			found = append(found, i)
		}
	}
	return found
}

func printable(names []string) (shown []string) {
	const maxNameBytes = 40
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			shown = append(shown, textx.Clip(name, maxNameBytes))
		}
	}
	return shown
}
