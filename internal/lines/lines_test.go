package lines

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kontext-eval/kontext-eval/internal/seeded"
)

func TestLinesDoNotDependOnHowWritesAreCut(t *testing.T) {
	const limit = 5
	type line struct {
		text  string
		whole bool
	}
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([ab]{0,8}\n){0,5}[ab]{0,8}`).Draw(t, "text")
		var got, want []line
		splitter := NewSplitter(limit, func(text []byte, whole bool) { got = append(got, line{string(text), whole}) })
		for chunk := range slices.Chunk([]byte(text), rapid.IntRange(1, 9).Draw(t, "size")) {
			_, _ = splitter.Write(chunk)
		}
		splitter.Flush()
		for full := range strings.Lines(text) {
			full = strings.TrimSuffix(full, "\n")
			want = append(want, line{full[:min(len(full), limit)], len(full) <= limit})
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTailKnowsWhenItIsCut(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tail, all := &Tail{Limit: 10}, ""
		for _, line := range rapid.SliceOf(rapid.StringMatching(`[a-z]{0,25}`)).Draw(t, "lines") {
			tail.Line([]byte(line), true)
			all += line + "\n"
		}
		if text, cut := tail.Text(); text != all[max(0, len(all)-10):] || cut != (len(all) > 10) {
			t.Fatalf("tail %q, cut %v", text, cut)
		}
	})
}
