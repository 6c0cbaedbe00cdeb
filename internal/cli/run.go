package cli

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/console"
	"github.com/kontext-eval/kontext-eval/internal/judge"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run a suite, grade it, and write its records and summary", ArgsUsage: "SUITE",
		Flags: runFlags(),
		Action: func(c *cli.Context) error {
			path, err := suiteArgument(c)
			if err != nil {
				return err
			}
			return run(c, path)
		},
	}
}

// bareCommand is the form without a command's name, which Kontext's scripts use.
func bareCommand() *cli.Command {
	return &cli.Command{
		Name: bareName, HelpName: "kontext-eval", Hidden: true, Usage: "run a suite on Kubernetes",
		Flags: append(slices.DeleteFunc(runFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == "target" }),
			&cli.StringFlag{Name: "suite", Usage: "the suite's `FILE`"}),
		Action: func(c *cli.Context) error {
			if c.String("suite") == "" || c.Args().Present() {
				return errors.New("give a command, or --suite FILE and no other argument; see kontext-eval --help")
			}
			err := run(c, c.String("suite"))
			if errors.Is(err, exitUnmeasured) {
				return exitFailed
			}
			return err
		},
	}
}

const bareName = "on-kubernetes"

func runFlags() []cli.Flag {
	return slices.Concat(suiteFlags(), clusterFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "keep-runs", DisableDefaultText: true, Usage: "leave the AgentRuns and their Pods on the cluster"},
		&cli.IntFlag{Name: "concurrency", Usage: "run at most `N` trials at once", DefaultText: "what suits the target"},
		&cli.StringFlag{Name: "records", Usage: "write one JSON line a trial to `FILE`", DefaultText: runner.DefaultFolder + "/SUITE.jsonl"},
		&cli.StringFlag{Name: "summary", Usage: "write the summary to `FILE`", DefaultText: runner.DefaultFolder + "/SUITE.summary.json"},
		&cli.StringFlag{Name: "judge-command", Usage: "ask shell command `CMD` about each trial whose grades pass"},
		&cli.StringSliceFlag{Name: "judge-env", Usage: "pass variable `NAME` to the judge command"},
		&cli.DurationFlag{Name: "judge-timeout", Value: judge.DefaultTimeout, Usage: "give one judgement at most `DURATION`"},
		&cli.BoolFlag{Name: "show-logs", DisableDefaultText: true, Usage: "print the masked end of the log of each trial that does not pass"},
	})
}

func run(c *cli.Context, path string) error {
	config, err := runConfig(c)
	if err != nil {
		return err
	}
	if config.Suite, config.Target, err = loadSuite(c, path); err != nil {
		return err
	}
	progress := console.New(c.App.Writer)
	config.Observer = progress
	summary, err := runner.Run(c.Context, config)
	if err != nil {
		return err
	}
	progress.End(summary)
	switch verdict := summary.Verdict(); {
	case summary.Interrupted:
		return exitInterrupted
	case verdict == records.Failed:
		return exitFailed
	case verdict == records.Errored:
		return exitUnmeasured
	}
	return nil
}

// runConfig reads the flags that do not depend on the suite.
func runConfig(c *cli.Context) (runner.Config, error) {
	config := runner.Config{
		Concurrency: c.Int("concurrency"), KeepLogs: c.Bool("show-logs"),
		RecordsPath: c.String("records"), SummaryPath: c.String("summary"),
	}
	switch err := notBlank(c, "records", "summary", "judge-command"); {
	case err != nil:
		return config, err
	case c.IsSet("concurrency") && config.Concurrency < 1:
		return config, errors.New("--concurrency must be at least 1")
	case c.Duration("judge-timeout") <= 0:
		return config, errors.New("--judge-timeout must be positive")
	case c.IsSet("judge-env") && !c.IsSet("judge-command"):
		return config, errors.New("--judge-env needs --judge-command")
	case !c.IsSet("judge-command"):
		return config, nil
	}
	command, err := judge.NewCommand(c.String("judge-command"), c.StringSlice("judge-env"), c.Duration("judge-timeout"))
	if err != nil {
		return config, err
	}
	config.Judge, config.Credentials = command, command.Credentials
	return config, nil
}
