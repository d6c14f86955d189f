package views_test

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func wantHalt(t *testing.T, app *testapp.App, name string, position int64, mentions ...string) {
	t.Helper()
	err := app.Sync(testapp.Context(t), name)
	testapp.Equal(t, errors.Is(err, gormproj.ErrHalted), true)
	testapp.Mentions(t, err, mentions...)
	status := app.StatusOf(name)
	testapp.Equal(t, status.State, gormproj.StateHalted)
	testapp.Equal(t, status.Position, position)
}

// faults are the ways in which ticket t's row can fail, each with its cure.
var faults = map[string]struct{ bad, good []any }{
	"its own row": {[]any{TicketSaved{"t", "bad", "bob"}}, []any{TicketSaved{"t", "New", "bob"}}},
	"a row that it has just come to join": {
		[]any{AgentSaved{"bob", "bad"}, TicketSaved{"t", "New", "bob"}}, []any{AgentSaved{"bob", "Bob"}},
	},
	"a member": {[]any{comment(1, "t", "bad"), TicketSaved{"t", "New", "bob"}}, []any{CommentRemoved{1}}},
}

var (
	before = []any{AgentSaved{"ann", "Ann"}, AgentSaved{"bob", "Bob"}, TicketSaved{"t", "Old", "ann"}}
	old    = TicketRow{ID: "t", Subject: "Old", AgentID: "ann", Agent: "Ann"}
	cured  = TicketRow{ID: "t", Subject: "New", AgentID: "bob", Agent: "Bob"}
	other  = TicketRow{ID: "u", Subject: "Other", AgentID: "ann", Agent: "Ann"}
)

func TestCorrectingABadRowCuresAHalt(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				app := start(t, d, ticketList(s), trail)
				app.Deliver(before...)
				app.Append(fault.bad...)
				position := int64(len(before))
				if strings.Contains(name, "join") {
					position++
				}
				wantHalt(t, app, "list", position, "a bad row", `key "t"`)
				app.Append(TicketSaved{"u", "Other", "ann"}, comment(9, "t", "this is no cure"), CommentRemoved{9})
				wantHalt(t, app, "list", position, "a bad row")
				wantAll(t, app, old)

				app.Deliver(fault.good...)
				wantAll(t, app, cured, other)
				testapp.Equal(t, app.StatusOf("list").State, gormproj.StateLive)
				testapp.Want(app, "t", Trail{"t", "Old/Ann;New/Bob;"})
				testapp.Equal(t, history(t, app, "t", func(r TicketRow) string { return r.Subject }), []string{"Old", "New"})
				wantNoDrift(t, app, "list", "trail")
				testapp.Must(t, app.Rebuild(testapp.Context(t), "list"))
				wantAll(t, app, cured, other)
			})
		})
	}
}

func TestCorrectingABadRowFreesItsKey(t *testing.T) {
	for name, fault := range faults {
		for policyName, policy := range map[string]gormproj.Policy{"Park": gormproj.Park, "Skip": gormproj.Skip} {
			t.Run(name+"/"+policyName, func(t *testing.T) {
				eachDatabase(t, func(t *testing.T, d dbtest.Database) {
					app := start(t, d, ticketList("entity", gormproj.OnError(policy)), trail)
					app.Deliver(before...)
					app.Deliver(append(slices.Clone(fault.bad), TicketSaved{"u", "Other", "ann"})...)
					wantAll(t, app, old, other)
					app.Deliver(fault.good...)
					wantAll(t, app, cured, other)
					testapp.Equal(t, app.StatusOf("list").Parked, 0)
					testapp.Want(app, "t", Trail{"t", "Old/Ann;New/Bob;"})
					testapp.Equal(t, app.StatusOf("trail").State, gormproj.StateLive)
					wantNoDrift(t, app, "list", "trail")
				})
			})
		}
	}
}

func TestAHaltMovesOnToTheLastChangeThatIsStillBad(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, ticketList("entity"))
		app.Deliver(before...)
		app.Append(TicketSaved{"t", "bad", "ann"}, TicketSaved{"u", "Other", "ann"}, TicketSaved{"t", "bad", "bob"})
		wantHalt(t, app, "list", 5, "position 6")
		wantAll(t, app, old, other)
		app.Deliver(TicketRemoved{"t"})
		wantAll(t, app, other)
	})
}

