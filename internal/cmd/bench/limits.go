//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kontext-eval/kontext-eval/api"
)

// limits gives input that is past a limit, with 1 GiB of memory and 10 seconds.
func limits() {
	heading("Input", "Refused in")
	refused := func(name, why, arguments string) {
		row(name, measure(command("/bin/sh", "-c", `ulimit -d 1048576; timeout 10 ./kontext-eval $1 >out 2>&1; case $? in 2 | 3) ;; *) false ;; esac && grep -q "$0" out || { cat out; false; }`, why, arguments)))
	}
	endless := func(name string) string {
		_ = os.Remove(filepath.Join(folder, name))
		check(os.Symlink("/dev/zero", filepath.Join(folder, name)))
		return name
	}
	refused("an endless suite", "over the limit", "validate "+endless("endless.yaml"))
	refused("a million nested lists", "depth\\|deep", "validate "+write("deep.yaml", strings.Repeat("[", 1_000_000)))
	refused("a list of 8 million values", "over the limit", "validate "+write("long.yaml", "a: ["+strings.Repeat("1,", 8_000_000)+"]"))
	bomb := "a0: &a0 [x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	refused("aliases that stand for 10^12 values", "aliases expand", "validate "+write("bomb.yaml", bomb))
	suite := datasetSuite(1, `goal: "${token}", runtime: {command: [head, -c, "1000000000", /dev/zero]}`, "[{type: statusResult, statusResult: {notContains: x}}]", "")
	refused("an answer of 1 GB", "truncated", "run "+suite)
	write("rows.csv", "token\n\""+strings.Repeat("x\n", 100_000_000))
	refused("a row of 200 MB", "over the limit", "validate "+suite)
	refused("an endless record", "over the limit", "compare "+endless("endless.jsonl"))
	event := bytes.TrimSpace(api.EventLine(api.Lifecycle{Phase: "started"}))
	refused("a log of 1.2 GB", "log is over", "run "+datasetSuite(1, `goal: "${token}", runtime: {command: [sh, `+
		write("agent.sh", fmt.Sprintf("echo '%s'; yes $(printf %%0999d 0) | head -c 1200000000 >&2", event))+`]}`, "[{type: eventCount, event: {type: tool, count: 0}}]", ""))
}
