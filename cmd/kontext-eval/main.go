// Command kontext-eval runs declarative eval suites against AI agents.
package main

import (
	"os"

	"github.com/kontext-eval/kontext-eval/internal/cli"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

func main() {
	ctx, stop := process.UntilInterrupted()
	code := cli.Main(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
