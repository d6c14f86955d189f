package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestBrowserTracesATotalToAnEventAndComesBack(t *testing.T) {
	const markup = `<img src=x onerror=window.ran=1>&key=b#`
	app, h := startRegions(t, dbtest.Postgres(t).Open(t),
		gormproj.Entity[spending]("spending", gormproj.Key[spent]("{Account: Account, Day: Day}"), gormproj.On(func(e spent, s *spending) { s.Amount = e.Amount })))
	app.Deliver(described{2, markup}, spent{1000, day(24), 7, ""})
	tab := openTab(t, h, "/admin/#projection=regions")

	tab.press(".heading", "Models")
	tab.press("tbody", markup)
	tab.sees(".model h3", markup)
	tab.sees(".members", "1 to 1 of 1")
	tab.until(`!window.ran && document.images.length === 0 && (history.back(), true)`)
	tab.press("tbody", "north")
	tab.sees(".members", "1 to 10 of 24")
	tab.press(".members .pages", "Next")
	tab.sees(".members", "11 to 20 of 24")
	tab.press(".members tbody", "a12")
	tab.sees(".links", "districts 1")
	tab.sees(".model", "agreed with a replay")

	// The page follows an edit, and its repair.
	testapp.Must(t, app.DB.Exec("UPDATE accounts SET balance = 99 WHERE id = 'a12'").Error)
	tab.sees(".drift", "Balance is 99, but its events give 12")
	tab.press(".drift", "Repair this key")
	tab.sees(".model", "agreed with a replay")

	tab.press(".history", "paid")
	tab.sees(".standings [data-key=regions]", "north")
	tab.until(`(history.go(-2), true)`)
	tab.sees(".members", "11 to 20 of 24")
	tab.reload()
	tab.sees(".members", "11 to 20 of 24")

	tab.press("#list", "spending")
	tab.sees(".heading", "spending")
	tab.press(".heading", "Models")
	tab.until(`((part) => part && (part.value = "1,000"))(document.querySelector("[name=part0]"))`)
	tab.submit(".models", "part1", "1993-02-24")
	tab.sees(".model h3", "1000, 1993-02-24")
	tab.sees(".history", "amount: 7")
}

func TestBrowserFiltersSortsAndSearchesAfresh(t *testing.T) {
	_, h := startRegions(t, dbtest.SQLite(t).Open(t))
	tab := openTab(t, h, "/admin/#projection=accounts&view=models")
	firstRow := func(key string) { tab.until(`document.querySelector("tbody th")?.innerText === %q`, key) }

	tab.press("thead", "Balance")
	tab.press("thead", "Balance ↑")
	firstRow("a25")
	tab.press(".pages", "Next")
	firstRow("a5")
	tab.press(".pages", "Previous")
	firstRow("a25")
	filter := func(test, value string) {
		tab.until(`((form) => form && (form.field.value = "Balance", form.comparison.value = %q))(document.querySelector("[data-key=Filter]"))`, test)
		tab.submit(".models", "value", value)
	}
	filter("<", "many")
	tab.sees(".error", "type a whole number")
	tab.press(".filters", "×")
	firstRow("a25")
	filter("<", "3")
	firstRow("a2")

	tab.press("#header", "Event log")
	tab.sees(".timeline li", "position 52")
	tab.press(".pages", "Older")
	tab.sees(".timeline li", "position 32")
	tab.submit(".log", "aggregate", "a25")
	tab.sees(".timeline li", "position 52")
	tab.press(".searched", "accounts")
	tab.sees(".model h3", "a25")

	// On a phone nothing of a history is cut off.
	tab.do(chromedp.EmulateViewport(360, 740))
	tab.sees(".history", "Balance: 0 → 25")
	tab.until(`[document.documentElement, ...document.querySelectorAll(".history li")].every((e) => e.scrollWidth <= e.clientWidth) && /\d{4}-\d\d-\d\d/.test(document.querySelector(".history").innerText)`)
}