func TestARowThatTheTableRefusesIsPassedOver(t *testing.T) {
	type Checked struct {
		ID      string
		Subject string `gorm:"check:subject <> 'refused'"`
	}
	for name, policy := range map[string]gormproj.Policy{"Halt": gormproj.Halt, "Park": gormproj.Park} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				checked := gormproj.Entity[Checked]("checked", gormproj.OnError(policy), gormproj.From(func(t Ticket, c *Checked) { c.Subject = t.Subject }))
				app := testapp.Start(t, d.Open(t), gormproj.Config{BatchSize: 1}, helpdesk(checked)...)
				app.Append(TicketSaved{"t", "refused", ""}, TicketSaved{"u", "fine", ""}, TicketSaved{"t", "refused", "ann"})
				testapp.Equal(t, errors.Is(app.Sync(testapp.Context(t)), gormproj.ErrHalted), policy == gormproj.Halt)
				app.Deliver(TicketSaved{"t", "good", ""})
				wantAll(t, app, Checked{"t", "good"}, Checked{"u", "fine"})
				testapp.Equal(t, app.StatusOf("checked").Parked, 0)
			})
		})
	}
}

func TestAGroupPassesOverABadMemberOrKey(t *testing.T) {
	type Load struct {
		ID, Agent string
		N         int64
	}
	for name, fault := range map[string]struct{ bad, good any }{
		"tally": {TicketSaved{"t", "bad", "bob"}, TicketSaved{"t", "", "bob"}},
		"key":   {TicketSaved{"t", "", "bad"}, TicketSaved{"t", "", "bob"}},
		"join":  {AgentSaved{"bob", "bad"}, AgentSaved{"bob", "Bob"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
				app := start(t, d, define[Load](s, "loads", gormproj.PublishState(),
					gormproj.KeyFunc(func(t Ticket) string { return refuse(t.AgentID) }),
					gormproj.Group(func(t Ticket, sign int64, l *Load) { l.N += sign; refuse(t.Subject) }),
					gormproj.Join[Agent]("ID", func(a Agent, l *Load) { l.Agent = refuse(a.Name) })),
					gormproj.Entity[Count]("counts", gormproj.Global(), gormproj.Group(func(l Load, sign int64, c *Count) { c.N += sign * l.N })))
				app.Deliver(before...)
				app.Append(fault.bad, TicketSaved{"u", "", "bob"}, TicketSaved{"v", "", "ann"})
				testapp.Mentions(t, app.Sync(testapp.Context(t)), "halted", "a bad row")
				app.Deliver(fault.good)
				app.Deliver(TicketSaved{"t", "", "bob"})
				wantAll(t, app, Load{"ann", "Ann", 1}, Load{"bob", "Bob", 2})
				wantAll(t, app, Count{"counts", 3})
				wantNoDrift(t, app, "loads", "counts")
			})
		})
	}
}

func TestANewViewPassesOverTheBadRowsOfThePast(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var logged syncBuffer
		config := gormproj.Config{CacheBytes: 64 << 10, Logger: slog.New(slog.NewTextHandler(&logged, nil))}
		app := testapp.New(t, d.Open(t), config, helpdesk(ticketList("entity", collectThread))...)
		var bad, good []any
		for i := range 200 {
			id := strconv.Itoa(i)
			bad, good = append(bad, TicketSaved{id, "bad", ""}), append(good, TicketSaved{id, "good", ""})
		}
		app.Append(slices.Concat([]any{TicketSaved{ID: "t"}}, comments("t", 0, 100), []any{comment(100, "t", "bad")}, bad, comments("t", 101, 20), good, []any{CommentRemoved{100}})...)
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.MustSync()
		rows := all[TicketRow](t, app)
		testapp.Equal(t, len(rows), 201)
		testapp.Equal(t, strings.Count(rows[200].Thread, ";"), 120)
		testapp.Equal(t, strings.Contains(logged.String(), "passed over"), true)
		wantNoDrift(t, app, "list")
	})
}

func TestAProjectionThatNeedsHistoryPassesOverNothing(t *testing.T) {
	t.Parallel()
	app := start(t, dbtest.SQLite(t), gormproj.Entity[TicketRow]("list", onTicket, collectBest))
	app.Append(TicketSaved{ID: "t"}, comment(1, "t", "bad"), comment(1, "t", "good"))
	wantHalt(t, app, "list", 1, "a bad row")
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func TestAtGivesTheModelAsItStoodWhileAChangeWasPassedOver(t *testing.T) {
	t.Parallel()
	var clock atomic.Int64
	now := func() time.Time { return time.Unix(clock.Load(), 0) }
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{Now: now}, helpdesk(ticketList("entity"))...)
	at := func(second int64) (TicketRow, error) {
		return gormproj.NewRepository[TicketRow](app.Engine).At(testapp.Context(t), "t", time.Unix(second, 0))
	}
	for _, events := range [][]any{before, {TicketSaved{"t", "bad", "bob"}}, {TicketSaved{"t", "New", "bob"}}, {TicketSaved{"t", "bad", "bob"}}} {
		clock.Add(1)
		app.Append(events...)
	}
	got, err := at(2)
	testapp.Must(t, err)
	testapp.Equal(t, got, old)
	_, err = at(4)
	testapp.Mentions(t, err, "a bad row")
}

