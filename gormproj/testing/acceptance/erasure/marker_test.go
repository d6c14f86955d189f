package erasure_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	Customer struct {
		Tenant      string `gorm:"primaryKey" proj:"tenant"`
		ID          string `gorm:"primaryKey"`
		Name, Email string
		By          string
		Visits      int
	}
	// Card has moved from an entity's table to JSON.
	Card struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Name   string
	}
	FormerCard Card
	Order      struct {
		Tenant                          string `gorm:"primaryKey" proj:"tenant"`
		ID                              string `gorm:"primaryKey"`
		CustomerID, CustomerName, Label string
	}
	// Mailbox is a downstream under a key from the data, and Claim a lockable model under one.
	Mailbox struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		Email  string `gorm:"primaryKey"`
		Visits int
	}
	Claim Mailbox
	// Names is shared, and Greeting in memory.
	Names struct {
		ID     string
		Counts map[string]int64 `gorm:"serializer:json"`
	}
	Greeting Card
	// Mail is written by an Effects projection.
	Mail struct{ Address string }
)

type by struct {
	gormproj.Meta
	By *string `meta:"by"`
}

// shop has a projection of every kind.
type shop struct {
	// onHalt, while it is set, is called at the last order, where the cards then halt.
	onHalt atomic.Pointer[context.CancelFunc]
	// source is set unless it is in a bridge's reader.
	source, moved bool
}

func (s *shop) projections() []gormproj.Projection {
	all := []gormproj.Projection{
		gormproj.Entity[Customer]("customers", gormproj.PublishState(), gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(e Registered, c *Customer, m by) { c.Name, c.Email, c.By = e.Name, e.Email, *cmp.Or(m.By, new("")) }),
			gormproj.Listen(func(e Visited, c *Customer) error {
				if e.Rude {
					return fmt.Errorf("%s was rude", c.Name)
				}
				c.Visits++
				return nil
			})),
		gormproj.Entity[Order]("orders",
			gormproj.On(func(e Ordered, o *Order) { o.CustomerID, o.Label = e.Customer, e.Label }),
			gormproj.Join[Customer]("CustomerID", func(c Customer, o *Order) { o.CustomerName = c.Name })),
		gormproj.Entity[Mailbox]("mailboxes", gormproj.OnError(gormproj.Park), gormproj.Key[Customer]("Email"),
			gormproj.Listen(func(c Customer, m *Mailbox) error {
				if c.Visits > 0 {
					return fmt.Errorf("no room for %q", c.Email)
				}
				return nil
			})),
		gormproj.Entity[Names]("names", gormproj.Shared(), gormproj.Global(), gormproj.Group(func(c Customer, sign int64, n *Names) {
			if n.Counts == nil {
				n.Counts = map[string]int64{}
			}
			if n.Counts[c.Name] += sign; n.Counts[c.Name] == 0 {
				delete(n.Counts, c.Name)
			}
		})),
		gormproj.InMemory[Greeting]("greetings", gormproj.On(func(c Customer, g *Greeting) { g.Name = c.Name })),
		gormproj.Effects("mails",
			gormproj.Listen(func(e Registered, tx *gorm.DB) error { return tx.Create(&Mail{e.Email}).Error }),
			gormproj.OnReset(func(_ context.Context, tx *gorm.DB) error { return tx.Exec("DELETE FROM mails").Error })),
		gormproj.Effects("alerts", gormproj.OnError(gormproj.Skip), gormproj.Key[Registered]("Email"),
			gormproj.Listen(func(e Registered) error { return errors.New("cannot reach " + e.Email) })),
		gormproj.Entity[FormerCard]("cards", gormproj.On(func(e Registered, c *FormerCard) { c.Name = e.Name })),
	}
	if s.moved {
		all[len(all)-1] = gormproj.JSON[Card]("cards", gormproj.Version(2), gormproj.Listen(func(e Registered, c *Card) { c.Name = e.Name }),
			gormproj.Listen(func(e Ordered, _ *Card) error {
				if onHalt := s.onHalt.Load(); e.ID == "last" && onHalt != nil && !testapp.Sampling() {
					(*onHalt)()
					return errors.New("held")
				}
				return nil
			}))
	}
	if s.source {
		all = append(all,
			gormproj.Entity[Claim]("claims", gormproj.Lockable(), gormproj.Key[Registered]("Email"), gormproj.On(func(Registered, *Claim) {})),
			gormproj.Effects("welcome", gormproj.Listen(func(e Registered, tx *gorm.DB) error { return gormproj.Append(tx, Welcomed{e.ID}) }, gormproj.IgnoreOnRebuild())))
	}
	return all
}

