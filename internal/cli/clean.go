package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/targets/kubernetes"
)

func cleanCommand() *cli.Command {
	return &cli.Command{
		Name: "clean", Usage: "remove the runs and fixtures that dead invocations left on a cluster",
		Flags: append(clusterFlags(), &cli.StringFlag{Name: "namespace", Value: "default", Usage: "look in namespace `NAME`"}),
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return errors.New("kontext-eval clean takes no arguments; select a namespace with --namespace")
			}
			if err := notBlank(c, "namespace"); err != nil {
				return err
			}
			cleaned, err := kubernetes.Clean(c.Context, cluster(c, c.String("namespace")))
			if err == nil || cleaned != (kubernetes.Cleaned{}) {
				fmt.Fprintf(c.App.Writer, "Removed %s and %s; spared %s of invocations that may be alive\n",
					textx.Count(cleaned.Runs, "run"), textx.Count(cleaned.Fixtures, "fixture"), textx.Count(cleaned.Spared, "run"))
			}
			return err
		},
	}
}
