package track_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestEveryWayOfWritingReachesTheViews(t *testing.T) {
	each(t, func(d desk) {
		d.seed(700)
		app := d.start(gormproj.Config{}, helpdesk()...)
		d.check(app)
		for _, write := range []func() *gorm.DB{
			func() *gorm.DB { return d.db.Create(&Ticket{ID: 1000, Subject: `a "quoted", \ (one)`, AgentID: 2}) },
			func() *gorm.DB { return d.db.Model(&Ticket{ID: 1}).Update("subject", "partial") },
			func() *gorm.DB { return d.db.Delete(&Ticket{}, 3) },
			func() *gorm.DB { return d.db.Unscoped().Delete(&Ticket{}, 4) },
			func() *gorm.DB { return d.db.Exec("UPDATE tickets SET deleted_at = NULL") },
			func() *gorm.DB { return d.db.Exec("UPDATE tickets SET agent_id = 3 WHERE id % 7 = 0") },
			func() *gorm.DB { return d.db.Exec("UPDATE tickets SET id = id + 5000 WHERE id < 20") },
			func() *gorm.DB { return d.db.Exec("UPDATE agents SET id = 0 WHERE id = 1") },
			func() *gorm.DB {
				return d.db.Exec("INSERT INTO agents VALUES (2, 'Bea'), (1, 'Al') ON CONFLICT (id) DO UPDATE SET name = excluded.name")
			},
			func() *gorm.DB {
				return d.db.Exec(map[bool]string{true: "DELETE FROM tickets", false: "TRUNCATE tickets"}[d.isSQLite()])
			},
		} {
			testapp.Must(d, write().Error)
			d.check(app)
		}
	})
}

func TestChangesArriveOnceAndInOrder(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		var y diary
		app := d.start(gormproj.Config{}, append(tables(), y.of(gormproj.IgnoreOnRebuild()))...)
		app.MustSync()
		testapp.Equal(d, y.take(), nil) // rows that are taken in are history
		d.exec("UPDATE tickets SET subject = 'b' WHERE id = 1", "UPDATE tickets SET notes = 'untracked'", "UPDATE tickets SET subject = subject",
			"UPDATE tickets SET id = 9 WHERE id = 1", "DELETE FROM tickets WHERE id = 9")
		_ = d.db.Transaction(func(tx *gorm.DB) error { return errors.Join(tx.Delete(&Ticket{}, 2).Error, errors.ErrUnsupported) })
		app.MustSync()
		testapp.Equal(d, y.take(), []string{"1 b", "1 b deleted", "9 b", "9 b deleted"})
		testapp.Equal(d, d.logged("tickets"), 6)
	})
}

func TestAChangeComesBeforeTheEventsAppendedAfterIt(t *testing.T) {
	type Closed struct{ N int }
	each(t, func(d desk) {
		d.seed(1)
		var y diary
		app := d.start(gormproj.Config{}, append(tables(), gormproj.Effects("diary",
			gormproj.Listen(func(t slimTicket) { y.note(t.Subject) }, gormproj.IgnoreOnRebuild()), gormproj.Listen(func(Closed) { y.note("event") })))...)
		app.MustSync()
		testapp.Must(d, d.db.Transaction(func(tx *gorm.DB) error {
			return errors.Join(tx.Exec("UPDATE tickets SET subject = 'row'").Error, gormproj.Append(tx, Closed{}), tx.Exec("UPDATE agents SET name = ''").Error)
		}))
		app.MustSync()
		testapp.Equal(d, y.take(), []string{"row", "event"})
	})
}

