package cli

import (
	"cmp"
	"context"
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
	return slices.Concat(suiteFlags(), clusterFlags(), gradingFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "keep-runs", DisableDefaultText: true, Usage: "leave the AgentRuns and their Pods on the cluster"},
		&cli.BoolFlag{Name: "resume", DisableDefaultText: true, Usage: "keep the finished trials in the records, and run the others"},
		&cli.StringFlag{Name: "revision", Usage: "`TEXT` names the state of the agent's code", DefaultText: "that of the git checkout"},
		&cli.BoolFlag{Name: "show-logs", DisableDefaultText: true, Usage: "print the masked end of the log of each trial that does not pass"},
	})
}

// gradingFlags are those that run and grade share, beside selectionFlags.
func gradingFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.IntFlag{Name: "concurrency", Usage: "work on at most `N` trials at once", DefaultText: "what suits the target"},
		&cli.Float64Flag{Name: "rate", Usage: "make at most `N` requests a minute", DefaultText: "no limit"},
		&cli.Int64Flag{Name: "max-tokens", Usage: "start nothing new once `N` tokens are spent", DefaultText: "no cap"},
		&cli.Float64Flag{Name: "max-dollars", Usage: "start nothing new once `N` dollars are spent", DefaultText: "no cap"},
		&cli.StringFlag{Name: "baseline", Usage: "tolerate the failures in the records of `FILE`, and fail on a regression"},
		&cli.StringFlag{Name: "records", Usage: "write one JSON line a trial to `FILE`", DefaultText: "in " + runner.DefaultFolder},
		&cli.StringFlag{Name: "summary", Usage: "write the summary to `FILE`", DefaultText: "in " + runner.DefaultFolder},
		&cli.StringSliceFlag{Name: "judge-env", Usage: "pass variable `NAME` to the judge command"},
		&cli.DurationFlag{Name: "judge-timeout", Value: judge.DefaultTimeout, Usage: "give the judge command at most `DURATION`"},
	}, reportFlags()...)
}

func run(c *cli.Context, path string) error {
	config, err := runConfig(c)
	if err != nil {
		return err
	}
	if config.Suite, config.Target, err = loadSuite(c, path); err != nil {
		return err
	}
	return execute(c, config, runner.Run)
}

func gradeCommand() *cli.Command {
	return &cli.Command{
		Name: "grade", Usage: "apply a suite's checks to saved records, or merge shards, and call no agent", ArgsUsage: "SUITE RECORDS...",
		Flags: slices.Concat(selectionFlags(), gradingFlags()),
		Action: func(c *cli.Context) error {
			if c.NArg() < 2 {
				return errors.New("kontext-eval grade takes a suite and files of records, as in: kontext-eval grade suite.yaml eval-results/suite.jsonl")
			}
			config, err := runConfig(c)
			if err != nil {
				return err
			}
			if config.Suite, err = readSuite(c, c.Args().First()); err != nil {
				return err
			}
			return execute(c, config, func(ctx context.Context, config runner.Config) (*runner.Outcome, error) {
				return runner.Grade(ctx, config, c.Args().Tail()...)
			})
		},
	}
}

// execute shows a run as it goes, and turns its outcome into an exit code.
func execute(c *cli.Context, config runner.Config, start func(context.Context, runner.Config) (*runner.Outcome, error)) error {
	if command, ok := config.Judge.(*judge.Command); ok {
		defer command.Close()
	}
	progress := console.New(c.App.Writer)
	config.Observer = progress
	stop := context.AfterFunc(c.Context, func() {
		printLines(c.App.ErrWriter, "Stopping and cleaning up. If this takes more than a few seconds, interrupt again to quit; on a cluster, kontext-eval clean then removes what is left.")
	})
	outcome, err := start(c.Context, config)
	stop()
	if err != nil {
		return err
	}
	progress.End(outcome)
	if err = reportRun(c, config, outcome); err != nil {
		printLines(c.App.ErrWriter, err.Error())
	}
	switch verdict := outcome.Verdict(); {
	case outcome.Interrupted:
		return exitInterrupted
	case verdict == records.Failed:
		return exitFailed
	case verdict == records.Errored, err != nil:
		return exitUnmeasured
	}
	return nil
}

// runConfig reads the flags that do not depend on the suite.
func runConfig(c *cli.Context) (runner.Config, error) {
	config := runner.Config{
		Concurrency: c.Int("concurrency"), RequestsPerMinute: c.Float64("rate"), KeepLogs: c.Bool("show-logs"),
		MaxTokens: c.Int64("max-tokens"), MaxDollars: c.Float64("max-dollars"),
		RecordsPath: c.String("records"), SummaryPath: c.String("summary"),
		Resume: c.Bool("resume"), Baseline: c.String("baseline"), Revision: c.String("revision"),
	}
	var err error
	config.OtherOutputs, err = reportPaths(c)
	err = cmp.Or(err, notBlank(c, "records", "summary", "judge-command", "baseline", "revision"),
		positive(c, "concurrency", "rate", "max-tokens", "max-dollars"))
	switch {
	case err != nil:
		return config, err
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
