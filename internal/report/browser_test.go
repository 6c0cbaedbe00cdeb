//go:build browser

package report

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/records"
)

// tab is a report in Chromium.
type tab struct {
	testing.TB
	ctx      context.Context
	requests atomic.Int32
}

func open(t testing.TB, page []byte) *tab {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopBrowser(); stop() })
	b := &tab{TB: t, ctx: ctx}
	b.do(chromedp.EmulateViewport(1240, 900))
	if err := chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
			b.requests.Add(1)
		}
	}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) value(expression string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(err)
	}
	return got
}

func (b *tab) shows(expression, want string) {
	b.Helper()
	for deadline := time.Now().Add(10 * time.Second); b.value(expression) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s is %q, want %q", expression, b.value(expression), want)
		}
	}
}

func (b *tab) press(keys ...string) { b.do(chromedp.KeyEvent(strings.Join(keys, ""))) }

// largeStudy has 10,000 trials: variant b gets every tenth case wrong.
func largeStudy(t testing.TB) []byte {
	var all []*records.Record
	for i := range 10_000 {
		id, variant := i/2+1, string("ab"[i%2])
		answer := fmt.Sprintf("answer %d of %s", id, variant)
		all = append(all, &records.Record{
			Suite: "s", CaseID: fmt.Sprint("case-", id), Variant: variant, Repeat: 1, DurationMillis: int64(10 + i%2), StatusResult: &answer,
			StatusUsage: &api.StatusUsage{Tokens: new(int64(5))},
			Grades:      []records.Grade{{Type: "t", Pass: variant == "a" || id%10 != 0, Expected: []byte(`"wanted"`), Observed: jsonx.Must(answer)}},
		})
	}
	return load(t, t.TempDir(), all).HTML()
}

func TestTheReportWorksByKeyboardAndAsksForNothing(t *testing.T) {
	const count, focused = `document.getElementById("count").textContent`, "document.activeElement.ariaLabel"
	b := open(t, largeStudy(t))
	b.shows(count, "1–100 of 5,000")
	b.shows(`document.querySelectorAll("figure circle").length`, "6")
	b.shows(`document.querySelector("#pairs .tag").textContent`, "worse")

	b.press("/", kb.Backspace, "ANSWER 4990 of") // the driver types the slash whatever the page says
	b.shows(count, "1–1 of 1")
	b.press(kb.ArrowDown, kb.ArrowRight)
	b.shows(focused, "case-4990, b: 0 of 1 passed")
	b.press(kb.Enter)
	b.shows(`[...document.querySelectorAll("#sides dd")].map((side) => side.textContent)`, `"wanted","answer 4990 of a","wanted","answer 4990 of b"`)
	b.shows(`document.querySelector("#sides section:last-child pre").textContent`, "answer 4990 of b")
	b.press(kb.Escape)
	b.shows(focused, "case-4990, b: 0 of 1 passed")

	b.do(chromedp.Reload(), chromedp.Focus(chromedp.CSS(`button[value="Failed"]`)), chromedp.KeyEvent(kb.Enter), chromedp.Focus(chromedp.CSS(`#grid button[tabindex="0"]`)))
	b.press(strings.Repeat(kb.ArrowDown, 100))
	b.shows(count, "101–200 of 500")
	b.shows(focused, "case-1010, a: 1 of 1 passed")
	b.press(kb.End)
	b.shows(focused, "case-5000, a: 1 of 1 passed")
	b.press(kb.Home, kb.PageDown, kb.Enter, kb.ArrowDown)
	b.shows(`document.getElementById("detail-title").textContent`, "case-220")
	b.press(kb.Escape)

	const background = "getComputedStyle(document.body).backgroundColor"
	b.shows(background, "rgb(245, 246, 248)")
	b.do(chromedp.Click(chromedp.CSS("#theme")))
	b.shows(background, "rgb(15, 18, 22)")
	b.do(chromedp.EmulateViewport(380, 800))
	b.shows("document.documentElement.scrollWidth <= innerWidth", "true")
	if got := b.requests.Load(); got != 2 { // the page itself, twice
		t.Errorf("%d requests", got)
	}
}

func TestMarkupInRecordsIsShownAsText(t *testing.T) {
	const text = `</script><img src="x" onerror="document.title = 1"><b>@DATA@`
	b := open(t, load(t, t.TempDir(), hostile(text)).HTML())
	b.do(chromedp.Click(chromedp.CSS("#grid button")))
	b.shows(`document.querySelector("#sides pre").textContent`, text)
	b.shows(`document.querySelectorAll("img, b").length`, "0")
	b.shows("document.title", "Trials failed: "+text)
}

func TestManyVariantsStayReadable(t *testing.T) {
	var all []*records.Record
	for i := range 7 {
		all = append(all, &records.Record{
			CaseID: "a\u202eb", Variant: fmt.Sprintf("a-long-model-name-%d-with-a-long-end", i), Repeat: 1, DurationMillis: 5,
			EstimatedDollars: new(float64(1 + i*i*i)), Grades: []records.Grade{{Type: "t", Pass: true}},
		})
	}
	b := open(t, load(t, t.TempDir(), all).HTML())
	const names = `[...document.querySelectorAll("figure:last-child .name")]`
	b.shows(`new Set(`+names+`.map((name) => name.textContent)).size`, "7")
	b.shows(`new Set(`+names+`.map((name) => getComputedStyle(name).fill)).size`, "7")
	b.shows(names+`.map((name) => name.getBBox()).some((a, i, all) => all.slice(0, i).some((b) =>
		a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 12))`, "false")
	b.shows(`document.querySelector("#plots").textContent.includes("log scale")`, "true")
	b.shows(`document.querySelectorAll("#pairs > .cards > .card").length`, "3")
	b.shows(`document.querySelector("#grid tbody th").textContent`, `a\u202eb`)

	b.do(chromedp.EmulateViewport(380, 500), chromedp.Focus(chromedp.CSS("#grid td:last-child button")), chromedp.KeyEvent(kb.Enter))
	b.shows(`((box) => box.top > 0 && box.bottom < innerHeight && box.right < innerWidth)(
		document.querySelector("#sides section:last-child h3").getBoundingClientRect())`, "true")
}

// BenchmarkPage reports the browser's own times for 10,000 trials.
func BenchmarkPage(b *testing.B) {
	page := open(b, largeStudy(b))
	for b.Loop() {
		page.do(chromedp.Reload())
	}
	for unit, expression := range map[string]string{
		"ms/load": `performance.getEntriesByType("navigation")[0].domComplete`,
		"ms/search": `(() => { const began = performance.now(), search = document.getElementById("search");
			search.value = "of b"; search.oninput(); document.body.offsetHeight; return performance.now() - began; })()`,
	} {
		millis, _ := strconv.ParseFloat(page.value(expression), 64)
		b.ReportMetric(millis, unit)
	}
}