// fill gives a tenant a customer with the name, and work in every state.
func (p process) fill(tenant, id, name string) {
	p.appendAs(tenant, name, Registered{id, name, name + "@example.com"})
	p.appendAs(tenant, "clerk", Ordered{id + "-order", id, ""}, Visited{id, false}, Visited{id, false}, Visited{id, true}, Visited{id, false})
}

// shown has all that the process's API gives: of everyone, or of one customer.
func (p process) shown(customer string) (parts []string) {
	add := func(models any) {
		for list, i := reflect.ValueOf(models), 0; i < list.Len(); i++ {
			if text := fmt.Sprintf("%+v", list.Index(i)); strings.Contains(text, customer) {
				parts = append(parts, text)
			}
		}
	}
	for _, models := range []any{all[Customer](p), all[Order](p), all[Mailbox](p), all[Greeting](p)} {
		add(models)
	}
	for _, name := range []string{"customers", "orders", "mailboxes", "greetings", "alerts"} {
		for _, l := range p.letters(name) {
			add([]string{fmt.Sprint(name, l.ID, l.Seq, l.Key, l.Attempts, l.FailedAt, l.Error, string(l.Payload), string(l.Metadata))})
		}
	}
	if customer == "" {
		statuses, err := p.Status(p.ctx)
		testapp.Must(p.t, err)
		add(statuses)
		add(all[Names](p))
	}
	return parts
}

// removals each remove the marker. Its tenant is called as they need.
var removals = map[string]struct {
	tenant string
	remove func(context.Context, *gormproj.Engine) error
}{
	"Redact": {"acme", func(ctx context.Context, e *gormproj.Engine) error {
		_, err := e.Redact(gormproj.WithTenant(ctx, "acme"), "c1", blank)
		return err
	}},
	"RedactEvents": {"acme", func(ctx context.Context, e *gormproj.Engine) error {
		_, err := e.RedactEvents(gormproj.AllTenants(ctx), gormproj.EventQuery{Names: []string{"Registered", "Ordered"}}, blank)
		return err
	}},
	"EraseTenant": {marker, func(ctx context.Context, e *gormproj.Engine) error {
		stale, err := e.EraseTenant(ctx, marker)
		if len(stale) > 0 {
			return fmt.Errorf("stale: %q", stale)
		}
		return err
	}},
}

// world is a source with two processes, and a reader.
type world struct {
	shop                  *shop
	stream                stream
	first, second, reader process
}

func (s *shop) start(t *testing.T, d dbtest.Database, bridge gormproj.Projection) process {
	testapp.Must(t, d.Open(t).AutoMigrate(&Mail{}))
	return start(t, d, append(s.projections(), bridge)...)
}

// newWorld has the marker everywhere, with letters parked and discarded, a projection paused and one moved.
func newWorld(t *testing.T, d dbtest.Database, tenant string) world {
	w := world{shop: &shop{source: true, moved: true}, stream: newStream(t)}
	w.reader = (&shop{}).start(t, another(t, d), w.stream.ingester("in"))
	former := (&shop{source: true}).start(t, d, w.stream.relay())
	former.fill(tenant, "c1", marker)
	former.fill("acme", "bystander", "bystander")
	former.fill("globex", "c1-bystander", "bystander")
	former.appendAs("globex", "clerk", Ordered{"last", "", ""})
	former.MustSync()
	former.MustStop()
	w.first, w.second = w.shop.start(t, d, w.stream.relay()), w.shop.start(t, d, w.stream.relay())
	w.sync()
	testapp.Mentions(t, w.first.Discard(w.first.ctx, "mailboxes", w.first.letters("mailboxes")[0].ID), "discarded", marker)
	w.sync()
	testapp.Must(t, w.first.Pause(w.first.ctx, "orders"))
	reached := w.first.traces()
	for _, table := range []string{"cards_json", "claims", "customers", "former_cards", "gormproj_copies", "gormproj_dead_letters", "gormproj_events", "mails", "names", "orders"} {
		if !slices.Contains(reached, table) {
			t.Fatalf("the marker is in %q, and not in %s", reached, table)
		}
	}
	return w
}

