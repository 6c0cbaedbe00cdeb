package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/acceptance"
	"github.com/kontext-eval/kontext-eval/runner"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

func acceptanceCommand() *cli.Command {
	return &cli.Command{
		Name: "acceptance", Usage: "make one small, bounded run against a real provider, and record it",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "provider", Usage: "`NAME` is anthropic, openai or openai-compatible"},
			&cli.StringFlag{Name: "model", Usage: "the model's `ID`"},
			&cli.StringFlag{Name: "scenario", Value: acceptance.ScenarioTool, Usage: "`NAME` is tool or text"},
			&cli.StringFlag{Name: "endpoint", Usage: "the provider's exact `URL`", DefaultText: "the vendor's own"},
			&cli.StringFlag{Name: "api-key-env", Usage: "take the key from variable `NAME`", DefaultText: "the vendor's, for its own endpoint only"},
			&cli.StringFlag{Name: "record", Value: filepath.Join(runner.DefaultFolder, "acceptance.json"), Usage: "write the record to `FILE`"},
			&cli.StringFlag{Name: "diagnostics", Usage: "on failure, write the cause and the masked end of the log to `FILE`"},
			&cli.BoolFlag{Name: "init", DisableDefaultText: true, Usage: "only write the NotStarted record"},
			&cli.StringFlag{Name: "target", Value: "local", Usage: "`TYPE` is local or kubernetes"},
			&cli.StringFlag{Name: "namespace", Value: "default", Usage: "run in namespace `NAME`"},
			&cli.StringFlag{Name: "runtime-image", Value: "kontext-reference:dev", EnvVars: []string{"KONTEXT_EVAL_RUNTIME_IMAGE"}, Usage: "run `IMAGE`"},
		}, clusterFlags()...),
		Action: accept,
	}
}

func accept(c *cli.Context) error {
	if c.Args().Present() {
		return errors.New("kontext-eval acceptance takes flags only")
	}
	if err := notBlank(c, "record"); err != nil {
		return err
	}
	check := acceptance.Check{
		Provider: c.String("provider"), Model: c.String("model"), Scenario: c.String("scenario"),
		Endpoint: c.String("endpoint"), KeyVariable: c.String("api-key-env"),
		Image: c.String("runtime-image"), Namespace: c.String("namespace"),
		RecordPath: c.String("record"), DiagnosticsPath: c.String("diagnostics"),
		NewTarget: func(set *fixtures.Set) targets.Target {
			return runTarget(c, suites.TargetSpec{Type: c.String("target")}, c.String("namespace"), set)
		},
	}
	// No earlier pass may outlive a mistake in the flags.
	if err := cmp.Or(check.Init(), checkTargetFlags(c, suites.TargetSpec{}), notBlank(c, "namespace")); err != nil || c.Bool("init") {
		return err
	}
	if name := c.String("target"); name != "local" && name != targetKubernetes {
		return errors.New("an acceptance runs on target local or kubernetes")
	}
	failure, err := check.Run(c.Context)
	switch {
	case err != nil:
		return err
	case c.Err() != nil:
		return exitInterrupted
	case failure != "":
		printLines(c.App.Writer, fmt.Sprintf("FAIL  %s; record %s", failure, check.RecordPath))
		return exitFailed
	}
	printLines(c.App.Writer, "PASS  record "+check.RecordPath)
	return nil
}
