package kubernetes

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/targets"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func readLines(text string) *podLog {
	log := &podLog{Log: targets.NewLog(&targets.Request{}), wantsAnswer: true, trustsEvents: true}
	for line := range strings.Lines(text) {
		log.line([]byte(line), true)
	}
	return log
}

func TestALogIsWholeOnlyIfItsStartIsThere(t *testing.T) {
	started, other := string(api.EventLine(api.Lifecycle{Phase: "started"})), string(api.EventLine(api.TextOutput("a")))
	for text, whole := range map[string]bool{"noise\n" + started: true, other: false, other + started: false} {
		if log := readLines(text); !log.sawEvent || log.fromStart != whole {
			t.Error(text)
		}
	}
}

func TestALongAnswerIsOnlyTheOneThatWasCut(t *testing.T) {
	whole := func(size int) api.Envelope {
		return api.Envelope{APIVersion: api.EnvelopeVersion, Outcome: api.OutcomeSucceeded, Output: api.TextOutput(strings.Repeat("x", size))}
	}
	event := func(size int) string { return string(api.EventLine(whole(size).Output)) }
	printed := func(envelope []byte) string { return api.EnvelopePrefix + string(envelope) + "\n" }
	fitted := whole(20_000).Fit()
	cut, _ := api.ParseEnvelope(fitted)
	for i, c := range []struct {
		log   string
		taken bool
	}{
		{event(5) + event(20_000) + printed(fitted), true}, {printed(jsonx.Must(whole(20_000))), true},
		{event(5), false}, {event(9_000), false}, {event(20_000) + event(5), false},
		{printed(jsonx.Must(whole(20_000))) + printed(fitted), false},
	} {
		if answer := readLines(c.log).answer; wasCutFrom(answer, cut) != c.taken || wasCutFrom(answer, nil) {
			t.Errorf("log %d", i)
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
