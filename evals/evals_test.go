// Package evals holds the example suites.
package evals

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kontext-eval/kontext-eval/internal/cli"
)

// keepGoSettings lets the "go run" of an example, which gets few variables, use this test's caches.
func keepGoSettings(t *testing.T) {
	program, findErr := exec.LookPath("go")
	settings, err := exec.Command(program, "env", "-changed").Output()
	folder := t.TempDir()
	script := fmt.Appendf(nil, "#!/bin/sh\nset -a\n%sexec %q \"$@\"\n", settings, program)
	if err := cmp.Or(findErr, err, os.WriteFile(filepath.Join(folder, "go"), script, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestEveryExamplePasses(t *testing.T) {
	keepGoSettings(t)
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
