package pace

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestTrialsInProgressGoBeforeNewOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const trials, turns = 12, 6
		limiter, began := PerMinute(60), time.Now()
		// A mutex that is waited for would stop the fake clock, so the trials queue here.
		next := make(chan struct{}, 1)
		var running sync.WaitGroup
		for range trials {
			running.Go(func() {
				next <- struct{}{}
				ctx := limiter.Start(t.Context(), nil)
				<-next
				var waited time.Duration
				for range turns {
					waited += Wait(ctx)
					time.Sleep(time.Millisecond)
				}
				if waited > 2*turns*time.Second {
					t.Errorf("a trial waited for %v", waited)
				}
			})
		}
		running.Wait()
		if took := time.Since(began).Round(time.Second); took != (trials*turns-1)*time.Second {
			t.Errorf("all took %v", took)
		}
	})
}
