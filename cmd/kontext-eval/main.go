// Command kontext-eval runs declarative eval suites against AI agents.
package main

import (
	"os"
	"runtime"

	"github.com/kontext-eval/kontext-eval/internal/cli"
	"github.com/kontext-eval/kontext-eval/internal/process"
)

func main() {
	// A run keeps next to nothing, so the collector would run every few hundred
	// trials. This is never touched, and so takes no memory itself.
	ballast := make([]byte, 10<<20)
	ctx, stop := process.UntilInterrupted()
	code := cli.Main(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
