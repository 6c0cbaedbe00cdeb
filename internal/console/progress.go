package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
)

const (
	// maxListed is the most trials that get a line for passing, and the most
	// that are shown for not passing.
	maxListed = 200

	liveInterval  = 100 * time.Millisecond
	plainInterval = 15 * time.Second
)

// Progress is a runner.Observer that prints. End must follow a Begin.
type Progress struct {
	ticking sync.WaitGroup
	ended   chan struct{}

	mu      sync.Mutex
	screen  *screen
	plan    runner.Plan
	started time.Time
	counts  counts
}

// counts is indexed by verdict.
type counts [records.Errored + 1]int

func (c counts) total() int { return c[records.Passed] + c[records.Failed] + c[records.Errored] }

func (c counts) String() string {
	return fmt.Sprintf("%d passed, %d failed, %s", c[records.Passed], c[records.Failed], textx.Count(c[records.Errored], "error"))
}

// New returns a Progress that writes to out.
func New(out io.Writer) *Progress {
	return &Progress{screen: newScreen(out), ended: make(chan struct{})}
}

// Begin implements runner.Observer.
func (p *Progress) Begin(plan runner.Plan) {
	p.plan, p.started = plan, time.Now()
	p.screen.linef("Suite %s: %s on %s, %d at a time", plan.Suite.Name, textx.Count(plan.Suite.Len(), "trial"), plan.Target, plan.Concurrency)
	p.ticking.Go(p.tick)
}

func (p *Progress) tick() {
	interval := plainInterval
	if p.screen.terminal != nil {
		interval = liveInterval
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-p.ended:
			return
		case <-ticker.C:
			p.showProgress()
		}
	}
}

func (p *Progress) showProgress() {
	const barWidth = 20
	p.mu.Lock()
	defer p.mu.Unlock()
	done, total := p.counts.total(), p.plan.Suite.Len()
	text := fmt.Sprintf("%d/%d done: %v (%v)", done, total, p.counts, time.Since(p.started).Truncate(time.Second))
	if p.screen.terminal == nil {
		p.screen.linef("%s", text)
		return
	}
	p.screen.showStatus(fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("=", barWidth*done/total), text))
}

// Finished implements runner.Observer.
func (p *Progress) Finished(result runner.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	verdict := result.Record.Verdict()
	p.counts[verdict]++
	switch unpassed := p.counts.total() - p.counts[records.Passed]; {
	case verdict == records.Passed && p.plan.Suite.Len() > maxListed:
	case verdict == records.Passed || unpassed <= maxListed:
		p.screen.trial(result, p.plan.Suite.Path)
	case unpassed == maxListed+1:
		p.screen.linef("More than %d trials did not pass; the rest are in %s", maxListed, p.plan.RecordsPath)
	}
}

// End prints the assertions and the last line.
func (p *Progress) End(summary *records.Summary) {
	close(p.ended)
	p.ticking.Wait()
	for _, assertion := range summary.Assertions {
		p.screen.line(label(assertion.Verdict()), span{plain, "assertion " + assertion.Type + ": " + assertion.Message})
	}
	for line := range strings.Lines(summary.Error) {
		p.screen.line(label(records.Errored), span{plain, strings.TrimSpace(line)})
	}

	tally := p.counts.String()
	if missing := summary.ExpectedTotal - summary.Total; missing > 0 {
		tally += fmt.Sprintf(", %d not run", missing)
	}
	if all := len(summary.Assertions); all > 0 {
		tally += fmt.Sprintf("; %d of %s passed", all-summary.AssertionFailures, textx.Count(all, "assertion"))
	}
	if summary.SkippedAssertions > 0 {
		tally += fmt.Sprintf("; %s skipped", textx.Count(summary.SkippedAssertions, "assertion"))
	}
	verdict := label(summary.Verdict())
	if summary.Interrupted {
		verdict = span{yellow, "INTERRUPTED "}
	}
	p.screen.line(verdict, span{plain, fmt.Sprintf("%s in %v; records %s, summary %s",
		tally, rounded(time.Since(p.started)), p.plan.RecordsPath, p.plan.SummaryPath)})
}
