// Package kubernetes runs trials as ordinary AgentRuns on a cluster. It relies
// only on the contract that every Kontext controller keeps.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

const (
	// defaultConcurrency keeps one node busy and stays below its limit of Pods.
	defaultConcurrency  = 64
	defaultStartTimeout = 10 * time.Minute
)

// The labels of what an invocation creates.
const (
	labelManager    = "app.kubernetes.io/managed-by"
	managerName     = "kontext-eval"
	labelSuite      = "kontext.dev/eval-suite"
	labelCase       = "kontext.dev/eval-case"
	labelInvocation = "kontext.dev/eval-invocation"
)

// Config says where and how trials run.
type Config struct {
	Cluster
	// Fixtures in the namespace are created if they are missing, and then removed again.
	Fixtures *fixtures.Set
	// KeepRuns leaves the runs and their Pods in place.
	KeepRuns bool
	// LongOutput reads an answer that the termination message cannot hold from the log.
	LongOutput bool
	// StartTimeout is how long a run may wait for its container to start.
	StartTimeout time.Duration
}

// Target implements targets.Target.
type Target struct {
	config Config
	names  *targets.Namer
	// needs is the union over the admitted trials.
	needs records.Needs

	client   *client
	watcher  *watcher
	fixtures *heldFixtures
	// absent caches whether an object that Pods depend on is missing.
	absent sync.Map

	removals sync.WaitGroup
	mu       sync.Mutex
	left     []error // one for each run that could not be removed
}

// New returns a target that has not yet read its kubeconfig.
func New(config Config) *Target {
	config.Fixtures = cmp.Or(config.Fixtures, fixtures.Of())
	config.StartTimeout = cmp.Or(config.StartTimeout, defaultStartTimeout)
	return &Target{config: config, names: targets.NewNamer()}
}

func (*Target) String() string { return "kubernetes" }

// Supplies implements targets.Target.
func (*Target) Supplies() records.Needs { return records.NeedAll }

// Concurrency implements targets.Target.
func (*Target) Concurrency() int { return defaultConcurrency }

// Credentials implements targets.Target. Secrets that only the cluster has stay unknown.
func (t *Target) Credentials() []string { return t.config.Fixtures.SecretValues() }

// Admit implements targets.Target.
func (t *Target) Admit(request *targets.Request) (faults api.Faults) {
	t.needs |= request.Needs
	spec := request.Spec
	if spec.Runtime.Image == "" {
		faults.Addf("runtime.image", "a cluster needs an image; set runtime.image or spec.defaults.runtimeImage, or pass --runtime-image; scripts/images.sh builds the built-in runtime as kontext-reference:dev")
	}
	if len(spec.Goal) > api.MaxGoalVariableBytes || strings.ContainsRune(spec.Goal, 0) {
		faults.Addf("goal", "a Pod gets its goal in a variable, which holds less than 128 KiB and no NUL character")
	}
	if naming := spec.Variable(api.EnvAPIKeyEnv); naming != nil && naming.Value != nil &&
		!slices.ContainsFunc(spec.Environment(""), func(variable api.EnvVar) bool { return variable.Name == *naming.Value }) {
		faults.Addf("settings.apiKeyEnv", "a Pod does not get this machine's variables; use secretRef, or set that variable in env from a Secret")
	}
	return faults
}

// Open checks the cluster, starts the watches and puts the fixtures in place.
func (t *Target) Open(ctx context.Context) (err error) {
	if t.client, err = t.config.connect(); err != nil {
		return err
	}
	ctx = quiet(ctx)
	if t.watcher, err = t.preflight(ctx); err != nil {
		return err
	}
	t.client.proven.Store(true)
	t.fixtures = &heldFixtures{client: t.client, invocation: t.names.Invocation}
	if err := t.fixtures.holdAll(ctx, fixtures.All[fixtures.Object](t.config.Fixtures, t.config.Namespace)); err != nil {
		return errors.Join(err, t.Close())
	}
	return nil
}

// Close waits until the runs are removed, and then lets go of the fixtures.
func (t *Target) Close() error {
	t.watcher.stop()
	t.removals.Wait()
	err := t.fixtures.releaseAll(quiet(context.Background()))
	if len(t.left) > 0 {
		err = errors.Join(err, fmt.Errorf("%d of the runs could not be removed: %w", len(t.left), t.left[0]))
	}
	t.client.http.CloseIdleConnections()
	if err != nil {
		return fmt.Errorf("%w; kontext-eval clean --namespace %s removes what is left", err, t.config.Namespace)
	}
	return nil
}

// quiet keeps client-go from logging the failures that are handled here.
func quiet(ctx context.Context) context.Context { return klog.NewContext(ctx, klog.Logger{}) }

// Surroundings implements targets.Surrounder.
func (t *Target) Surroundings(request *targets.Request) targets.Surroundings {
	set := t.config.Fixtures
	return targets.Surroundings{
		Tools: set.Access(request.Namespace, request.Spec), Context: set.Knowledge(request.Namespace, request.Spec),
		Program: t.client.context + "\x00" + request.Namespace,
	}
}
