//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestOutputOnATerminal(t *testing.T) {
	suite, _ := filepath.Abs("../../evals/suites/keyless.yaml")
	for variable, want := range map[string]struct{ live, colour bool }{
		"TERM=xterm": {true, true}, "NO_COLOR=1": {true, false}, "CI=true": {}, "TERM=dumb": {},
	} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("kontext-eval", "run", suite, "--case", "wallclock")
			cmd.Dir, cmd.Env = t.TempDir(), []string{variable, "GORACE=" + os.Getenv("GORACE")}
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			data, _ := io.ReadAll(terminal) // which ends in an error when the program does
			text := string(data)
			if err := cmd.Wait(); err != nil {
				t.Fatal(err, text)
			}
			if strings.Contains(text, "\r\x1b[K[") != want.live || strings.Contains(text, "\x1b[1;32m") != want.colour {
				t.Errorf("%q", text)
			}
		})
	}
}
