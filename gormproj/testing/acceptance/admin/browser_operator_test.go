package admin_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestBrowserExplainsARowAndRepairsByCauseAcrossTwoProcesses(t *testing.T) {
	d := dbtest.Postgres(t)
	worker, b := startBank(t, d.Open(t), gormproj.Skip), startBank(t, d.Open(t), gormproj.Skip)
	b.Deliver(paid{"a", 5, ""}, paid{"a", 2, ""}, paid{"b", 1, "card 17"}, paid{"c", 1, "card 18"}, paid{"d", 1, "other"})
	tab := openTab(t, admin.EnableInspect(b.handler()), "/admin/#projection=peaks")

	tab.press(".letters details", "b")
	tab.sees(".letters details", "This is a copy")
	tab.press(".letters details", "balances")
	tab.sees("#detail h2", "balances")
	tab.submit(".model", "key", "a")
	tab.sees(".model", "Total: 5 → 7")
	tab.press(".model details", "bank.Paid")
	tab.press(".model details[open] .facts", "-")
	tab.sees(".standings", "has applied it")
	tab.submit("#log", "id", "none")
	tab.sees("#log .error", "not found")

	tab.sees(".causes", "bad memo card …")
	tab.press(".causes", "2 letters")
	tab.until(`document.querySelectorAll(".letters details").length === 2`)
	worker.fixed.Store(true)
	b.fixed.Store(true)
	tab.press("#detail", "Pause")
	tab.sees("#detail .title", "Paused")
	tab.until(`document.title.includes("1 paused")`)
	tab.press(".letters", "Retry all that match")
	tab.sees("dialog", "is paused")
	tab.press("dialog", "Retry all")
	tab.sees("#notices", "2 succeeded, and 0 failed")
	testapp.Equal(t, worker.StatusOf("balances").Skipped, 1)
}

func TestBrowserKeepsItsPlaceAndItsWarningsInViewOnAPhone(t *testing.T) {
	var others []gormproj.Projection
	for i := range 12 {
		others = append(others, gormproj.Effects(fmt.Sprint("other-", i), gormproj.Listen(func(paid) {})))
	}
	type cached balance
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park, append(others, gormproj.InMemory[cached]("cache", gormproj.On(func(paid, *cached) {})))...)
	b.Deliver(paid{"k", 1, "first"}, paid{"k", 1, "second"})
	tab := openTab(t, b.handler(), "/admin/#projection=cache")
	tab.do(chromedp.EmulateViewport(390, 740), chromedp.Reload())
	tab.inView("#detail h2")
	tab.until(`document.title.includes("cache") && !document.querySelector(".model, #log form")`)

	tab.until(`((toggle) => (toggle.click(), window.clicked = true))(document.querySelector("[data-key=toggle]"))`)
	tab.until(`((toggle) => toggle.textContent === "Resume" && (toggle.dispatchEvent(new MouseEvent("click", { detail: 2 })), true))(document.querySelector("[data-key=toggle]"))`)
	tab.sees("#detail", "only in the process that answered")

	tab.press("#list", "balances")
	tab.press(".letters details", "k")
	tab.press(".letters details", "Discard")
	tab.press("dialog", "Discard")
	tab.sees("#notices [data-state=live]", "was ")
	tab.sees("#notices [data-state=halted]", "the next letter")
	tab.sees("#notices [data-state=halted]", "second")
	tab.until(`document.querySelector("#notices").getBoundingClientRect().top >= document.querySelector("#page").getBoundingClientRect().bottom`)
	tab.press("#notices", "Dismiss")
	tab.until(`document.activeElement.id === "detail"`)
	testapp.Equal(t, b.StatusOf("cache").State, gormproj.StatePaused)

	tab.until(`(history.back(), true)`)
	tab.sees("#detail h2", "cache")
	tab.inView("#detail h2")
	tab.server.Close()
	tab.inView("#trouble p")
	tab.until(`document.title.startsWith("Not updating")`)
}

func TestBrowserShowsBridgesAStallANewVersionAndARebuildInPlace(t *testing.T) {
	broker, err := natstest.StartSingle()
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, broker.Close()) })
	js, err := natstest.Connect(broker.URL())
	testapp.Must(t, err)
	t.Cleanup(js.Conn().Close)
	for _, name := range []string{"out", "in"} {
		_, err = natstest.CreateStream(js, jetstream.StreamConfig{Name: name})
		testapp.Must(t, err)
	}
	d := dbtest.Postgres(t)
	b := startBank(t, d.Open(t), gormproj.Halt, natsbridge.Relay("relay", js, "out"), natsbridge.Ingester("ingester", js, "in"),
		gormproj.Effects("audit", gormproj.Listen(func(*gorm.DB, paid) {}), gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })))
	b.Deliver(paid{"a", 1, ""})
	tab := openTab(t, b.handler(), "/admin/#projection=ingester")
	tab.sees("#detail", "Stream position")
	tab.sees("header", "5 running")

	tab.press("#list", "audit")
	tab.sees("#detail h2", "audit")
	tab.press("#detail", "Rebuild")
	tab.sees("dialog", "Emptied first")
	tab.press("dialog", "Rebuild")
	tab.sees("#notices", "audit was rebuilt")

	testapp.Must(t, b.DB.Exec("ALTER TABLE balances RENAME TO elsewhere").Error)
	b.Append(paid{"a", 1, ""})
	tab.sees("#list [data-key=balances]", "balances")
	tab.until(`/in trouble|stalled/.test(document.title) && /in trouble|stalled/.test(document.querySelector("header").innerText)`)
	tab.press("#list", "balances")
	tab.sees("#detail .error", "does not exist")
	testapp.Must(t, b.DB.Exec("ALTER TABLE elsewhere RENAME TO balances").Error)

	testapp.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}},
		gormproj.Entity[balance]("balances", gormproj.Version(2), gormproj.On(func(paid, *balance) {})))
	tab.sees("#notices", "balances was rebuilt")
	tab.sees("#list [data-key=balances]", "v2")
}

func TestBrowserDoesNotCallTheRepairOfAKeyARebuild(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"first", 1, ""}, paid{"second", 1, ""})
	testapp.Must(t, b.DB.Exec("UPDATE balances SET total = 9").Error)
	tab := openTab(t, b.handler(), "/admin/#projection=balances")

	tab.press("#detail", "Verify")
	tab.press(".verification", "first")
	tab.press(".verification", "Repair this key")
	tab.sees(".verification", "Repaired at")
	notices, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string](`document.querySelector("#notices").innerText`))
	testapp.Must(t, err)
	testapp.Equal(t, strings.Count(notices, "was rebuilt"), strings.Count(notices, "first was rebuilt"))
}

func TestBrowserWarnsThatARetryReachesAPausedDownstream(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"a", 1, "bad"})
	testapp.Must(t, b.Pause(testapp.Context(t), "peaks"))
	tab := openTab(t, b.handler(), "/admin/#projection=balances")

	tab.press(".letters", "Retry all")
	tab.sees("dialog", "Retry all dead letters")
	warning, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string](`document.querySelector("dialog").innerText`))
	testapp.Must(t, err)
	testapp.Equal(t, strings.Contains(warning, "peaks is paused"), true)
}
