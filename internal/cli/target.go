package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/suites"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
	"github.com/kontext-eval/kontext-eval/targets/kubernetes"
	"github.com/kontext-eval/kontext-eval/targets/local"
)

const targetKubernetes = "kubernetes"

func clusterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "kubeconfig", Usage: "reach the cluster by `FILE`", DefaultText: "as kubectl"},
		&cli.StringFlag{Name: "context", Usage: "use kube context `NAME`", DefaultText: "the current one"},
	}
}

func cluster(c *cli.Context, namespace string) kubernetes.Cluster {
	return kubernetes.Cluster{
		Kubeconfig: c.String("kubeconfig"), Context: c.String("context"), Namespace: namespace,
		Announce: func(text string) { printLines(c.App.Writer, text) },
	}
}

// targetType returns the type that the flags select, or else the suite's.
func targetType(c *cli.Context, spec suites.TargetSpec) string {
	if c.Command.Name == bareName {
		return targetKubernetes
	}
	return cmp.Or(c.String("target"), spec.Type)
}

// checkTargetFlags refuses a flag that shows that another target was meant.
func checkTargetFlags(c *cli.Context, spec suites.TargetSpec) error {
	if name := c.String("target"); c.IsSet("target") && !slices.Contains(suites.TargetTypes(), name) {
		return fmt.Errorf("there is no target %q%s", name, suggest.Hint(name, suites.TargetTypes()))
	}
	for _, flag := range []string{"kubeconfig", "context", "keep-runs"} {
		if c.IsSet(flag) && targetType(c, spec) != targetKubernetes {
			return fmt.Errorf("--%s is for a cluster; add --target kubernetes", flag)
		}
	}
	return nil
}

func newTarget(c *cli.Context, spec suites.TargetSpec, namespace string, set *fixtures.Set) targets.Target {
	if targetType(c, spec) == targetKubernetes {
		return kubernetes.New(kubernetes.Config{
			Cluster: cluster(c, namespace), Fixtures: set, KeepRuns: c.Bool("keep-runs"),
			LongOutput: spec.LongOutput != "", StartTimeout: time.Duration(spec.StartTimeout),
		})
	}
	if c.IsSet("host-commands") {
		spec.HostCommands = c.Bool("host-commands")
	}
	return local.New(local.Config{HostCommands: spec.HostCommands, PassEnv: spec.PassEnv, Workdir: spec.Workdir, Fixtures: set})
}
