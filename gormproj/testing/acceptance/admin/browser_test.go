package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// browserTab is a tab of headless Chromium. Its methods fail the test on any error.
type browserTab struct {
	t      *testing.T
	ctx    context.Context
	server *httptest.Server
}

func openTab(t *testing.T, h http.Handler, path string) browserTab {
	t.Helper()
	if testing.Short() {
		t.Skip("a browser takes seconds to start")
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("chromium is not on PATH, and CI=true forbids skipping browser tests")
	} else if err != nil {
		t.Skip("chromium is not on PATH, so the dashboard is not tested in a browser")
	}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	// The defaults turn off background networking, and the sandbox only for root.
	browser, quit := chromedp.NewExecAllocator(testapp.Context(t), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1400, 1200),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	tab := browserTab{t, ctx, server}
	tab.do(chromedp.Navigate(server.URL + path))
	return tab
}

func (tab browserTab) do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	testapp.Must(tab.t, chromedp.Do(tab.ctx, steps...))
}

// until waits for a JavaScript expression to hold.
func (tab browserTab) until(format string, args ...any) {
	tab.t.Helper()
	condition := fmt.Sprintf(format, args...)
	if _, err := chromedp.Run(tab.ctx, chromedp.Poll[bool]("!!("+condition+")")); err != nil {
		text, _ := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		tab.t.Fatalf("waiting until %s: %v\nThe page says:\n%.3000s", condition, err, text)
	}
}

func (tab browserTab) sees(selector, text string) {
	tab.t.Helper()
	tab.until("document.querySelector(%q)?.innerText.includes(%q)", selector, text)
}

// press uses the keyboard on the first control in the scope whose text has the label.
func (tab browserTab) press(scope, label string) {
	tab.t.Helper()
	tab.until(`[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q) && (e.focus(), document.activeElement === e))`,
		scope+" :is(a, summary, button[aria-disabled=false])", label)
	tab.do(chromedp.KeyEvent(kb.Enter))
}

// submit types into the scope's first text box with the name, and presses Enter.
func (tab browserTab) submit(scope, name, text string) {
	tab.t.Helper()
	tab.until(`((e) => e && (e.select(), e.focus(), true))(document.querySelector(%q))`, scope+" input[name="+name+"]")
	tab.do(chromedp.KeyEvent(text + kb.Enter))
}

// reload returns once the new document is there. Until then an expression may meet the old one, or none.
func (tab browserTab) reload() {
	tab.t.Helper()
	tab.until("window.beforeReload = true")
	tab.do(chromedp.Reload())
	testapp.Until(tab.t, "the page has reloaded", func() bool {
		reloaded, err := chromedp.Run(tab.ctx, chromedp.Evaluate[bool](`!window.beforeReload && document.readyState === "complete"`))
		return err == nil && reloaded
	})
}

// click uses the mouse at the middle of an element, as many times as asked.
func (tab browserTab) click(selector string, times int) {
	tab.t.Helper()
	tab.until("document.querySelector(%q)", selector)
	at := evaluate[[2]float64](tab, `((r) => [r.x + r.width / 2, r.y + r.height / 2])(document.querySelector(%q).getBoundingClientRect())`, selector)
	for i := range times {
		tab.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(i+1)))
	}
}

func evaluate[T any](tab browserTab, format string, args ...any) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	testapp.Must(tab.t, err)
	return value
}

// inView waits until an element's top edge is on the screen.
func (tab browserTab) inView(selector string) {
	tab.t.Helper()
	tab.until(`((r) => r && r.height > 0 && r.top >= -1 && r.top < innerHeight - 20)(document.querySelector(%q)?.getBoundingClientRect())`, selector)
}

