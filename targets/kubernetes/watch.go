package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
)

// view is the latest that is known of one run.
type view struct {
	uid     types.UID
	created time.Time
	status  v1alpha1.AgentRunStatus
	deleted bool
	// missed is set when the watch had a gap, and the run was not there after it.
	missed bool
	pod    podView
	// started is when we learned that the container had started.
	started time.Time
}

// watcher follows all runs of an invocation, and their Pods, with one watch each.
type watcher struct {
	withPods bool
	cancel   context.CancelFunc
	watches  sync.WaitGroup
	began    time.Time

	mu       sync.Mutex
	followed map[string]*followed
	// answered is set once a controller has done anything about any run.
	answered bool
}

type followed struct {
	view
	changed chan struct{}
}

func startWatcher(ctx context.Context, c *client, invocation string, withPods bool) (*watcher, error) {
	w := &watcher{withPods: withPods, began: time.Now(), followed: map[string]*followed{}}
	ctx, w.cancel = context.WithCancel(ctx)
	err := w.watch(ctx, c, runResource, labelInvocation+"="+invocation, &feed{see: w.seeRun, relist: w.seeAllRuns})
	if err == nil && withPods {
		err = w.watch(ctx, c, podResource, v1alpha1.LabelName+"="+v1alpha1.RunPodName, &feed{see: w.seePod})
	}
	if err != nil {
		w.stop()
	}
	return w, err
}

func (w *watcher) stop() {
	w.cancel()
	w.watches.Wait()
}

// watch returns once the first list has been taken in.
func (w *watcher) watch(ctx context.Context, c *client, resource schema.GroupVersionResource, selector string, to *feed) error {
	to.listed = make(chan error, 1)
	source := listThenWatch{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			list, err := retry(ctx, c, func(ctx context.Context) (*unstructured.UnstructuredList, error) {
				return c.objects(resource).List(ctx, options)
			})
			if err != nil {
				to.report(fmt.Errorf("list %s: %w", resource.Resource, err))
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return c.objects(resource).Watch(ctx, options)
		},
	}}
	reflector := cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, to, cache.ReflectorOptions{
		// The default would stay away for up to a minute after a short outage.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Cap: 2 * time.Second, Steps: math.MaxInt32},
	})
	w.watches.Go(func() { reflector.RunWithContext(ctx) })
	select {
	case err := <-to.listed:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// listThenWatch opts out of streamed lists, which older servers lack.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// feed is a cache.ReflectorStore that hands objects on and keeps none.
type feed struct {
	see    func(object *unstructured.Unstructured, deleted bool)
	relist func(present map[string]bool)
	listed chan error
}

func (f *feed) Add(object any) error    { return f.pass(object, false) }
func (f *feed) Update(object any) error { return f.pass(object, false) }
func (f *feed) Delete(object any) error { return f.pass(object, true) }
func (*feed) Resync() error             { return nil }

func (f *feed) pass(object any, deleted bool) error {
	f.see(object.(*unstructured.Unstructured), deleted)
	return nil
}

func (f *feed) Replace(items []any, _ string) error {
	present := map[string]bool{}
	for _, item := range items {
		object := item.(*unstructured.Unstructured)
		present[object.GetName()] = true
		f.see(object, false)
	}
	if f.relist != nil {
		f.relist(present)
	}
	f.report(nil)
	return nil
}

func (f *feed) report(err error) {
	select {
	case f.listed <- err:
	default:
	}
}

// follow must come before the run is created. The channel says when to look again.
func (w *watcher) follow(name string) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followed[name] = &followed{changed: make(chan struct{}, 1)}
	return w.followed[name].changed
}

func (w *watcher) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.followed, name)
}

func (w *watcher) look(name string) (run view, answered bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.followed[name].view, w.answered
}

func (w *watcher) update(name string, change func(*view)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	run := w.followed[name]
	if run == nil {
		return
	}
	change(&run.view)
	if run.started.IsZero() && (run.status.Phase == api.PhaseRunning || !run.pod.startedAt.IsZero()) {
		run.started = time.Now()
	}
	w.answered = w.answered || run.status.Phase != "" || run.pod.seen
	select {
	case run.changed <- struct{}{}:
	default:
	}
}

// seeRun also takes the replies to requests, so objects may come out of order.
func (w *watcher) seeRun(object *unstructured.Unstructured, deleted bool) {
	w.update(object.GetName(), func(run *view) {
		if run.uid != "" && run.uid != object.GetUID() { // another took its name
			run.deleted = true
			return
		}
		run.uid, run.created = object.GetUID(), object.GetCreationTimestamp().Time
		run.deleted = run.deleted || deleted || object.GetDeletionTimestamp() != nil
		status := decode(object, &struct{ Status v1alpha1.AgentRunStatus }{}).Status
		if !run.status.Phase.Terminal() && status.Phase != "" {
			run.status = status
		}
	})
}

func (w *watcher) seeAllRuns(present map[string]bool) {
	w.mu.Lock()
	names := slices.Collect(maps.Keys(w.followed))
	w.mu.Unlock()
	for _, name := range names {
		if !present[name] {
			w.update(name, func(run *view) { run.missed = true })
		}
	}
}

func (w *watcher) seePod(object *unstructured.Unstructured, deleted bool) {
	w.update(object.GetLabels()[v1alpha1.LabelRun], func(run *view) { run.pod.see(decode(object, &podStatus{}), deleted) })
}
