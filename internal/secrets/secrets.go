// Package secrets finds and masks known texts, also where JSON escapes disguise them.
package secrets

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coregx/ahocorasick"

	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	// prefixBytes of each secret go into the automaton, whose size follows the
	// length of its patterns; the rest is compared in place.
	prefixBytes = 32
	// maxEscapeDepth is how many layers of JSON inside JSON are searched.
	maxEscapeDepth = 8
)

// Secret is a text that is not empty, and what takes its place.
type Secret struct{ Text, Mask string }

// Set searches for all its secrets in one pass. It is safe for concurrent use.
type Set struct {
	secrets   []Secret
	automaton *ahocorasick.Automaton // nil without secrets
	byPrefix  [][]int                // the secrets that each pattern starts
}

// Match is one occurrence. Secret is an index into the list given to NewSet.
type Match struct{ Secret, Start, End int }

// NewSet returns a Set. Of two equal secrets, the first gives the mask.
func NewSet(secrets []Secret) (*Set, error) {
	set := &Set{secrets: secrets}
	if len(secrets) == 0 {
		return set, nil
	}
	builder, patterns := ahocorasick.NewBuilder(), map[string]int{}
	for i, secret := range secrets {
		prefix := secret.Text[:min(len(secret.Text), prefixBytes)]
		if _, known := patterns[prefix]; !known {
			patterns[prefix] = len(set.byPrefix)
			set.byPrefix = append(set.byPrefix, nil)
			builder.AddPattern([]byte(prefix))
		}
		set.byPrefix[patterns[prefix]] = append(set.byPrefix[patterns[prefix]], i)
	}
	var err error
	set.automaton, err = builder.Build()
	return set, err
}

// Find returns every occurrence, overlapping ones too, in no order.
func (s *Set) Find(text string) []Match {
	if s.automaton == nil || text == "" {
		return nil
	}
	return s.find(text, maxEscapeDepth)
}

func (s *Set) find(text string, depth int) []Match {
	var matches []Match
	for _, hit := range s.automaton.FindAllOverlapping([]byte(text)) {
		for _, i := range s.byPrefix[hit.PatternID] {
			if secret := s.secrets[i].Text; strings.HasPrefix(text[hit.Start:], secret) {
				matches = append(matches, Match{i, hit.Start, hit.Start + len(secret)})
			}
		}
	}
	if depth == 0 || !strings.Contains(text, `\`) {
		return matches
	}
	decoded := jsonx.Unescape(text, nil)
	if len(decoded) == len(text) {
		return matches
	}
	hidden := s.find(decoded, depth-1)
	if len(hidden) == 0 {
		return matches
	}
	origins := make([]int, 0, len(decoded)+1)
	jsonx.Unescape(text, &origins)
	for _, match := range hidden {
		matches = append(matches, Match{match.Secret, origins[match.Start], origins[match.End]})
	}
	return matches
}

// Mask replaces every occurrence with its secret's mask.
func (s *Set) Mask(text string) string { return s.Replace(text, s.Find(text)) }

// Replace is Mask for a text whose matches have been found.
func (s *Set) Replace(text string, matches []Match) string {
	if len(matches) == 0 {
		return text
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End), cmp.Compare(a.Secret, b.Secret))
	})
	var masked strings.Builder
	done := 0
	for _, match := range matches {
		if match.End <= done {
			continue
		}
		masked.WriteString(text[done:max(done, match.Start)])
		masked.WriteString(s.secrets[match.Secret].Mask)
		done = match.End
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// MaskJSON is Mask for a JSON value. If a secret was part of the value's
// structure, such as a number, the masked text is returned as a JSON string.
func (s *Set) MaskJSON(value json.RawMessage) json.RawMessage {
	return s.ReplaceJSON(value, s.Find(string(value)))
}

// ReplaceJSON is MaskJSON for a value whose matches have been found.
func (s *Set) ReplaceJSON(value json.RawMessage, matches []Match) json.RawMessage {
	if len(matches) == 0 {
		return value
	}
	masked := s.Replace(string(value), matches)
	if jsonx.Valid(masked) {
		return json.RawMessage(masked)
	}
	return jsonx.Must(masked)
}
