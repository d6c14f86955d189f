package delivery_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type unnoted noted

var importing = gormproj.Config{Events: []gormproj.EventType{gormproj.Event[noted]("noted"), gormproj.Event[unnoted]("unnoted")}}

func past(id string, n int) gormproj.Record {
	return gormproj.Record{ID: id, Time: time.Unix(1, 0), Event: note(n), Metadata: gormproj.Metadata{"clerk": "kim"}}
}

func TestImportRefusesAKnownIDOnAnotherEvent(t *testing.T) {
	others := map[string]func(*gormproj.Record){
		"which is a noted": func(r *gormproj.Record) { r.Event = unnoted(note(1)) },
		"payload differs":  func(r *gormproj.Record) { r.Event = note(-1) },
		"whose time is":    func(r *gormproj.Record) { r.Time = r.Time.Add(time.Microsecond) },
		`metadata "clerk"`: func(r *gormproj.Record) { r.Metadata = gormproj.Metadata{"clerk": "lee"} },
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.New(t, d.Open(t), importing, journal())
		// wantOnlyRepeats imports after the records, with one that is new and must not be stored either.
		wantOnlyRepeats := func(db *gorm.DB, records ...gormproj.Record) {
			t.Helper()
			for says, change := range others {
				other := past("1", 1)
				change(&other)
				testapp.Mentions(t, gormproj.Import(db, append(records, past("new", -2), other)...), `record "1"`, says)
			}
			anotherRun := gormproj.WithMetadata(t.Context(), gormproj.Metadata{"run": time.Now()})
			testapp.Must(t, gormproj.Import(db.WithContext(anotherRun), append(records, past("1", 1))...))
		}
		tx := begin(t, a.DB)
		wantOnlyRepeats(tx, past("1", 1)) // in the same call
		wantOnlyRepeats(tx)               // in the same transaction
		testapp.Must(t, tx.Commit().Error)
		wantOnlyRepeats(a.DB) // in the outbox
		testapp.Must(t, a.Start(testapp.Context(t)))
		wantOnlyRepeats(a.DB) // in the log
		wantTrail(a, "1")
	})
}

func TestImportKnowsTheIDOfAnAppendedEvent(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), importing, journal())
		a.Append(note(1))
		for entry, err := range a.Events(testapp.Context(t), gormproj.EventQuery{}) {
			testapp.Must(t, errors.Join(err, gormproj.Import(a.DB, entry.Record)))
			entry.Event = note(2)
			testapp.Mentions(t, gormproj.Import(a.DB, entry.Record), "payload differs")
		}
		wantTrail(a, "1")
	})
}

func TestARepeatIsKnownAfterARedactionAndAChangeOfItsType(t *testing.T) {
	type renoted struct {
		Key   string `proj:"aggregateId"`
		N     int
		Since time.Time
		Tags  []string
	}
	each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.New(t, d.Open(t), importing)
		kept := past("kept", 2)
		kept.Event = noted{"other", 2}
		testapp.Must(t, gormproj.Import(a.DB, past("1", 1), kept))
		for _, n := range []int{7, 8} {
			_, err := a.Redact(testapp.Context(t), "k", func(r *gormproj.Record) error {
				r.Event, r.Metadata = note(n), nil
				return nil
			})
			testapp.Must(t, err)
		}
		testapp.Must(t, gormproj.Import(a.DB, past("1", 1), past("1", 8)))
		testapp.Mentions(t, gormproj.Import(a.DB, past("1", 2)), "before it was redacted")

		a = testapp.New(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[renoted]("renoted", gormproj.FormerName("noted"))}})
		redacted := past("1", 1)
		redacted.Event, kept.Event = renoted{Key: "k", N: 1}, renoted{Key: "other", N: 2}
		testapp.Must(t, gormproj.Import(a.DB, redacted, kept))
		var got []any
		for entry, err := range a.Events(testapp.Context(t), gormproj.EventQuery{}) {
			testapp.Must(t, err)
			got = append(got, entry.Event)
		}
		testapp.Equal(t, got, []any{renoted{Key: "k", N: 8}, kept.Event})
	})
}

func TestAnIDBelongsToItsTenant(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		a := testapp.Start(t, d.Open(t), importing, journal())
		importAs := func(tenant string, n int) error {
			return gormproj.Import(a.DB.WithContext(gormproj.WithTenant(ctx, tenant)), past("1", n))
		}
		testapp.Must(t, errors.Join(gormproj.Import(a.DB, past("1", 1)), importAs("acme", 1), importAs("globex", 3), importAs("acme", 1)))
		testapp.Mentions(t, importAs("acme", 3), "payload differs")
		wantTrail(a, "1 1 3")

		_, err := a.EraseTenant(ctx, "acme")
		testapp.Must(t, errors.Join(err, importAs("acme", 4), importAs("globex", 3)))
		wantTrail(a, "1 3 4")
	})
}

func TestOfTwoTransactionsThatImportOneIDTheSecondSeesTheFirst(t *testing.T) {
	t.Parallel()
	a := testapp.Start(t, dbtest.Postgres(t).Open(t), importing, journal())
	first, onSnapshot := begin(t, a.DB), a.DB.Begin(&sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	defer onSnapshot.Rollback()
	testapp.Must(t, errors.Join(onSnapshot.Exec("SELECT 1").Error, gormproj.Import(first, past("1", 1))))
	var holder int
	testapp.Must(t, first.Raw("SELECT pg_backend_pid()").Scan(&holder).Error)

	repeat, clash := make(chan error, 1), make(chan error, 1)
	go func() { repeat <- gormproj.Import(a.DB, past("1", 1)) }()
	go func() { clash <- gormproj.Import(a.DB, past("1", 2)) }()
	testapp.Until(t, "both wait", func() bool {
		return count(t, a.DB.Table("pg_stat_activity").Where("? = ANY(pg_blocking_pids(pid))", holder)) == 2
	})
	testapp.Must(t, gormproj.Import(a.DB, past("2", 2))) // other ids don't wait
	testapp.Must(t, first.Commit().Error)
	testapp.Must(t, testapp.Receive(t, repeat))
	testapp.Mentions(t, testapp.Receive(t, clash), "payload differs")
	wantTrail(a, "2 1")
	testapp.Mentions(t, gormproj.Import(onSnapshot, past("1", 1)), "40001")
}

func TestAListenerGetsEachEventsOwnIDTimeAndMetadata(t *testing.T) {
	type received struct{ ID, Seen string }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		a := testapp.Start(t, d.Open(t), importing, gormproj.Entity[received]("received",
			gormproj.Listen(func(e noted, delivery gormproj.Delivery, metadata gormproj.Metadata, m *received) {
				m.Seen += fmt.Sprintf("%d %q %d %q\n", e.N, delivery.EventID, delivery.Time.Unix(), metadata["clerk"])
			})))
		var want string
		for i, text := range []string{"12", "a\x01 b\n", "é'|", "12 "} {
			record := past(text, i)
			record.Time = time.Unix(int64(i-1)*100+1, 0)
			record.Metadata["clerk"] = strings.Repeat(text, 1+i%2*1000)
			testapp.Must(t, gormproj.Import(a.DB, record))
			want += fmt.Sprintf("%d %q %d %q\n", i, text, record.Time.Unix(), record.Metadata["clerk"])
		}
		a.MustSync()
		testapp.Want(a, "k", received{"k", want})
	})
}
