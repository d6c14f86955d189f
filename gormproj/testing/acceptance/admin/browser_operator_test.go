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
	tab.press(".heading", "Models")
	tab.submit(".models", "part0", "a ")
	tab.sees(".history", "Total: 5 → 7")
	tab.press(".history", "bank.Paid")
	tab.sees(".standings", "has applied it")
	tab.press(".log", "Search the log")
	tab.submit(".log", "id", "none")
	tab.sees(".log .error", "not found")

	tab.press("#list", "balances")
	tab.sees(".causes", "bad memo card …")
	tab.press(".causes", "2 letters")
	tab.until(`document.querySelectorAll(".letters details").length === 2`)
	worker.fixed.Store(true)
	b.fixed.Store(true)
	tab.press("#detail", "Pause")
	tab.sees(".heading", "Paused")
	tab.until(`document.title.includes("balances is paused")`)
	tab.press(".letters", "Retry all that match")
	tab.sees("dialog", "Retry 2 dead letters of balances?")
	tab.sees("dialog", "bad memo card …")
	tab.sees("dialog", "is paused")
	tab.press("dialog", "Retry all")
	tab.sees("#notices", "2 of 2 letters applied, and 0 failed")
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
	tab.do(chromedp.EmulateViewport(390, 740))
	tab.reload()
	tab.inView("#detail h2")
	tab.until(`document.title.includes("cache") && !/Models|Event log/.test(document.querySelector("#header").innerText + document.querySelector(".heading").innerText)`)

	tab.click("[data-key=toggle]", 1)
	tab.sees("[data-key=toggle]", "Resume")
	tab.until(`((toggle, r = toggle.getBoundingClientRect()) => !toggle.dispatchEvent(new MouseEvent("click", { detail: 2, cancelable: true, clientX: r.x + r.width / 2, clientY: r.y + r.height / 2 })))(document.querySelector("[data-key=toggle]"))`)
	tab.sees("#detail", "only in the process that answered")

	tab.press("#header", "All")
	tab.press("#list", "balances")
	tab.press(".letters details", "k")
	tab.press(".letters details", "Discard")
	tab.press("dialog", "Discard")
	tab.sees("#notices [data-state=live]", "the discard for k succeeded")
	tab.sees("#notices [data-state=halted]", "the next letter")
	tab.sees("#notices [data-state=halted]", "second")
	tab.until(`(scrollTo(0, 1e6), document.querySelector("#notices").getBoundingClientRect().top >= document.querySelector("#page").getBoundingClientRect().bottom - 1)`)
	tab.press("#notices", "Dismiss")
	tab.until(`document.activeElement.id === "detail"`)
	testapp.Equal(t, b.StatusOf("cache").State, gormproj.StatePaused)

	tab.until(`(history.go(-2), true)`)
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
	tab := openTab(t, inspectable(b.App), "/admin/#projection=ingester")
	tab.sees("#detail", "Stream position")
	tab.sees("#summary", "5 running")
	tab.press("#detail", "Pause")
	tab.sees("#summary", "ingester is paused")
	tab.press("#detail", "Resume")
	tab.press("#header", "Event log")
	tab.press(".timeline", "bank.Paid")
	tab.sees(".standings [data-key=relay]", "has sent it")

	tab.press("#list", "audit")
	tab.sees("#detail h2", "audit")
	tab.press("#detail", "Rebuild")
	tab.sees("dialog", "Emptied first")
	tab.press("dialog", "Rebuild")
	tab.sees("#notices", "audit was rebuilt")

	testapp.Must(t, b.DB.Exec("ALTER TABLE balances RENAME TO elsewhere").Error)
	b.Append(paid{"a", 1, ""})
	tab.until(`/balances (is in trouble|has stalled)/.test(document.title)`)
	tab.press("#summary", "balances")
	tab.sees("#detail .error", "does not exist")
	testapp.Must(t, b.DB.Exec("ALTER TABLE elsewhere RENAME TO balances").Error)

	testapp.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}},
		gormproj.Entity[balance]("balances", gormproj.Version(2), gormproj.On(func(paid, *balance) {})))
	tab.sees("#notices", "balances was rebuilt, because")
	tab.sees(".rebuilt", "by itself, because")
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
	testapp.Equal(t, strings.Contains(evaluate[string](tab, `document.querySelector("#notices").innerText`), "balances was rebuilt"), false)
}

func TestBrowserWarnsThatARetryReachesAPausedDownstream(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"a", 1, "bad"})
	testapp.Must(t, b.Pause(testapp.Context(t), "peaks"))
	tab := openTab(t, b.handler(), "/admin/#projection=balances")

	tab.press(".letters", "Retry all")
	tab.sees("dialog", "peaks is paused")
}
