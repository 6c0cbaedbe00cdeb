package tools

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/kontext-eval/kontext-eval/agent"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/lines"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

// Shell returns the shell tool. Commands start in home unless they name a
// folder, and get none of the runtime's own variables.
func Shell(home string) agent.Tool {
	return agent.Tool{
		Name:        ShellName,
		Description: "Run a POSIX shell command. Returns its exit code, standard output and standard error.",
		Schema: json.RawMessage(`{"type":"object","additionalProperties":false,"required":["command"],"properties":{` +
			`"command":{"type":"string"},"working_directory":{"type":"string"}}}`),
		Call: typed(func(ctx context.Context, a shellArguments) agent.ToolResult { return a.run(ctx, home) }),
	}
}

type shellArguments struct {
	Command string `json:"command"`
	Dir     string `json:"working_directory"`
}

func (a shellArguments) run(ctx context.Context, home string) agent.ToolResult {
	if textx.Blank(a.Command) {
		return agent.ToolErrorf(agent.CodeInvalidArguments, "command is required")
	}
	if !filepath.IsAbs(a.Dir) {
		a.Dir = filepath.Join(home, a.Dir)
	}
	stdout, stderr := &lines.Head{Limit: MaxOutputBytes}, &lines.Head{Limit: MaxOutputBytes}
	exit, err := process.Run(ctx, process.Command{
		Argv: process.Shell(a.Command), Dir: a.Dir, Stdout: stdout, Stderr: stderr,
		Env: append(process.Inherit("PATH", "LANG", "LC_ALL"), "HOME="+home),
	})
	if err != nil {
		return agent.ToolErrorf("shell_start_failed", "the shell could not be started: %v", err)
	}
	result := agent.ToolResult{Truncated: stdout.Cut || stderr.Cut, Content: string(jsonx.Must(struct {
		ExitCode int    `json:"exitCode"`
		Stdout   string `json:"stdout"`
		Stderr   string `json:"stderr"`
	}{exit.Code, string(stdout.Data), string(stderr.Data)}))}
	if exit.Code != 0 {
		result.ErrorCode = "shell_exit_nonzero"
	}
	return result
}