func TestTheAppsOwnTriggersAndCascadesAreSeen(t *testing.T) {
	each(t, func(d desk) {
		const shout, orphans = "UPDATE tickets SET subject = upper(subject), notes = 'x' WHERE id = NEW.id AND subject <> upper(subject)", "DELETE FROM tickets WHERE agent_id = OLD.id"
		d.seed(20)
		app := d.start(gormproj.Config{}, helpdesk()...)
		if d.isSQLite() {
			d.exec("CREATE TRIGGER a AFTER UPDATE ON tickets BEGIN "+shout+"; END", "CREATE TRIGGER b AFTER DELETE ON agents BEGIN "+orphans+"; END")
		} else {
			d.exec("CREATE FUNCTION a() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+shout+"; RETURN NULL; END $$",
				"CREATE TRIGGER a AFTER UPDATE ON tickets FOR EACH ROW EXECUTE FUNCTION a()",
				"ALTER TABLE tickets ADD FOREIGN KEY (agent_id) REFERENCES agents ON DELETE CASCADE NOT VALID")
		}
		d.check(app)
		d.exec("UPDATE tickets SET subject = 'quiet' WHERE agent_id > 0", "DELETE FROM agents WHERE id = 2")
		d.check(app)
		testapp.Want(app, 1, TicketRow{1, "QUIET", 1, "Ann"})
		testapp.WantAbsent[TicketRow](app, 2)
	})
}

func TestRowsThatReplaceRemovesAreDeleted(t *testing.T) {
	for name, index := range map[string]string{
		"a column":      "CREATE UNIQUE INDEX u ON tickets (subject)",
		"a collation":   "CREATE UNIQUE INDEX u ON tickets (subject COLLATE NOCASE DESC)",
		"an expression": "CREATE UNIQUE INDEX \"u (\" ON tickets (lower(\"subject\") || ',)' DESC, -- why\n agent_id * 0) WHERE (agent_id >= 0)",
	} {
		t.Run(name, func(t *testing.T) {
			d := onSQLite(t)
			d.seed(5)
			app := d.start(gormproj.Config{}, helpdesk()...)
			d.exec(index)
			d.check(app)
			d.exec("INSERT OR REPLACE INTO tickets (id, subject, agent_id) VALUES (9, 'ticket 1', 1)", "INSERT OR IGNORE INTO tickets (id, subject, agent_id) VALUES (10, 'ticket 4', 1)",
				"UPDATE OR REPLACE tickets SET subject = 'ticket 2' WHERE id = 3", "REPLACE INTO tickets (id, subject, agent_id, deleted_at) VALUES (5, '', 1, '2020-01-01')")
			d.check(app)
			testapp.Equal(d, d.count("SELECT count(*) FROM ticket_rows"), 3)
		})
	}
}

func TestACommitThroughGORMWakesTheEngine(t *testing.T) {
	each(t, func(d desk) {
		d.seed(1)
		app := d.start(gormproj.Config{PollInterval: time.Hour}, append(tables(), ticketList(gormproj.Entity[TicketRow], gormproj.Synchronous()))...)
		app.MustSync()
		for subject, write := range map[string]func(string) *gorm.DB{
			"in a transaction": func(s string) *gorm.DB { return d.db.Model(&Ticket{ID: 1}).Update("subject", s) },
			"in none": func(s string) *gorm.DB {
				return d.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Model(&Ticket{ID: 1}).Update("subject", s)
			},
			"in SQL": func(s string) *gorm.DB { return d.db.Exec("UPDATE tickets SET subject = ?", s) },
			"prepared": func(s string) *gorm.DB {
				return d.db.Session(&gorm.Session{PrepareStmt: true}).Exec("UPDATE tickets SET subject = ?", s)
			},
		} {
			testapp.Must(d, write(subject).Error)
			testapp.Want(app, 1, TicketRow{1, subject, 1, "Ann"})
		}
	})
}

func TestAnotherRoleWithOtherSettingsMayWrite(t *testing.T) {
	d := onPostgres(t)
	d.seed(2)
	app := d.start(gormproj.Config{}, helpdesk()...)
	var schema string
	testapp.Must(t, d.db.Raw("SELECT current_schema()").Scan(&schema).Error)
	d.exec(`DO $$ BEGIN CREATE ROLE gormproj_writer; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$`,
		"GRANT USAGE ON SCHEMA "+schema+" TO gormproj_writer", "GRANT ALL ON tickets TO gormproj_writer")
	d.check(app)
	testapp.Must(t, d.db.Transaction(func(tx *gorm.DB) error {
		return tx.Exec(`SET LOCAL ROLE gormproj_writer; SET LOCAL search_path = ''; SET LOCAL standard_conforming_strings = off;
			CREATE TEMP TABLE gormproj_outbox (x int) ON COMMIT DROP; UPDATE ` + schema + ".tickets SET subject = 'theirs'").Error
	}))
	testapp.Equal(t, d.count("SELECT count(*) FROM gormproj_reconciles"), 0)
	d.check(app)
}

