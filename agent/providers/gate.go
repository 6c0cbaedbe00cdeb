package providers

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/api"
)

// maxRetryAfter is the longest pause worth waiting for. A longer one is still
// honoured: requests fail without being sent.
const maxRetryAfter = 2 * time.Minute

// gate holds back every request to one host while that host asks for a pause.
type gate struct {
	mu    sync.Mutex
	until time.Time
	code  string // of the failure that came with the pause
}

func (g *gate) hold(pause time.Duration, code string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(pause); until.After(g.until) {
		g.until, g.code = until, code
	}
}

func (g *gate) wait(ctx context.Context) *api.RunError {
	for {
		g.mu.Lock()
		pause, code := time.Until(g.until), g.code
		g.mu.Unlock()
		if pause <= 0 {
			return nil
		}
		delays, began := delaysOf(ctx), time.Now()
		waited := pause <= maxRetryAfter && sleep(ctx, pause)
		delays.Paused, delays.Pending = delays.Paused+time.Since(began), code
		if !waited {
			return api.Errorf(code, "the provider asks for a pause of %v", pause.Round(time.Second))
		}
	}
}

// retryAfter returns the pause that a response asks for, or zero.
func retryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour // keeps the conversion from overflowing
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && millis >= 0 {
		return time.Duration(min(millis*float64(time.Millisecond), float64(longest)))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds*float64(time.Second), float64(longest)))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
