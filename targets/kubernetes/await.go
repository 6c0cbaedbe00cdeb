package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// controllerPatience is how long an invocation waits for a first sign of a controller.
	controllerPatience = time.Minute
	// wallclockLag is how late a controller may be to enforce a budget.
	wallclockLag = 30 * time.Second
)

// limit is when to give up on a run, and why.
type limit struct {
	at           time.Time
	reason, text string
}

// patience is the case's timeout, stretched so that a budget within it fires first.
func (r *run) patience() time.Duration {
	if budget := r.Spec.Wallclock(); budget > 0 && budget <= r.Timeout {
		return max(r.Timeout, budget+wallclockLag)
	}
	return r.Timeout
}

func (r *run) limit(latest view, answered bool, created time.Time) limit {
	startBy := created.Add(r.target.config.StartTimeout)
	switch pod, answerBy := latest.pod, r.target.watcher.began.Add(controllerPatience); {
	case pod.end != nil:
		return limit{pod.endSeen.Add(outagePatience), "NoController", "the container ended, but no controller reported it"}
	case !latest.started.IsZero():
		return limit{latest.started.Add(r.patience()), "Timeout", fmt.Sprintf("timed out: the run was still going after %v, the case's timeout", r.Timeout)}
	case !pod.stuck.IsZero() && pod.stuck.Before(startBy):
		return limit{pod.stuck, pod.waiting, "the run cannot start"}
	case !answered && answerBy.Before(startBy):
		return limit{answerBy, "NoController", "no controller has taken up any run"}
	default:
		return limit{startBy, cmp.Or(pod.waiting, "NotStarted"), fmt.Sprintf("the run did not start within %v, the target's startTimeout", r.target.config.StartTimeout)}
	}
}

// await reports whether the run reached a terminal phase. It gives up only on
// what the API server has just confirmed, never on a watch that may be behind.
func (r *run) await(ctx context.Context) bool {
	created := time.Now()
	var confirmed time.Time
	for {
		latest, answered := r.target.watcher.look(r.name)
		r.Run.PodName = latest.status.PodName
		limit := r.limit(latest, answered, created)
		switch {
		case latest.status.Phase.Terminal():
			return true
		case latest.deleted:
			r.fail("RunDeleted", "the run was deleted from outside before it ended")
			return false
		case confirmed.After(limit.at):
			r.giveUp(ctx, latest, limit)
			return false
		case latest.missed, time.Now().After(limit.at):
			if err := r.refresh(ctx); err != nil {
				r.failOn(err, "the run could not be followed")
				return false
			}
			confirmed = time.Now()
		case !r.wait(ctx, limit.at):
			return false
		}
	}
}

func (r *run) giveUp(ctx context.Context, latest view, limit limit) {
	r.fail(limit.reason, limit.text)
	if latest.started.IsZero() {
		if r.Hint = latest.pod.advice; latest.status.PodName == "" {
			r.Hint = latest.status.Message // of a run that never ran
		}
		return
	}
	r.StartedAt, r.CompletedAt = latest.started, time.Now()
	if r.KeepLog {
		_, _ = r.readLog(ctx, latest)
	}
}

// wait returns after a change or at the deadline, and false if ctx ended.
func (r *run) wait(ctx context.Context, deadline time.Time) bool {
	select {
	case <-r.changed:
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
		return false
	}
	return true
}

func (r *run) refresh(ctx context.Context) error {
	watcher := r.target.watcher
	found, err := r.target.client.get(ctx, runResource, r.name)
	watcher.update(r.name, func(run *view) { run.missed, run.deleted = false, run.deleted || apierrors.IsNotFound(err) })
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	}
	watcher.seeRun(found, false)
	return r.refreshPod(ctx)
}

func (r *run) refreshPod(ctx context.Context) error {
	if !r.target.watcher.withPods {
		return nil
	}
	return r.readPod(ctx)
}

// readPod takes a Pod that is gone as no news.
func (r *run) readPod(ctx context.Context) error {
	name := r.view().status.PodName
	if name == "" {
		return nil
	}
	found, err := r.target.client.get(ctx, podResource, name)
	if err == nil {
		r.target.watcher.update(r.name, func(run *view) { run.pod.see(decode(found, &podStatus{}), false) })
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
