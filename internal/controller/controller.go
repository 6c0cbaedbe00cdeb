// Package controller runs AgentRuns as Pods, and keeps Service Agents alive, on
// clusters that have no Kontext operator.
package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

// Options configure the controller.
type Options struct {
	// ReporterImage holds kontext-agent, for runs that set runtime.result.
	ReporterImage string
	// MemoryLimit is that of each runtime container.
	MemoryLimit resource.Quantity
	// HealthAddress serves /healthz and /readyz.
	HealthAddress string
}

// Run reconciles until ctx ends. It keeps no state of its own, so it can be
// restarted at any moment.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	scheme := runtime.NewScheme()
	v1alpha1.AddToScheme(scheme)
	if err := corev1.AddToScheme(scheme); err != nil {
		return err
	}
	m, err := manager.New(config, manager.Options{
		Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}, HealthProbeBindAddress: options.HealthAddress,
		Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.Pod{}: {
			Label:     labels.SelectorFromSet(labels.Set{v1alpha1.LabelName: v1alpha1.RunPodName}),
			Transform: cache.TransformStripManagedFields(),
		}}},
	})
	if err != nil {
		return err
	}
	objects := store{m.GetClient(), m.GetAPIReader()}
	err = errors.Join(
		m.AddHealthzCheck("ping", healthz.Ping), m.AddReadyzCheck("ping", healthz.Ping),
		builder.ControllerManagedBy(m).For(&v1alpha1.AgentRun{}).Owns(&corev1.Pod{}).WithOptions(workers(8)).
			Complete(reconcile.AsReconciler(objects.Client, &runReconciler{objects, options})),
		builder.ControllerManagedBy(m).For(&v1alpha1.Agent{}).Owns(&v1alpha1.AgentRun{}).WithOptions(workers(1)).
			Complete(reconcile.AsReconciler(objects.Client, &agentReconciler{objects})),
	)
	if err != nil {
		return err
	}
	return m.Start(ctx)
}

// workers caps the delay between tries, so that a run starts soon after a
// missing ServiceAccount appears or a quota has room.
func workers(count int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: count,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 5*time.Second),
	}
}

// store reads from the cache.
type store struct {
	client.Client
	live client.Reader
}

// find believes that an object is missing only when the API server says so.
func (s store) find(ctx context.Context, key client.ObjectKey, into client.Object) (found bool, err error) {
	if err = s.Get(ctx, key, into); apierrors.IsNotFound(err) {
		err = s.live.Get(ctx, key, into)
	}
	return err == nil, client.IgnoreNotFound(err)
}

// updateStatus leaves a conflict to the event of the change that caused it.
func (s store) updateStatus(ctx context.Context, object client.Object) error {
	if err := s.Status().Update(ctx, object); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}
