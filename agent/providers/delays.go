package providers

import (
	"context"
	"time"
)

// Delays tells one run how a provider's faults held it up. It may be read once
// the run's calls have returned.
type Delays struct {
	// Paused is the time spent waiting out Retry-After, whichever run was told to,
	// and for a turn under a limit on the rate.
	Paused time.Duration
	// Pending is the code of the fault that the last call was still waiting out.
	Pending string
}

type delaysKey struct{}

// WithDelays returns a context whose model calls, made one at a time, fill in delays.
func WithDelays(ctx context.Context, delays *Delays) context.Context {
	return context.WithValue(ctx, delaysKey{}, delays)
}

func delaysOf(ctx context.Context) *Delays {
	if delays, ok := ctx.Value(delaysKey{}).(*Delays); ok {
		return delays
	}
	return &Delays{}
}
