// Package suggest finds the valid choice that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed   = 16  // longer lists of choices help nobody
	maxWordSize = 200 // edit distance is quadratic
)

// Nearest returns the choice closest to word, or "" when none is close.
func Nearest[S ~string](word string, choices []S) string {
	if len(word) > maxWordSize {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", len(word)/3+2
	for _, choice := range choices {
		lower := strings.ToLower(string(choice))
		distance := levenshtein.ComputeDistance(word, lower)
		if len(word) >= 4 && strings.Contains(lower, word) {
			distance = min(distance, 2)
		}
		if distance < bestDistance && distance < len(lower) {
			best, bestDistance = string(choice), distance
		}
	}
	return best
}

// Hint is the end of a message about an invalid word: the nearest choice, or
// else the choices if they are few. It starts with "; " unless it is empty.
func Hint[S ~string](word string, choices []S) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(choices) == 0 || len(choices) > maxListed {
		return ""
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "; choose from " + strings.Join(names, ", ")
}
