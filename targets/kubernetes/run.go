package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/targets"
	"github.com/kontext-eval/kontext-eval/targets/fixtures"
)

// run is one AgentRun in progress.
type run struct {
	*targets.Request
	*records.Observation
	target  *Target
	name    string
	changed <-chan struct{}
}

// Run implements targets.Target.
func (t *Target) Run(ctx context.Context, request *targets.Request) *records.Observation {
	ctx = quiet(ctx)
	name, now := t.names.Next(request), time.Now()
	r := &run{Request: request, target: t, name: name, Observation: &records.Observation{
		Run: records.Run{Namespace: t.config.Namespace, Name: name}, StartedAt: now, CompletedAt: now,
	}}
	if !r.dependenciesExist(ctx) {
		return r.Observation
	}
	r.changed = t.watcher.follow(name)
	defer t.watcher.forget(name)

	err := r.create(ctx)
	if _, refused := errors.AsType[*apierrors.StatusError](err); !t.config.KeepRuns && (!refused || t.client.isTransient(err)) {
		defer func() { t.removeLater(name, r.view().uid) }()
	}
	if err != nil {
		r.failOn(err, "the run could not be created")
	}
	if collected := err == nil && r.await(ctx) && r.collect(ctx); !collected && ctx.Err() != nil {
		return nil
	}
	return r.Observation
}

func (r *run) view() view {
	latest, _ := r.target.watcher.look(r.name)
	return latest
}

// fail ends the trial as an infrastructure error with a machine reason.
func (r *run) fail(reason, text string) {
	r.Reason = reason
	r.Failf("%s (%s)", text, reason)
}

func (r *run) failOn(err error, text string) {
	r.fail(machineReason(err), text)
	r.Hint = err.Error()
}

// dependenciesExist looks for the two objects whose absence no Pod status shows.
func (r *run) dependenciesExist(ctx context.Context) bool {
	switch account, knowledge := r.Spec.ServiceAccountName, r.Spec.KnowledgeConfigMapRef; {
	case account != "" && account != "default" && r.target.isAbsent(ctx, fixtures.KindServiceAccount, account):
		r.fail("ServiceAccountNotFound", fmt.Sprintf("the run cannot start: there is no ServiceAccount %q", account))
	case knowledge != nil && r.target.isAbsent(ctx, fixtures.KindConfigMap, knowledge.Name):
		r.fail("FailedMount", fmt.Sprintf("the run cannot start: there is no ConfigMap %q", knowledge.Name))
	default:
		return true
	}
	return false
}

// isAbsent asks once for each object. One that we may not look at counts as present.
func (t *Target) isAbsent(ctx context.Context, kind, name string) bool {
	check, _ := t.absent.LoadOrStore(kind+"/"+name, sync.OnceValue(func() bool {
		if t.config.Fixtures.Find(kind, t.config.Namespace, name) != nil {
			return false
		}
		_, err := t.client.get(ctx, fixtureResources[kind], name)
		return apierrors.IsNotFound(err)
	}))
	return check.(func() bool)()
}

// manifest escapes what Kubernetes would otherwise expand on its way to the runtime.
func (r *run) manifest() *v1alpha1.AgentRun {
	spec := *r.Spec
	spec.Goal, spec.Model, spec.Env = api.Escape(spec.Goal), api.Escape(spec.Model), slices.Concat(spec.Env, r.Variables())
	for i, variable := range spec.Env {
		if variable.Literal {
			spec.Env[i].Value = new(api.Escape(*variable.Value))
		}
	}
	// By then this invocation has removed the run, whatever has gone wrong.
	expiry := time.Now().Add(r.target.config.StartTimeout + r.patience() + 5*outagePatience)
	return &v1alpha1.AgentRun{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "AgentRun"},
		ObjectMeta: metav1.ObjectMeta{
			Name: r.name, Namespace: r.target.config.Namespace,
			Labels: map[string]string{
				labelManager: managerName, labelInvocation: r.target.names.Invocation,
				labelSuite: textx.SafeName(r.Suite), labelCase: textx.SafeName(r.CaseID),
			},
			Annotations: map[string]string{claimPrefix + r.target.names.Invocation: claimUntil(expiry)},
		},
		Spec: spec,
	}
}

func (r *run) create(ctx context.Context) error {
	t, manifest := r.target, encode(r.manifest())
	created, err := retry(ctx, t.client, func(context.Context) (*unstructured.Unstructured, error) {
		// A request that was abandoned could still land after the cleanup.
		whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		return t.client.objects(runResource).Create(whole, manifest, metav1.CreateOptions{})
	})
	if apierrors.IsAlreadyExists(err) { // an earlier try worked, and its reply was lost
		created, err = t.findOwn(ctx, r.name)
	}
	if err == nil {
		t.watcher.seeRun(created, false)
	}
	return err
}

// findOwn gets a run, which counts as not found unless this invocation made it.
func (t *Target) findOwn(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	found, err := t.client.get(ctx, runResource, name)
	if err == nil && found.GetLabels()[labelInvocation] != t.names.Invocation {
		return nil, apierrors.NewNotFound(runResource.GroupResource(), name)
	}
	return found, err
}

// removeLater keeps the record from waiting for the deletion. Without a uid it
// is not known whether the run was created.
func (t *Target) removeLater(name string, uid types.UID) {
	t.removals.Go(func() {
		ctx := quiet(context.Background())
		var err error
		if uid == "" {
			var found *unstructured.Unstructured
			if found, err = t.findOwn(ctx, name); err == nil {
				uid = found.GetUID()
			}
		}
		if err == nil {
			err = t.client.remove(ctx, runResource, name, metav1.Preconditions{UID: &uid})
		}
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.left = append(t.left, err)
		}
	})
}
