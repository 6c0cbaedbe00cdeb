// Package cli is the kontext-eval command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/internal/version"
)

// exitCode is an error that needs no further words.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2
	exitUnmeasured  exitCode = 3
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// Main runs the program with the arguments of os.Args, and returns its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := newApp(stdout, stderr)
	args = flagsFirst(app, withCommand(args))
	err := app.RunContext(ctx, args)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil {
		return int(exitInterrupted)
	}
	if onGitHub() && len(args) > 1 && slices.Contains([]string{"run", "grade", "validate", "plan", bareName}, args[1]) {
		err = errors.Join(err, showMistakeOnGitHub(stdout, err))
	}
	printLines(stderr, err.Error())
	return int(exitUsage)
}

func printLines(out io.Writer, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, textx.Inert(textx.Printable(strings.TrimSuffix(line, "\n"))))
	}
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:      "kontext-eval",
		Usage:     "run declarative eval suites against AI agents",
		UsageText: "kontext-eval COMMAND [options] [arguments]\nkontext-eval --suite FILE [options]   (run, always on Kubernetes)",
		Description: "To start: kontext-eval init && kontext-eval run suite.yaml\n\nExit codes: 0 passed; 1 a grade, assertion or gate failed; 2 bad usage, suite or configuration;\n" +
			"3 nothing failed, but something could not be measured; 130 interrupted.",
		Commands: []*cli.Command{
			initCommand(), runCommand(), validateCommand(), planCommand(), gradeCommand(), compareCommand(), reportCommand(),
			schemaCommand(), cleanCommand(), acceptanceCommand(), completionCommand(), bareCommand(),
		},
		Version:   version.String(),
		Action:    unknownCommand,
		Writer:    stdout,
		ErrWriter: stderr,
		// A case's id or a path may hold a comma.
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, command := range app.Commands {
		command.OnUsageError, command.HideHelpCommand, command.Description = usageError, true, describe(command)
	}
	return app
}

func unknownCommand(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.Join(cli.ShowAppHelp(c), exitUsage)
	}
	var names []string
	for _, command := range c.App.VisibleCommands() {
		names = append(names, command.Name)
	}
	return fmt.Errorf("there is no command %q%s", c.Args().First(), suggest.Hint(c.Args().First(), names))
}

func usageError(c *cli.Context, err error, _ bool) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return fmt.Errorf("%w; see %s --help", err, c.Command.HelpName)
	}
	if flag, value, spaced := strings.Cut(name, " "); spaced && takesValue(c.Command, flag) {
		return fmt.Errorf("%q came as one argument; write --%s=%s", "--"+name, flag, strings.TrimSpace(value))
	}
	var names []string
	for _, flag := range c.Command.VisibleFlags() {
		names = append(names, "--"+flag.Names()[0])
	}
	return fmt.Errorf("%s has no flag --%s%s", c.Command.HelpName, name, suggest.Hint("--"+name, names))
}

// withCommand names the bare command where flags come first.
func withCommand(args []string) []string {
	if len(args) < 2 || !strings.HasPrefix(args[1], "-") || slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, args[1]) {
		return args
	}
	return slices.Insert(slices.Clone(args), 1, bareName)
}

// flagsFirst moves a command's flags ahead of its arguments, because the parser
// stops at the first argument.
func flagsFirst(app *cli.App, args []string) []string {
	if len(args) < 2 || app.Command(args[1]) == nil {
		return args
	}
	var flags, positional []string
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(args[:2], flags, []string{"--"}, positional, rest[1:])
		case len(arg) < 2 || arg[0] != '-':
			positional = append(positional, arg)
		case !takesValue(app.Command(args[1]), strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case len(rest) == 1: // for the parser to report
			return slices.Concat(args[:2], flags, rest)
		default:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		}
	}
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		positional = nil // which would be taken for a help topic
	}
	return slices.Concat(args[:2], flags, positional)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		documented, ok := flag.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(flag.Names(), name)
	})
}

// suiteArgument returns a command's only argument.
func suiteArgument(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", fmt.Errorf("%[1]s takes one suite file, as in: %[1]s suite.yaml", c.Command.HelpName)
	}
	return c.Args().First(), nil
}

// notBlank refuses a flag that is set to nothing, as by a variable that is not
// set: falling back to the default would skip a judge or misplace a file.
func notBlank(c *cli.Context, names ...string) error {
	for _, name := range names {
		if c.IsSet(name) && textx.Blank(c.String(name)) {
			return fmt.Errorf("--%s cannot be blank", name)
		}
	}
	return nil
}

// positive refuses a number that would otherwise be taken for no limit.
func positive(c *cli.Context, names ...string) error {
	for _, name := range names {
		if value := c.Float64(name); c.IsSet(name) && (value <= 0 || math.IsNaN(value) || math.IsInf(value, 0)) {
			return fmt.Errorf("--%s must be more than 0", name)
		}
	}
	return nil
}
