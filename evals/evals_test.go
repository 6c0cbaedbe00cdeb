// Package evals holds the example suites.
package evals

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/kontext-eval/kontext-eval/internal/cli"
)

func TestEveryExamplePasses(t *testing.T) {
	paths, _ := filepath.Glob("suites/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var out bytes.Buffer
			folder := t.TempDir()
			args := []string{"kontext-eval", "run", path, "--records", filepath.Join(folder, "r"), "--summary", filepath.Join(folder, "s")}
			if code := cli.Main(t.Context(), args, &out, &out); code != 0 {
				t.Errorf("exit code %d:\n%s", code, &out)
			}
		})
	}
}
