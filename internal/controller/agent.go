package controller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

// keptRuns is how many of an agent's runs stay for inspection.
const keptRuns = 5

type agentReconciler struct{ store }

func (r *agentReconciler) Reconcile(ctx context.Context, agent *v1alpha1.Agent) (reconcile.Result, error) {
	if agent.Spec.Mode != "Service" || agent.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	if name := agent.Status.CurrentRunName; name != "" {
		current := &v1alpha1.AgentRun{}
		found, err := r.find(ctx, client.ObjectKey{Namespace: agent.Namespace, Name: name}, current)
		if err != nil || found && !current.Status.Phase.Terminal() {
			return reconcile.Result{}, err
		}
		if ended := current.Status.CompletionTime; ended != nil {
			if wait := time.Until(ended.Add(pause(agent.Spec.Backoff, agent.Status.Restarts))); wait > 0 {
				return reconcile.Result{RequeueAfter: wait}, nil
			}
		}
	}
	return reconcile.Result{}, r.recast(ctx, agent)
}

func pause(backoff v1alpha1.Backoff, restarts int32) time.Duration {
	seconds := int64(cmp.Or(backoff.InitialSeconds, 5)) << min(restarts, 31)
	return time.Duration(min(seconds, int64(cmp.Or(backoff.MaxSeconds, 60)))) * time.Second
}

// recast can be repeated safely, because the next run's name follows from the status.
func (r *agentReconciler) recast(ctx context.Context, agent *v1alpha1.Agent) error {
	number := agent.Status.RunsCreated + 1
	key := func(number int32) client.ObjectKey {
		return client.ObjectKey{Namespace: agent.Namespace, Name: fmt.Sprintf("%s-%d", agent.Name, number)}
	}
	run := &v1alpha1.AgentRun{
		ObjectMeta: metav1.ObjectMeta{
			Name: key(number).Name, Namespace: agent.Namespace,
			Labels: map[string]string{v1alpha1.LabelAgent: agent.Name}, OwnerReferences: ownedBy(agent, "Agent"),
		},
		Spec: agent.Spec.AgentRunSpec,
	}
	run.Spec.AgentRef = &api.Reference{Name: agent.Name}
	err := r.Create(ctx, run)
	if apierrors.IsAlreadyExists(err) {
		if err = r.live.Get(ctx, key(number), run); err == nil && !metav1.IsControlledBy(run, agent) {
			err = fmt.Errorf("run %s exists and is not this agent's", run.Name)
		}
	}
	if err != nil {
		return err
	}
	if old := (&v1alpha1.AgentRun{}); r.Get(ctx, key(number-keptRuns), old) == nil && metav1.IsControlledBy(old, agent) {
		if err := r.Delete(ctx, old, client.Preconditions{UID: &old.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	agent.Status = v1alpha1.AgentStatus{CurrentRunName: run.Name, RunsCreated: number, Restarts: number - 1}
	return r.updateStatus(ctx, agent)
}
