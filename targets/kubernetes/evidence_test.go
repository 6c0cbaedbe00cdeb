package kubernetes

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/targets"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestALogIsWholeOnlyIfItsStartIsThere(t *testing.T) {
	started, other := api.EventLine(api.Lifecycle{Phase: "started"}), api.EventLine(api.TextOutput("a"))
	for _, c := range []struct {
		after time.Duration
		lines string
		whole bool
	}{
		{time.Second, "noise\n" + string(other), true},
		{time.Minute, "noise\n" + string(started), true},
		{time.Minute, "noise\n" + string(other), false},
		{time.Minute, string(other) + string(started), false},
	} {
		log := &podLog{Log: targets.NewLog(&targets.Request{}), started: noon}
		for line := range strings.Lines(c.lines) {
			log.line(fmt.Appendf(nil, "%s %s", noon.Add(c.after).Format(time.RFC3339Nano), line), true)
		}
		if !log.sawEvent || log.fromStart != c.whole {
			t.Errorf("after %v, %s", c.after, c.lines)
		}
	}
}

func TestDurationLeavesOutTheQueueAndTrustsNoClockThatDisagrees(t *testing.T) {
	run := view{created: noon.Add(-time.Hour), pod: podView{startedAt: noon, end: &termination{FinishedAt: noon.Add(5 * time.Second)}}}
	for own, want := range map[int64]time.Duration{4499: 4500 * time.Millisecond, 10: 6 * time.Second, -1: 6 * time.Second} {
		if start, end := run.span(&api.Envelope{Timing: &api.Timing{DurationMillis: &own}}); end.Sub(start) != want {
			t.Errorf("an envelope that says %d ms gives %v", own, end.Sub(start))
		}
	}
}

func TestWhichClaimsHold(t *testing.T) {
	const future, past = `"until":"2999-01-01T00:00:00Z"}`, `"until":"2000-01-01T00:00:00Z"}`
	here := func(pid int) string { return fmt.Sprintf(`{"machine":%q,"pid":%d,`, machine(), pid) }
	for value, want := range map[string]int{
		here(os.Getpid()) + future: 1, here(os.Getpid()) + past: 0, here(1<<30) + future: 0,
		`{"machine":"other","pid":1073741824,` + future: 1, `{"machine":"other",` + past: 0, "unreadable": 1,
	} {
		if _, live := claims(&metav1.ObjectMeta{Annotations: map[string]string{claimPrefix + "a": value}}); live != want {
			t.Errorf("%s: %d live", value, live)
		}
	}
}
