package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/suggest"
	"github.com/kontext-eval/kontext-eval/runner"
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
func checkTargetFlags(c *cli.Context, spec suites.TargetSpec, variants ...suites.Variant) error {
	if name := c.String("target"); c.IsSet("target") && !slices.Contains(suites.TargetTypes(), name) {
		return fmt.Errorf("there is no target %q%s", name, suggest.Hint(name, suites.TargetTypes()))
	}
	onCluster := func(variant suites.Variant) bool {
		return variant.Target != nil && variant.Target.Type == targetKubernetes
	}
	for _, flag := range []string{"kubeconfig", "context", "keep-runs"} {
		if c.IsSet(flag) && targetType(c, spec) != targetKubernetes && !slices.ContainsFunc(variants, onCluster) {
			return fmt.Errorf("--%s is for a cluster; add --target kubernetes", flag)
		}
	}
	for _, flag := range []string{"url", "token-env"} {
		if c.IsSet(flag) && !slices.Contains(suites.HTTPTargets, targetType(c, spec)) {
			return fmt.Errorf("--%s is for an agent behind a URL; add --target %s", flag, strings.Join(suites.HTTPTargets, ", "))
		}
	}
	return notBlank(c, "url", "token-env")
}

// suiteTarget returns the suite's target as the flags change it, with those of the variants that have their own.
func suiteTarget(c *cli.Context, suite *suites.Suite, set *fixtures.Set) (targets.Target, error) {
	spec := suite.Target
	spec.Type, spec.URL, spec.TokenEnv = targetType(c, spec), cmp.Or(c.String("url"), spec.URL), cmp.Or(c.String("token-env"), spec.TokenEnv)
	shared := sync.OnceValues(func() (targets.Target, error) { return newTarget(c, spec, suite.Namespace, set) })
	if !slices.ContainsFunc(suite.Variants, func(variant suites.Variant) bool { return variant.Target != nil }) {
		return shared()
	}
	several := targets.ByVariant{}
	for _, variant := range suite.Variants {
		var err error
		if variant.Target == nil {
			several[variant.Name], err = shared()
		} else {
			several[variant.Name], err = newTarget(c, *variant.Target, suite.Namespace, set)
		}
		if err != nil {
			return nil, fmt.Errorf("variant %s: %w", variant.Name, err)
		}
	}
	return several, nil
}

func newTarget(c *cli.Context, spec suites.TargetSpec, namespace string, set *fixtures.Set) (targets.Target, error) {
	if spec.Type == "local" || spec.Type == targetKubernetes {
		return runTarget(c, spec, namespace, set), nil
	}
	return runner.ProtocolTarget(spec)
}

// runTarget returns one of the targets that run AgentRuns.
func runTarget(c *cli.Context, spec suites.TargetSpec, namespace string, set *fixtures.Set) targets.Target {
	if spec.Type == targetKubernetes {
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
