// Package textx has the few operations on text that several packages need.
package textx

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Clip returns at most limit bytes of text, cut between characters.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Printable spells out control and formatting characters, so that text from a
// suite or an agent cannot move the cursor, recolour a terminal or start a line.
// It keeps the joiners that emoji and scripts such as Persian are written with.
func Printable(text string) string {
	var out strings.Builder
	var joinable bool
	for _, r := range text {
		graphic := unicode.IsGraphic(r)
		if graphic || joinable && unicode.Is(unicode.Join_Control, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		joinable = graphic && r > unicode.MaxASCII
	}
	return out.String()
}

var workflowCommand = regexp.MustCompile(`^[\s\pZ]*::|##(?i:vso)?\[`)

// Inert keeps a printable line from being taken for a command by a CI system that reads the log.
func Inert(line string) string {
	if !strings.Contains(line, "::") && !strings.Contains(line, "##") {
		return line
	}
	return workflowCommand.ReplaceAllStringFunc(line, func(match string) string { return match[:len(match)-1] + `\` + match[len(match)-1:] })
}

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Blank reports whether text holds nothing but white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// Slug reduces text to at most limit lower-case ASCII letters, digits and inner
// hyphens. It is never empty.
func Slug(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return cmp.Or(strings.TrimRight(Clip(strings.Join(words, "-"), limit), "-"), "eval")
}

// SafeName returns text if it is safe both as the stem of a file's name and as a
// Kubernetes label, and otherwise a name that is. Different texts get different names.
func SafeName(text string) string {
	if safeName.MatchString(text) {
		return text
	}
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s-%x", Slug(text, 50), digest[:4])
}

var safeName = regexp.MustCompile(`^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$`)

// Duration rounds to what a reader cares about.
func Duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// Some lists the first items, and counts the rest.
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
