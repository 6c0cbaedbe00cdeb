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
	return (len(s.globs) == 0 || slices.ContainsFunc(s.globs, func(glob *regexp.Regexp) bool { return glob.MatchString(id) })) &&
		(s.Shard.Count == 0 || ShardOf(id, s.Shard.Count) == s.Shard)
}

// Selects reports whether the options would take a case in a variant, if the suite had it.
func (s *Suite) Selects(id, variant string) bool {
	return s.selects(id) && (len(s.options.Variants) == 0 || slices.Contains(s.options.Variants, variant))
}

// compileGlob gives only * and ? a meaning, because an id may hold any text.
func compileGlob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}