func (w world) sync() {
	for _, p := range []process{w.first, w.second, w.reader} {
		p.MustSync()
	}
}

func (w world) bystanders() []string {
	return slices.Concat(w.first.shown("bystander"), w.second.shown("bystander"), w.reader.shown("bystander"))
}

// wantClean waits for what follows by itself.
func (w world) wantClean(t *testing.T, d dbtest.Database, bystanders []string) {
	t.Helper()
	testapp.Must(t, w.first.Resume(w.first.ctx, "orders"))
	w.sync()
	later := (&shop{}).start(t, another(t, d), w.stream.ingester("in"))
	later.MustSync()
	for _, p := range []process{w.first, w.second, w.reader, later} {
		p.wantTraces()
		if shown := fmt.Sprint(p.shown("")); strings.Contains(shown, marker) {
			t.Errorf("the marker is still shown: %s", shown)
		}
	}
	testapp.Equal(t, w.bystanders(), bystanders)
	testapp.Equal(t, all[Customer](later), all[Customer](w.first))
	for _, name := range []string{"customers", "orders", "mailboxes", "names", "cards", "claims"} {
		verified, err := w.first.Verify(w.first.ctx, name)
		testapp.Must(t, err)
		testapp.Equal(t, verified.Differences, nil)
	}
}

func TestOneCallLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, removal := range removals {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				w := newWorld(t, d, removal.tenant)
				bystanders := w.bystanders()
				ctx, cancel := context.WithCancel(w.second.ctx) // a caller that stayed would abandon the halted rebuild
				defer cancel()
				w.shop.onHalt.Store(&cancel)
				testapp.Mentions(t, w.second.Rebuild(ctx, "cards"), "canceled")
				testapp.Until(t, "the rebuild has passed the marker", func() bool { return w.first.StatusOf("cards").Rebuild.Error != "" })

				testapp.Must(t, removal.remove(testapp.Context(t), w.first.Engine))
				w.first.wantTraces()
				w.shop.onHalt.Store(nil)
				testapp.Must(t, w.first.Resume(w.first.ctx, "cards"))
				w.wantClean(t, d, bystanders)
			})
		})
	}
}

// childVariable has the removal, the number of steps, and the database.
const childVariable = "ERASURE_TEST_CHILD"

func removeUntilKilled() {
	args := strings.SplitN(os.Getenv(childVariable), " ", 4)
	db, err := gorm.Open(map[string]func(string) gorm.Dialector{"sqlite": sqlite.Open, "postgres": postgres.Open}[args[2]](args[3]))
	if err != nil {
		log.Fatal(err)
	}
	engine, err := gormproj.New(db, config)
	if err == nil {
		err = engine.Register((&shop{source: true, moved: true}).projections()...)
	}
	if err != nil {
		log.Fatal(err)
	}
	steps, _ := strconv.ParseInt(args[1], 10, 64)
	ctx := testapp.AfterUses(context.Background(), steps, testapp.KillSelf)
	log.Fatal("it was not killed: ", removals[args[0]].remove(ctx, engine))
}

func TestARemovalWhoseCallerIsKilledIsFinished(t *testing.T) {
	t.Parallel()
	for name, removal := range removals {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				w := newWorld(t, d, removal.tenant)
				bystanders := w.bystanders()
				for steps := 64; slices.Contains(w.first.traces(), "gormproj_events"); steps *= 2 {
					child := exec.CommandContext(w.first.ctx, os.Args[0])
					child.Env, child.Stderr = append(os.Environ(), fmt.Sprint(childVariable, "=", name, " ", steps, " ", d.Name, " ", d.DSN)), t.Output()
					testapp.Mentions(t, child.Run(), "killed")
				}
				w.first.owesNothing()
				w.first.wantTraces()
				w.wantClean(t, d, bystanders)
			})
		})
	}
}