func TestSerializableWritersOfDifferentRowsDoNotConflict(t *testing.T) {
	d := onPostgres(t)
	app := d.start(gormproj.Config{}, helpdesk()...)
	app.MustSync()
	d.exec("ANALYZE agents")
	one, other := d.db.Begin(&sql.TxOptions{Isolation: sql.LevelSerializable}), d.db.Begin(&sql.TxOptions{Isolation: sql.LevelSerializable})
	for i, tx := range []*gorm.DB{one, other, one, other} {
		testapp.Must(t, tx.Create(&Agent{ID: int64(i + 1)}).Error)
	}
	testapp.Must(t, errors.Join(one.Commit().Error, other.Commit().Error))
	testapp.Equal(t, d.logged("agents"), 4)
}

func TestARowThatCannotBeReadHaltsUntilItIsCorrected(t *testing.T) {
	type Reading struct {
		ID    int64
		Level int8
	}
	type Gauge Reading
	each(t, func(d desk) {
		d.exec("CREATE TABLE readings (id bigint PRIMARY KEY, level bigint)", "INSERT INTO readings VALUES (1, 1), (2, 2)")
		app := d.start(gormproj.Config{Attempts: 1}, gormproj.Track[Reading]("readings"), gormproj.Entity[Gauge]("gauges", gormproj.From(func(r Reading, g *Gauge) { *g = Gauge(r) })))
		app.MustSync()
		d.exec("UPDATE readings SET level = 300 WHERE id = 2", "UPDATE readings SET level = 301 WHERE id = 2", "UPDATE readings SET level = 5 WHERE id = 1")
		err := app.Sync(testapp.Context(d))
		testapp.Equal(d, errors.Is(err, gormproj.ErrHalted), true)
		testapp.Mentions(d, err, "table readings", "id 2", "column level")
		d.exec("UPDATE readings SET level = 3 WHERE id = 2")
		equalsSQL[Gauge](d, app, "SELECT * FROM readings ORDER BY id")
		testapp.Must(d, app.Rebuild(testapp.Context(d), "gauges"))
		testapp.Must(d, app.RebuildKey(testapp.Context(d), "gauges", 2))
		equalsSQL[Gauge](d, app, "SELECT * FROM readings ORDER BY id")
	})
}

func TestKeysOfEveryKind(t *testing.T) {
	type Cell struct {
		Sheet string    `gorm:"primaryKey"`
		At    time.Time `gorm:"primaryKey"`
		Text  string
	}
	type Label struct {
		Sheet string `gorm:"primaryKey"`
		N     int64  `gorm:"primaryKey;autoIncrement:false"`
		Text  string
	}
	type (
		CellCopy  Cell
		LabelCopy Label
	)
	each(t, func(d desk) {
		testapp.Must(d, d.db.AutoMigrate(&Cell{}, &Label{}))
		const odd = "a \"b\"\n\\u000a é"
		noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
		for i := range 300 {
			testapp.Must(d, errors.Join(d.db.Create(&Cell{odd, noon.Add(time.Duration(i) * time.Hour), "old"}).Error, d.db.Create(&Label{odd, int64(i + 1), "old"}).Error))
		}
		app := d.start(gormproj.Config{}, gormproj.Track[Cell]("cells", gormproj.KeepHistory()), gormproj.Track[Label]("labels", gormproj.KeepHistory()),
			gormproj.Entity[CellCopy]("cell copies", gormproj.From(func(c Cell, m *CellCopy) { m.Text = c.Text })),
			gormproj.Entity[LabelCopy]("label copies", gormproj.From(func(l Label, m *LabelCopy) { m.Text = l.Text })))
		app.MustSync()
		d.exec("UPDATE cells SET text = 'new'", "UPDATE labels SET text = 'new'")
		app.MustSync()
		cell, label := Cell{odd, noon, "new"}, Label{odd, 7, "new"}
		cellKey, labelKey := struct {
			Sheet string
			At    time.Time
		}{odd, noon}, struct {
			Sheet string
			N     int64
		}{odd, 7}
		testapp.Must(d, errors.Join(app.RebuildKey(testapp.Context(d), "cell copies", cellKey), app.RebuildKey(testapp.Context(d), "label copies", labelKey)))
		testapp.Want(app, cellKey, CellCopy(cell))
		testapp.Want(app, labelKey, LabelCopy(label))
		testapp.Equal(d, d.logged("cells")+d.logged("labels"), 1200)
	})
}

