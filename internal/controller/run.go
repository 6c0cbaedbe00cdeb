package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

type runReconciler struct {
	store
	options Options
}

func (r *runReconciler) Reconcile(ctx context.Context, run *v1alpha1.AgentRun) (reconcile.Result, error) {
	key := client.ObjectKey{Namespace: run.Namespace, Name: podName(run)}
	pod := &corev1.Pod{}
	switch {
	case run.Status.Phase == api.PhaseBudgetExceeded: // only now that the reason is on record
		if err := r.Get(ctx, key, pod); err != nil || pod.DeletionTimestamp != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, client.IgnoreNotFound(r.Delete(ctx, pod))
	case run.Status.Phase.Terminal() || run.DeletionTimestamp != nil:
		return reconcile.Result{}, nil
	case run.Status.PodName == "":
		return reconcile.Result{}, r.start(ctx, run)
	}

	found, err := r.find(ctx, key, pod)
	if err != nil {
		return reconcile.Result{}, err
	}
	status, recheck := failed("The Pod is gone."), time.Duration(0)
	if found {
		status, recheck = observe(run, pod, time.Now())
	}
	return reconcile.Result{RequeueAfter: recheck}, r.report(ctx, run, status, run.Status.PodName)
}

func (r *runReconciler) start(ctx context.Context, run *v1alpha1.AgentRun) error {
	if faults := run.Spec.Validate(); len(faults) > 0 {
		return r.report(ctx, run, failed("The spec is invalid: %s.", faults[0].Message), "")
	}
	pod := newPod(run, r.options)
	switch err := client.IgnoreAlreadyExists(r.Create(ctx, pod)); {
	case apierrors.IsInvalid(err):
		return r.report(ctx, run, failed("The spec is invalid: %v.", err), "")
	case apierrors.IsForbidden(err) && refusedForGood.MatchString(err.Error()):
		return r.report(ctx, run, failed("The Pod is refused: %v.", err), "")
	case err != nil:
		return errors.Join(err, r.report(ctx, run, waiting(api.PhasePending, "The Pod cannot be created: "+err.Error()), ""))
	}
	return r.report(ctx, run, waiting(api.PhasePending, pendingMessage), pod.Name)
}

// refusedForGood matches admission policies, unlike a quota that frees up or an account that is being made.
var refusedForGood = regexp.MustCompile(`violates PodSecurity|denied (the )?request|failed quota`)

const pendingMessage = "Waiting for the Pod to start."

func failed(format string, args ...any) v1alpha1.AgentRunStatus {
	return v1alpha1.AgentRunStatus{Status: api.Status{Phase: api.PhaseFailed, Message: fmt.Sprintf(format, args...)}}
}

func waiting(phase api.Phase, message string) v1alpha1.AgentRunStatus {
	return v1alpha1.AgentRunStatus{Status: api.Status{Phase: phase, Message: message}}
}

// observe returns the status that a Pod implies, and when to look again if no
// event comes.
func observe(run *v1alpha1.AgentRun, pod *corev1.Pod, now time.Time) (status v1alpha1.AgentRunStatus, recheck time.Duration) {
	var state corev1.ContainerState
	if i := slices.IndexFunc(pod.Status.ContainerStatuses, isRuntime); i >= 0 {
		state = pod.Status.ContainerStatuses[i].State
	}
	var started, ended time.Time
	switch end := state.Terminated; {
	case end != nil && !endedByDeletion(pod, end):
		status.Status = api.ParsePodTermination(int(end.ExitCode), end.Message).Status()
		started, ended = end.StartedAt.Time, end.FinishedAt.Time
	case pod.DeletionTimestamp != nil:
		return failed("The Pod was deleted."), 0
	case pod.Status.Phase == corev1.PodFailed:
		return failed("The Pod failed before the runtime ended. %s", pod.Status.Reason), 0
	case state.Running != nil:
		status, started, ended = waiting(api.PhaseRunning, "The runtime is running."), state.Running.StartedAt.Time, now
	default:
		return waiting(api.PhasePending, pendingMessage), 0
	}
	if started.Unix() <= 0 { // the command could not be started
		return status, 0
	}
	if budget := run.Spec.Wallclock(); budget > 0 {
		// The start is rounded down to a second, and a budget must not fire early.
		if recheck = started.Add(time.Second + budget).Sub(ended); recheck <= 0 {
			status = waiting(api.PhaseBudgetExceeded, fmt.Sprintf("The wallclock budget of %v is spent.", budget))
		}
	}
	if status.StartTime = &(metav1.Time{Time: started}); status.Phase.Terminal() {
		return status, 0
	}
	return status, recheck
}

func isRuntime(container corev1.ContainerStatus) bool {
	return container.Name == v1alpha1.RuntimeContainer
}

// endedByDeletion keeps a program that exits 0 on SIGTERM from counting as a success.
func endedByDeletion(pod *corev1.Pod, end *corev1.ContainerStateTerminated) bool {
	if pod.DeletionTimestamp == nil {
		return false
	}
	grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
	return !end.FinishedAt.Time.Before(pod.DeletionTimestamp.Add(-grace))
}

func (r *runReconciler) report(ctx context.Context, run *v1alpha1.AgentRun, status v1alpha1.AgentRunStatus, pod string) error {
	status.PodName, status.Conditions = pod, slices.Clone(run.Status.Conditions)
	status.StartTime = cmp.Or(status.StartTime, run.Status.StartTime)
	complete := metav1.Condition{Type: "Complete", Status: metav1.ConditionFalse, Reason: string(status.Phase), ObservedGeneration: run.Generation}
	if status.Phase.Terminal() {
		status.CompletionTime, complete.Status = new(metav1.Now()), metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, complete)
	if status.Output != nil {
		status.Result = status.Output.Result()
	}
	if equality.Semantic.DeepEqual(status, run.Status) {
		return nil
	}
	run.Status = status
	err := r.updateStatus(ctx, run)
	if status.Output != nil && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) { // such as the number 1e999
		run.Status.Output = &api.Output{MediaType: status.Output.MediaType, Value: jsonx.Must(status.Result)}
		err = r.updateStatus(ctx, run)
	}
	return err
}
