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
	// starting lets one new trial queue at a time.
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

// Start waits until a trial may make its first request, or until needless says
// that it will make none, and returns the context for that trial. Trials in
// progress go first, because their clocks are running.
func (l *Limiter) Start(ctx context.Context, needless func() bool) context.Context {
	if l == nil {
		return ctx
	}
	l.starting.Lock()
	defer l.starting.Unlock()
	for queued := -l.requests.Tokens(); queued > 0 && ctx.Err() == nil; queued = -l.requests.Tokens() {
		sleep(ctx, time.Duration(queued/float64(l.requests.Limit())*float64(time.Second)))
	}
	if needless == nil || !needless() {
		wait(ctx, l.requests)
	}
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
	if sleep(ctx, reservation.Delay()); ctx.Err() != nil {
		reservation.Cancel()
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
