// Package pace spreads a run's requests evenly over time.
package pace

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limiter is safe for concurrent use. A nil Limiter never waits.
type Limiter struct {
	requests *rate.Limiter
	// starting lets one new trial queue at a time, so that those in progress,
	// whose clocks are running, never wait behind many.
	starting sync.Mutex
}

// PerMinute returns nil for 0.
func PerMinute(requests float64) *Limiter {
	if requests == 0 {
		return nil
	}
	return &Limiter{requests: rate.NewLimiter(rate.Limit(requests/60), 1)}
}

type ticket struct {
	limiter *rate.Limiter
	paid    bool
}

type ticketKey struct{}

// Start waits until a trial may make its first request, and returns the context
// for that trial.
func (l *Limiter) Start(ctx context.Context) context.Context {
	if l == nil {
		return ctx
	}
	l.starting.Lock()
	defer l.starting.Unlock()
	wait(ctx, l.requests)
	return context.WithValue(ctx, ticketKey{}, &ticket{l.requests, true})
}

// Wait waits for the turn of a trial's next request, or until ctx ends, and
// returns how long that took. A trial makes one request at a time.
func Wait(ctx context.Context) time.Duration {
	t, limited := ctx.Value(ticketKey{}).(*ticket)
	switch {
	case !limited:
		return 0
	case t.paid:
		t.paid = false
		return 0
	}
	began := time.Now()
	wait(ctx, t.limiter)
	return time.Since(began)
}

func wait(ctx context.Context, limiter *rate.Limiter) {
	reservation := limiter.Reserve()
	select {
	case <-time.After(reservation.Delay()):
	case <-ctx.Done():
		reservation.Cancel()
	}
}
