package suites

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kontext-eval/kontext-eval/internal/strictyaml"
)

func FuzzLoad(f *testing.F) {
	paths, _ := filepath.Glob("../evals/suites/*.yaml")
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		f.Add(text)
	}
	f.Add([]byte("a: &a [*a]\n<<: *a"))
	f.Fuzz(func(t *testing.T, text []byte) {
		suite, err := load(strictyaml.Parse("suite.yaml", text), "../evals/suites/suite.yaml", Options{Repeats: 1})
		if err != nil {
			if err.Error() == "" {
				t.Fatal("an error without words")
			}
			return
		}
		count := 0
		for trial, err := range suite.Trials() {
			if count++; err != nil || trial.Spec == nil || len(trial.Graders) == 0 {
				t.Fatalf("a suite that loads has the trial %+v: %v", trial, err)
			}
		}
		if count == 0 || count != suite.Len() {
			t.Fatalf("%d trials of %d", count, suite.Len())
		}
	})
}

func FuzzExpand(f *testing.F) {
	for _, text := range []string{"", "${a}", "$${a}", "$$${a}", "${", "${}", "a$", "${a}${b} ${ c }"} {
		f.Add(text, "${a}")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		give := func(string) (string, error) { return value, nil }
		if got, err := expand(strings.ReplaceAll(text, "${", "$${"), give); got != text || err != nil {
			t.Fatalf("escaped text became %q: %v", got, err)
		}
		if got, err := expand("<${a}>", give); got != "<"+value+">" || err != nil {
			t.Fatalf("the value became %q: %v", got, err)
		}
		if got, err := expand(text, give); !strings.Contains(text, "${") && (got != text || err != nil) {
			t.Fatalf("plain text became %q: %v", got, err)
		}
	})
}
