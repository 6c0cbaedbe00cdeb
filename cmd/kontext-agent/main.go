// Command kontext-agent is the agent runtime, its servers, and the reporter that gives any
// other program a result envelope.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/agent/serve"
	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/pod"
	"github.com/kontext-eval/kontext-eval/internal/process"
	"github.com/kontext-eval/kontext-eval/internal/version"
)

func main() {
	app := &cli.App{
		Name: "kontext-agent", Usage: "run or serve an agent", Version: version.String(),
		Commands: []*cli.Command{
			{Name: "run", Usage: "do one run, as the KONTEXT_ variables describe it", Action: run},
			serve.Command(serve.Builtin),
			{
				Name: "report", Usage: "run a command, and write a result envelope from its standard output", ArgsUsage: "-- COMMAND [ARG...]",
				HideHelpCommand: true, Action: report,
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "format", Value: string(api.FormatLastLine), Usage: "`FORMAT` is LastLine or KontextEnvelope"},
					&cli.StringFlag{Name: "install-to", Usage: "only copy this program to `PATH`"},
				},
			},
		},
	}
	if err := app.Run(os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "kontext-agent:", err)
		os.Exit(2)
	}
}

func run(c *cli.Context) error {
	if c.Args().Present() {
		return errors.New("run takes no arguments; the goal is in " + api.EnvGoal)
	}
	ctx, stop := process.UntilInterrupted()
	defer stop()
	return cli.Exit("", pod.Run(ctx, os.Stdout, os.Stderr))
}

func report(c *cli.Context) error {
	switch format := api.ResultFormat(c.String("format")); {
	case c.IsSet("install-to"):
		return pod.Install(c.String("install-to"))
	case !c.Args().Present() || format != api.FormatLastLine && format != api.FormatEnvelope:
		return cli.Exit("", pod.ReportFault(errors.New("report needs a command, and LastLine or KontextEnvelope as its format"), os.Stderr))
	default:
		return cli.Exit("", pod.Report(format, c.Args().Slice(), os.Stdout, os.Stderr))
	}
}