func TestBrowserRetriesAParkedKeyAndWatchesARebuild(t *testing.T) {
	const markup = `<script>window.ran=1</script><img src=x onerror=window.ran=1>`
	const unroundable = 1<<53 + 1
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park, gormproj.Effects("a/"+markup, gormproj.Listen(func(paid) {})))
	b.Deliver(paid{"good", 1, ""}, paid{"key" + markup, unroundable, "memo" + markup}, paid{"key" + markup, 2, ""})
	tab := openTab(t, b.handler(), "/ops/projections")

	tab.sees("#summary", "balances has 2 dead letters")
	tab.sees("#list", "a/"+markup)
	tab.until(`document.querySelector("#flow").textContent.includes("bank.Paid")`)
	tab.press(".letters", "key"+markup)
	tab.sees("[data-key=Payload]", `"Memo": "memo`+markup)
	tab.sees("[data-key=Payload]", fmt.Sprint(int64(unroundable)))
	tab.sees(".letters .error", "bad memo memo"+markup)
	tab.sees("[data-key=Stack]", "web_fixtures_test.go")

	// An update leaves the letter open, and the focus on it.
	b.Deliver(paid{"key" + markup, 4, ""})
	tab.until(`document.querySelectorAll(".letters details").length === 3`)
	tab.until(`document.activeElement.matches("details[open] > summary")`)

	tab.press(".letters details", "Retry")
	tab.sees("#notices", "bad memo memo"+markup)
	tab.until(`!window.ran && document.scripts.length === 1 && document.images.length === 0`)
	b.fixed.Store(true)
	tab.press(".letters details", "Retry")
	tab.sees(".letters", "none")
	tab.sees("#notices", "the retry of key"+markup+" succeeded")
	tab.until(`!document.querySelector("#notices [data-state=halted]")`)
	testapp.Want(b.App, "key"+markup, balance{"key" + markup, unroundable + 6})

	testapp.Must(t, b.DB.Save(&balance{"good", 99}).Error)
	tab.press("#detail", "Verify")
	tab.sees(".verification", "differs in 1 of 2 models")

	tab.sees(".verification", "As of")
	tab.press(".verification", "good")
	tab.press(".verification", "Repair this key")
	tab.sees(".verification", "Repaired at")
	testapp.Want(b.App, "good", balance{"good", 1})
	testapp.Must(t, b.DB.Save(&balance{"good", 99}).Error)
	tab.sees("#notices", "The model good of balances was repaired")

	b.holding.Store(true)
	tab.press("#detail", "Rebuild")
	tab.sees("dialog", "downstreams are rebuilt too: peaks")
	tab.press("dialog", "Rebuild")
	tab.sees(".rebuild", "of 4 events")
	close(b.release)
	tab.sees("#notices", "balances was rebuilt")
	tab.until(`!document.querySelector("progress")`)
	testapp.Want(b.App, "good", balance{"good", 1})

	tab.press("#list", "a/"+markup)
	tab.sees("#detail h2", "a/"+markup)
	tab.press("#detail", "Pause")
	tab.until(`document.activeElement.textContent === "Resume"`)
	testapp.Equal(t, b.StatusOf("a/"+markup).State, gormproj.StatePaused)
}

func TestBrowserAsksBeforeDiscardingAndFollowsTheAuthoriser(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"large", 1, strings.Repeat("x", 1<<20)}, paid{"small", 1, "x"})
	var mayAct, lockedOut atomic.Bool
	h := admin.Handler(b.Engine, func(_ *http.Request, access admin.Access) bool {
		return !lockedOut.Load() && (access == admin.Read || mayAct.Load())
	})
	tab := openTab(t, http.StripPrefix("/admin", h), "/admin/")
	tab.do(chromedp.EmulateViewport(360, 740))

	tab.press(".letters", "large")
	tab.sees("[data-key=Payload]", "Save all")
	tab.until(`document.documentElement.scrollWidth <= 360 && document.body.innerText.length < 50000`)
	tab.press(".pages", "Next")
	tab.press(".letters", "small")
	tab.sees("header", "Read only")
	tab.until(`!document.querySelector(".actions button")`)

	mayAct.Store(true)
	tab.press(".letters", "Discard")
	tab.sees("dialog", "cannot be undone")
	tab.do(chromedp.KeyEvent(kb.Enter)) // the focus starts on Cancel
	tab.until(`!document.querySelector("dialog").open && document.activeElement.textContent === "Discard…"`)
	testapp.Equal(t, b.StatusOf("balances").Parked, 2)
	tab.press(".letters", "Discard")
	// The browser tells of a close late, here when the dialog is open again.
	tab.until(`document.querySelector("dialog").open`)
	tab.until(`(document.querySelector("dialog").addEventListener("close", () => { window.told = true; }),
		document.querySelector("dialog").close(), document.activeElement.click(), true)`)
	tab.until(`window.told && document.querySelector("dialog").open`)
	tab.press("dialog", "Discard")
	tab.sees(".letters", "1 parked")
	tab.sees(".letters", "large")

	lockedOut.Store(true)
	tab.sees("#trouble", "does not let you read")
}

func TestBrowserCanPauseWhileARebuildIsHalted(t *testing.T) {
	d := dbtest.SQLite(t)
	old := startBank(t, d.Open(t), gormproj.Halt)
	old.Deliver(paid{"a", 1, ""})
	next := testapp.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}},
		gormproj.Entity[balance]("balances", gormproj.Version(2), gormproj.On(func(paid, *balance) { panic("a bug") })))
	testapp.Mentions(t, next.Sync(testapp.Context(t)), "a bug")
	tab := openTab(t, old.handler(), "/admin/")

	tab.sees("#detail", "Resume the rebuild")
	tab.press("#detail", "Pause")
	tab.sees(".heading", "Paused")
}