func TestAnAppThatTracksNothingGetsNoTrigger(t *testing.T) {
	each(t, func(d desk) {
		d.start(gormproj.Config{}).MustSync()
		testapp.Equal(d, d.triggers(), 0)
	})
}

// On SQLite the frequent ones are kept prepared.
func TestRepeatedWritesOutlastMigrations(t *testing.T) {
	d := onSQLite(t)
	d.seed(1)
	app := d.start(gormproj.Config{}, helpdesk()...)
	for i := range 60 {
		if i%20 == 19 {
			d.disableTriggers("tickets")
			d.exec(fmt.Sprintf("ALTER TABLE tickets ADD COLUMN extra%d integer DEFAULT 7", i))
		}
		subject := fmt.Sprint("subject ", i)
		testapp.Must(d, d.db.Transaction(func(tx *gorm.DB) error {
			created, returned := Ticket{Subject: subject, AgentID: 2}, Ticket{ID: 1}
			err := errors.Join(tx.Create(&created).Error,
				tx.Model(&returned).Clauses(clause.Returning{}).Update("subject", subject).Error,
				tx.Exec("UPDATE `tickets` SET agent_id = ? returning id", i%3).Error,
				tx.Exec("UPDATE `tickets` SET notes = ? WHERE id = 1", subject, "a spare argument").Error,
				tx.Unscoped().Delete(&Ticket{}, i-5+1_000).Error)
			testapp.Equal(d, created.ID, int64(i+2))
			testapp.Equal(d, returned.Subject, subject)
			return err
		}))
	}
	d.check(app)
}

func TestAFailingSynchronousMirrorHoldsUpNoWrite(t *testing.T) {
	each(t, func(d desk) {
		app := d.start(gormproj.Config{SynchronousTimeout: time.Hour}, gormproj.Track[Agent]("agents"),
			gormproj.Mirror("search", func(context.Context, []Agent, []Agent) error { return errors.New("down") }, gormproj.Synchronous()))
		app.MustSync()
		d.exec("INSERT INTO agents VALUES (1, 'Ann')")
		testapp.Until(d, "the mirror fails", func() bool { return app.StatusOf("search").Error != "" })
		ctx := testapp.Context(d)
		testapp.Must(d, d.db.WithContext(ctx).Create(&Ticket{ID: 1}).Error)
		testapp.Must(d, ctx.Err())
	})
}

func TestAUUIDThatGORMWouldNotFindIsARowThatCannotBeRead(t *testing.T) {
	type Device struct {
		ID uuid.UUID
	}
	type Listed Device
	each(t, func(d desk) {
		const id = "8A74AEA9-12CC-4898-8A25-F30161E6466C"
		d.exec("CREATE TABLE devices (id text PRIMARY KEY)", "INSERT INTO devices VALUES ('"+id+"')")
		app := d.start(gormproj.Config{}, gormproj.Track[Device]("devices"), gormproj.Entity[Listed]("listed", gormproj.From(func(Device, *Listed) {})))
		testapp.Mentions(d, app.Sync(testapp.Context(d)), id, "lower case")
		d.exec("UPDATE devices SET id = lower(id)")
		equalsSQL[Listed](d, app, "SELECT id FROM devices")
		var problems int
		for _, err := range app.Events(testapp.Context(d), gormproj.EventQuery{}) {
			if err != nil {
				problems++
			}
		}
		testapp.Equal(d, problems, 2)
	})
}
