package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/textx"
	"github.com/kontext-eval/kontext-eval/records"
	"github.com/kontext-eval/kontext-eval/runner"
)

const (
	// maxListed is the most trials that get a line for passing, and the most
	// that are shown for not passing.
	maxListed   = 200
	maxExpected = 10

	liveInterval  = 100 * time.Millisecond
	plainInterval = 15 * time.Second
)

// Progress is a runner.Observer that prints. End must follow a Begin.
type Progress struct {
	ticking sync.WaitGroup
	ended   chan struct{}

	mu       sync.Mutex
	screen   *screen
	plan     runner.Plan
	started  time.Time
	counts   counts
	unpassed int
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
	p.screen.showStatus(fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("=", barWidth*done/max(total, 1)), text))
}

// Note implements runner.Observer.
func (p *Progress) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.screen.linef("%s", text)
}

// Finished implements runner.Observer.
func (p *Progress) Finished(result runner.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	verdict := result.Record.Verdict()
	if !result.Record.Confirmation {
		p.counts[verdict]++
	}
	if verdict != records.Passed {
		p.unpassed++
	}
	switch {
	case verdict == records.Passed && (p.plan.Suite.Len() > maxListed || result.Resumed):
	case verdict == records.Passed || p.unpassed <= p.maxUnpassed():
		p.screen.trial(result, p.plan.Suite.Path)
	case p.unpassed == p.maxUnpassed()+1:
		p.screen.linef("More than %d trials did not pass; the rest are in %s", p.maxUnpassed(), p.plan.RecordsPath)
	}
}

// maxUnpassed is lower where a gate says that failures are expected.
func (p *Progress) maxUnpassed() int {
	if p.plan.Suite.Gate != nil {
		return maxExpected
	}
	return maxListed
}

// End prints the comparisons, the assertions, the gates and the last line.
func (p *Progress) End(outcome *runner.Outcome) {
	close(p.ended)
	p.ticking.Wait()
	for _, report := range []*compare.Report{outcome.Variants, outcome.Baseline} {
		if report != nil {
			p.screen.line()
			p.screen.comparison(report)
			p.screen.line()
		}
	}
	for _, assertion := range outcome.Assertions {
		p.screen.line(label(assertion.Verdict()), span{plain, "assertion " + assertion.Label() + ": " + assertion.Message})
	}
	for _, gate := range outcome.Gates {
		p.screen.line(label(gate.Verdict()), span{plain, "gate " + gate.Type + ": " + gate.Message})
	}
	for line := range strings.Lines(outcome.Error) {
		p.screen.line(label(records.Errored), span{plain, strings.TrimRight(line, "\n")})
	}
	verdict := label(outcome.Verdict())
	if outcome.Pass && outcome.GatesDeferred {
		verdict = span{plain, "DONE  "}
	}
	if outcome.Interrupted {
		verdict = span{yellow, "INTERRUPTED "}
	}
	p.screen.line(verdict, span{plain, fmt.Sprintf("%s in %v; records %s, summary %s",
		outcome.Tally(), textx.Duration(time.Since(p.started)), p.plan.RecordsPath, p.plan.SummaryPath)})
}
