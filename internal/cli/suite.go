package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// selectionFlags decide which trials there are, and whether their rubrics have a judge.
func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "case", KeepSpace: true, Usage: "take only the cases whose ids match `GLOB`"},
		&cli.StringSliceFlag{Name: "variant", KeepSpace: true, Usage: "take only variant `NAME`"},
		&cli.IntFlag{Name: "repeats", Usage: "give each case `N` trials in each variant", DefaultText: "the suite's, or 1"},
		&cli.StringFlag{Name: "judge-command", Usage: "ask shell command `CMD` about each trial whose grades pass"},
	}
}

// suiteFlags also decide where the trials run.
func suiteFlags() []cli.Flag {
	return append(selectionFlags(),
		&cli.StringFlag{Name: "shard", Usage: "take only part `I/N` of the cases, and leave assertions and gates to grade"},
		&cli.StringFlag{Name: "target", Usage: "where to run: `TYPE` is one of " + strings.Join(suites.TargetTypes(), ", "), DefaultText: "the suite's, or local"},
		&cli.StringFlag{Name: "url", Usage: "the agent's `URL`, for target openai, foundry or orka"},
		&cli.StringFlag{Name: "token-env", Usage: "take that agent's bearer token from variable `NAME`"},
		&cli.StringSliceFlag{Name: "fixtures", KeepSpace: true, Usage: "add the manifests in `FILE` to the suite's fixtures"},
		&cli.BoolFlag{Name: "host-commands", DisableDefaultText: true, Usage: "let the shell tool, and commands written for an image, run on this machine"},
		&cli.StringFlag{Name: "namespace", Usage: "run in namespace `NAME`, whatever the suite says"},
		&cli.StringFlag{Name: "runtime-image", EnvVars: []string{"KONTEXT_EVAL_RUNTIME_IMAGE"}, Usage: "replace every case's image with `IMAGE`"},
	)
}

// readSuite is suites.Load with the options that the flags give.
func readSuite(c *cli.Context, path string) (*suites.Suite, error) {
	options := suites.Options{
		Namespace: c.String("namespace"), RuntimeImage: c.String("runtime-image"),
		Cases: c.StringSlice("case"), Variants: c.StringSlice("variant"), Repeats: c.Int("repeats"),
		MeasureUsage: c.IsSet("max-tokens") || c.IsSet("max-dollars"), HasJudge: c.IsSet("judge-command"),
	}
	err := positive(c, "repeats")
	if err == nil && c.IsSet("shard") {
		options.Shard, err = suites.ParseShard(c.String("shard"))
	}
	if err != nil {
		return nil, err
	}
	return suites.Load(path, options)
}

// loadSuite returns a suite and the target that it and the flags select. Its
// error holds the mistakes of the suite file and of the fixtures together.
func loadSuite(c *cli.Context, path string) (*suites.Suite, targets.Target, error) {
	suite, loadErr := readSuite(c, path)
	if suite == nil {
		return nil, nil, loadErr
	}
	if err := checkTargetFlags(c, suite.Target, suite.Variants...); err != nil {
		return nil, nil, errors.Join(loadErr, err)
	}
	suite.Fixtures = append(suite.Fixtures, c.StringSlice("fixtures")...)
	set, err := fixtures.Load(suite.Fixtures...)
	if err != nil {
		return nil, nil, errors.Join(loadErr, err)
	}
	target, err := suiteTarget(c, suite, set)
	if err != nil {
		return nil, nil, errors.Join(loadErr, err)
	}
	if loadErr != nil && inspecting(c) && !meantForTarget(c, suite) {
		return nil, nil, loadErr
	}
	if loadErr != nil {
		return nil, nil, suite.Check(target)
	}
	return suite, target, nil
}

// meantForTarget reports whether anything ties the suite to the selected target.
// One that was written for a cluster says nothing of where it runs.
func meantForTarget(c *cli.Context, suite *suites.Suite) bool {
	return c.IsSet("target") || c.IsSet("host-commands") || !suite.MayBeForCluster()
}

func inspecting(c *cli.Context) bool { return c.Command.Name == "validate" || c.Command.Name == "plan" }
