package targets

import (
	"context"
	"errors"

	"github.com/kontext-eval/kontext-eval/records"
)

// The causes with which a run's context ends.
var (
	errWallclock = errors.New("wallclock budget exceeded")
	errTimeout   = errors.New("timed out")
)

// Limit returns the context of a run that starts now. It ends at the wallclock
// budget or the timeout, whichever comes first.
func (r *Request) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if budget := r.Spec.Wallclock(); budget > 0 && budget <= r.Timeout {
		return context.WithTimeoutCause(ctx, budget, errWallclock)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, errTimeout)
}

// Stopped returns what Run should for a run that the end of Limit's context cut short.
func (r *Request) Stopped(ctx context.Context, seen *records.Observation) *records.Observation {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errWallclock):
		seen.Cancelled()
	case errors.Is(cause, errTimeout):
		seen.Failf("timed out: the run was still going after %v, the case's timeout", r.Timeout)
	default:
		return nil
	}
	return seen
}
