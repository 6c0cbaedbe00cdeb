//go:build linux

// Command bench times the programs that are beside it. scripts/bench.sh runs it.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	promptfoo = flag.String("promptfoo", "", "the promptfoo program to compare with")
	mock      = flag.String("mock", "", "another mock model, which takes -addr and -delay and prints its URL")
	address   = flag.String("addr", "", "only be the mock model, at this address")
	delay     = flag.Duration("delay", 0, "the mock model's latency")
)

// folder holds the programs, and the files that they work on.
var folder = filepath.Dir(must(os.Executable()))

func main() {
	if flag.Parse(); *address != "" {
		serveMock()
	}
	sections, names := map[string]func(){"peer": peer, "scale": scale, "wide": wide, "serve": serve, "limits": limits}, flag.Args()
	if len(names) == 0 {
		names = []string{"peer", "scale", "wide", "serve", "limits"}
	}
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("there is no section %q", name)
		}
		fmt.Printf("\n## %s\n\n", name)
		sections[name]()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func write(name, text string) string {
	check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700))
	return name
}

// numbered repeats a text with # replaced by 1 to count.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i+1)))
	}
	return all.String()
}

func command(program string, arguments ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(folder, program)
	}
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "AGENTKIT_AUTH_TOKEN=bench-token"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// cost is what a command took.
type cost struct {
	wall      time.Duration
	mebibytes float64
}

func (c cost) String() string { return fmt.Sprintf("%.3g s, %.0f MiB", c.wall.Seconds(), c.mebibytes) }

// measure runs a command that must pass. GNU time reads its peak memory: a child
// of this process would count this one's as its own.
func measure(cmd *exec.Cmd) cost {
	peak := filepath.Join(folder, "peak")
	cmd.Path, cmd.Args = must(exec.LookPath("time")), append([]string{"time", "-o", peak, "-f", "%M"}, cmd.Args...)
	began := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(began)
	if err != nil {
		log.Fatalf("%v: %v\n%s", cmd.Args, err, out[max(0, len(out)-2000):])
	}
	return cost{wall, must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(peak)))), 64)) / 1024}
}

// median returns the run of median time.
func median(runs int, once func() cost) cost {
	costs := make([]cost, runs)
	for i := range costs {
		costs[i] = once()
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[runs/2]
}

func eval(arguments ...string) cost { return measure(command("kontext-eval", arguments...)) }

func row(cells ...any) { fmt.Printf(strings.Repeat("| %v ", len(cells))+"|\n", cells...) }

func heading(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