func TestBrowserLeadsToTheCauseAndHoldsStill(t *testing.T) {
	var others []gormproj.Projection
	for i := range 11 {
		others = append(others, gormproj.Effects(fmt.Sprint("b-", i), gormproj.Listen(func(paid) {})))
	}
	app, h := startRegions(t, dbtest.SQLite(t).Open(t), others...)
	testapp.Must(t, app.Pause(testapp.Context(t), "districts"))
	app.Append(paid{"a1", 1, ""})
	var down atomic.Bool
	var actions atomic.Int64
	tab := openTab(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			actions.Add(1)
		}
		if !down.Load() {
			h.ServeHTTP(w, r)
		}
	}), "/admin/")
	tab.do(chromedp.EmulateViewport(1200, 500))
	tab.sees("#summary", "districts is paused, and holds back accounts, podiums, regions")
	tab.until(`location.hash === "#projection=districts" && document.title.startsWith("districts is paused")`)

	const graph = `JSON.stringify([...document.querySelectorAll("#flow .node")].map((node) => node.getBoundingClientRect()))`
	tab.until(`(scrollTo(0, 30), scrollY === 30)`)
	before := evaluate[string](tab, graph)
	tab.click("#flow a[data-key=accounts]", 2)
	tab.sees(".status", "It waits for its upstream districts")
	testapp.Equal(t, evaluate[string](tab, graph), before)
	tab.until(`(document.activeElement.blur(), addEventListener("scrollend", () => { window.rested = scrollY; }), true)`)
	tab.do(chromedp.KeyEvent(kb.PageDown))
	tab.until(`window.rested > 60`)

	// On a phone a row gives way to its projection's buttons, which the second tap must not press.
	tab.do(chromedp.EmulateViewport(390, 740))
	tab.press("#header", "All")
	tab.inView(".faults a")
	for row := range 5 {
		tab.click(fmt.Sprintf("#list a:nth-child(%d) .badge", row+2), 2)
		tab.until(`location.hash.includes("projection=b-") && document.querySelector("#flow text").getBoundingClientRect().height >= 12 && (history.back(), true)`)
		tab.inView("#list")
	}
	testapp.Equal(t, actions.Load(), 0)

	// An outage leaves a gap in the plots. A line takes two samples, so one must be there before it.
	const lines = `document.querySelectorAll("[data-key=Lag] polyline").length`
	tab.press("#list", "accounts")
	tab.until("%s > 0", lines)
	down.Store(true)
	tab.sees("#trouble", "This is how things stood")
	down.Store(false)
	tab.until("%s === 2", lines)
}

func TestBrowserKeepsTheFilterOfLettersInTheURL(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Skip)
	b.Deliver(paid{"a", 1, "bad"}, paid{"b", 1, "bad"})
	tab := openTab(t, admin.EnableInspect(admin.Handler(b.Engine, readOnly)), "/admin/")
	tab.submit(".letters", "key", "b")
	const filtered = `document.querySelectorAll(".letters details").length === 1 && document.querySelector(".letters input").value === "b"`
	tab.until(filtered + ` && document.activeElement.matches(".letters input")`)
	tab.reload()
	tab.until(filtered)

	tab.until(`(location.hash = "#projection=balances&key=a", true)`)
	tab.sees("#detail", "needs admin.EnableInspect")
}

func TestBrowserShowsAnOutdatedProjectionATrackedTableAndAMirror(t *testing.T) {
	type customer struct{ ID, Name string }
	d := dbtest.SQLite(t)
	testapp.Must(t, d.Open(t).AutoMigrate(&customer{}))
	start := func(listener gormproj.Option, unreachable error) *testapp.App {
		return testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Track[customer]("customers"),
			gormproj.Mirror("search", func(context.Context, []customer, []customer) error { return unreachable }),
			gormproj.Entity[balance]("balances", gormproj.ManualRebuild(), listener))
	}
	old := start(gormproj.On(func(e paid, b *balance) { b.Total += e.Amount }), nil)
	old.Deliver(paid{"a", 1, ""})
	old.MustStop()
	app := start(gormproj.On(func(e paid, b *balance) { b.Total -= e.Amount }), errors.New("the index is down"))
	tab := openTab(t, inspectable(app), "/admin/#projection=balances")

	tab.sees(".status .error", "ManualRebuild")
	tab.sees(".ways", "Rebuild…")
	tab.press(".ways", "Keep the rows")
	tab.press("dialog", "Keep the rows")
	tab.sees(".heading", "Live")
	tab.press(".heading", "Models")
	tab.press("tbody", "a")
	tab.sees(".drift", "Other code has made")

	testapp.Must(t, app.DB.Create(&customer{"c", "Ada"}).Error)
	tab.sees("#list [data-key=search]", "1 unsent")
	tab.press("#list", "search")
	tab.sees(".status .error", "the index is down")
	tab.press(".status .facts", "customers")
	tab.sees(".charts", "Backlog")
	tab.press(".heading", "Rows")
	tab.sees("tbody", "Ada")

	testapp.Must(t, app.DB.Save(&customer{ID: "c"}).Error)
	_, err := app.Redact(testapp.Context(t), "c", func(r *gormproj.Record) error { r.Event = customer{ID: "c"}; return nil })
	testapp.Mentions(t, err, "search")
	tab.press("#list", "search")
	tab.sees(".debts", "An erasure is owed")
}
