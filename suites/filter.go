package suites

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count parts of a suite, from 1. The zero Shard is all of it.
type Shard struct{ Index, Count int }

// ParseShard reads the form 2/4.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	var shard Shard
	shard.Index, _ = strconv.Atoi(index)
	shard.Count, _ = strconv.Atoi(count)
	if shard.Index < 1 || shard.Index > shard.Count {
		return Shard{}, fmt.Errorf("a shard is I/N with I from 1 to N, such as 2/4, not %q", text)
	}
	return shard, nil
}

// String is empty for the zero Shard.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// ShardOf returns which of count shards has a case. All its trials stay together.
func ShardOf(id string, count int) Shard {
	digest := sha256.Sum256([]byte(id))
	return Shard{1 + int(binary.BigEndian.Uint64(digest[:])%uint64(count)), count}
}

func (s *Suite) selects(id string) bool {
	return s.filter.takes(id) && (s.Shard.Count == 0 || ShardOf(id, s.Shard.Count) == s.Shard)
}

// Selects reports whether the options would take a case in a variant, if the suite had it.
func (s *Suite) Selects(id, variant string) bool {
	return s.selects(id) && (len(s.options.Variants) == 0 || slices.Contains(s.options.Variants, variant))
}

// Filters returns Options.Cases and Options.Variants.
func (s *Suite) Filters() (cases, variants []string) { return s.options.Cases, s.options.Variants }

// Selector returns what Selects is for a suite that was loaded with options.
func Selector(options Options) func(id, variant string) bool {
	return (&Suite{options: options, Shard: options.Shard, filter: newCaseFilter(options.Cases)}).Selects
}

// caseFilter holds patterns of ids. An empty one takes every id.
type caseFilter struct {
	literal map[string]bool
	globs   map[string]*regexp.Regexp
}

func newCaseFilter(patterns []string) caseFilter {
	f := caseFilter{map[string]bool{}, map[string]*regexp.Regexp{}}
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "*?") {
			f.globs[pattern] = compileGlob(pattern)
		} else {
			f.literal[pattern] = true
		}
	}
	return f
}

// matching returns the patterns that an id matches.
func (f caseFilter) matching(id string) (patterns []string) {
	if f.literal[id] {
		patterns = append(patterns, id)
	}
	for pattern, glob := range f.globs {
		if glob.MatchString(id) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func (f caseFilter) takes(id string) bool {
	return len(f.literal)+len(f.globs) == 0 || len(f.matching(id)) > 0
}

// compileGlob gives only * and ? a meaning, because an id may hold any text.
func compileGlob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}
