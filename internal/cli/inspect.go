package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/console"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
)

func validateCommand() *cli.Command {
	return &cli.Command{
		Name: "validate", Usage: "report every mistake in suites, and run nothing", ArgsUsage: "SUITE...",
		Flags: suiteFlags(), Action: validate,
	}
}

func planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "list the trials and what each would collect, and run nothing", ArgsUsage: "SUITE",
		Flags: suiteFlags(), Action: plan,
	}
}

// inspect loads and checks a suite. What keeps a suite for a cluster from
// running here is only a note.
func inspect(c *cli.Context, path string) (*suites.Suite, targets.Target, error) {
	suite, target, err := loadSuite(c, path)
	if err != nil {
		return nil, nil, err
	}
	if err := suite.Check(target); err != nil {
		if meantForTarget(c, suite) {
			return nil, nil, err
		}
		printLines(c.App.ErrWriter, fmt.Sprintf("note: %s needs a cluster; this keeps it from running locally:\n%v", path, err))
	}
	return suite, target, nil
}

func validate(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.New("kontext-eval validate takes suite files, as in: kontext-eval validate suite.yaml")
	}
	var errs []error
	for _, path := range c.Args().Slice() {
		suite, _, err := inspect(c, path)
		if errs = append(errs, err); err == nil {
			printLines(c.App.Writer, fmt.Sprintf("%s is valid: %s", path, size(suite)))
		}
	}
	return errors.Join(errs...)
}

func size(suite *suites.Suite) string {
	return textx.Count(suite.Len(), "trial") + ", " + textx.Count(len(suite.Assertions), "assertion")
}

func plan(c *cli.Context) error {
	path, err := suiteArgument(c)
	if err != nil {
		return err
	}
	suite, target, err := inspect(c, path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.App.Writer)
	rows := [][]string{{"CASE", "RUNTIME", "PROVIDER", "MODEL", "COLLECTS"}}
	for trial, err := range suite.Trials() {
		if err != nil {
			return err
		}
		target := targets.For(target, trial.Variant)
		collects := (trial.Needs&target.Supplies() | records.NeedPhase | records.NeedDuration).String()
		runtime, provider := runtimeName(trial.Spec.Runtime), trial.Spec.ProviderName()
		if !target.Supplies().Any(records.NeedExitCode) { // it runs nothing itself
			runtime, provider = target.String(), "-"
		}
		if trial.Rubric != "" || c.IsSet("judge-command") {
			collects += "; the answer goes to a judge"
		}
		rows = append(rows, []string{trial.Identity().String(), runtime, provider, trial.Spec.Model, collects})
		if len(rows) == planPageRows {
			console.Table(out, rows)
			rows = rows[:0]
		}
	}
	console.Table(out, append(rows, []string{fmt.Sprintf("Suite %s: %s", suite.Name, size(suite))}))
	return out.Flush()
}

// planPageRows is how many rows are aligned with each other, and so held at once.
const planPageRows = 5000

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name: "schema", Usage: "print the JSON Schema of suites, for editors",
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return errors.New("kontext-eval schema takes no arguments; redirect its output to a file")
			}
			_, err := io.WriteString(c.App.Writer, suites.Schema)
			return err
		},
	}
}

func runtimeName(runtime api.Runtime) string {
	switch {
	case len(runtime.Command) > 0:
		return "command " + runtime.Command[0]
	case runtime.Image != "":
		return runtime.Image
	}
	return "built-in"
}