func TestRetryingAChangeThatWasMadeUpForLeavesUpdatedAtAlone(t *testing.T) {
	t.Parallel()
	var clock atomic.Int64
	now := func() time.Time { return time.Unix(clock.Add(1), 0) }
	sized := gormproj.Entity[Sized]("sized", gormproj.OnError(gormproj.Skip),
		gormproj.From(func(t Ticket, s *Sized) { s.Seen = int64(len(refuse(t.Subject))) }),
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, s *Sized) { s.N = int64(len(cs)) }))
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{Now: now}, helpdesk(sized)...)
	app.Deliver(TicketSaved{ID: "t", Subject: "bad"})
	app.Deliver(TicketSaved{ID: "t", Subject: "good"})
	want := all[Sized](t, app)
	_, err := app.RetryAll(testapp.Context(t), "sized", gormproj.DeadLetterQuery{}, nil)
	testapp.Must(t, err)
	wantAll(t, app, want...)
}

// The upstream commits the first bad change, which it passes over, before it parks the second.
func TestADownstreamPassesOverWhatItsUpstreamHas(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, ticketList("entity", gormproj.OnError(gormproj.Park)), trail)
		app.Deliver(TicketSaved{ID: "t", Subject: "T"}, TicketSaved{ID: "u", Subject: "U"})
		app.Deliver(comment(1, "t", "bad"), comment(1, "u", "bad"), comment(2, "t", "fine"))
		letters, err := app.DeadLetters(testapp.Context(t), "trail", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		testapp.Equal(t, len(letters), 1)
		app.Deliver(CommentRemoved{1})
		testapp.Until(t, "no key is parked", func() bool { return app.StatusOf("trail").Parked == 0 })
		wantNoDrift(t, app, "list", "trail")
	})
}

func TestAMemberWhoseReferenceFailsIsNamed(t *testing.T) {
	t.Parallel()
	app := start(t, dbtest.SQLite(t), ticketList("entity"))
	app.Append(comment(7, strings.Repeat("t", 10_000), ""))
	wantHalt(t, app, "list", 0, `the reference of "7" in "comments"`)
}

func TestARepairOrADeployUpstreamIsACureToo(t *testing.T) {
	policies := map[string]gormproj.Policy{"Halt": gormproj.Halt, "Park": gormproj.Park, "Skip": gormproj.Skip}
	for name, policy := range policies {
		for _, cure := range []string{"Park", "Skip", "deploy"} {
			t.Run(name+"/"+cure, func(t *testing.T) {
				t.Parallel()
				ctx, d := testapp.Context(t), dbtest.SQLite(t)
				var mended atomic.Bool
				deploy := func(version int, subjects map[string]string) *testapp.App {
					return testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1},
						gormproj.Entity[Ticket]("tickets", gormproj.Version(version), gormproj.PublishState(), gormproj.OnError(cmp.Or(policies[cure], gormproj.Halt)),
							gormproj.Listen(func(e TicketSaved, m *Ticket) error {
								m.Subject = cmp.Or(subjects[e.Subject], e.Subject)
								return map[bool]error{true: errors.New("not yet")}[e.Subject == "New" && !mended.Load()]
							})),
						gormproj.Entity[TicketRow]("list", fromTicket, gormproj.OnError(policy)))
				}
				app := deploy(1, nil)
				app.Append(TicketSaved{ID: "t", Subject: "Old"}, TicketSaved{ID: "t", Subject: "bad"})
				if cure != "deploy" {
					app.Append(TicketSaved{ID: "t", Subject: "New"})
				}
				testapp.Equal(t, errors.Is(app.Sync(ctx), gormproj.ErrHalted), name == "Halt")
				if mended.Store(true); cure == "deploy" {
					app.MustStop()
					app = deploy(2, map[string]string{"bad": "New"})
				} else {
					_, err := app.RetryAll(ctx, "tickets", gormproj.DeadLetterQuery{}, nil)
					testapp.Must(t, err)
				}
				app.MustSync()
				wantAll(t, app, TicketRow{ID: "t", Subject: "New"})
				wantNoDrift(t, app, "list")
			})
		}
	}
}

func TestAChangeThatIsADeadLetterStillFollowsTheOneBefore(t *testing.T) {
	t.Parallel()
	app := start(t, dbtest.SQLite(t), ticketList("entity", gormproj.OnError(gormproj.Skip)), trail)
	app.Deliver(before...)
	app.Deliver(TicketSaved{"t", "bad", "ann"}, TicketSaved{"t", "bad", "bob"})
	testapp.Equal(t, app.StatusOf("list").Skipped, 1)
	testapp.Equal(t, app.StatusOf("trail").Skipped, 1)
}
