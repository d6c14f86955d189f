package entity_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/mattn/go-sqlite3"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	cart struct {
		ID     string
		Coupon *coupon
		Lines  []line
	}
	coupon struct {
		CartID string `gorm:"primaryKey"`
		Code   string
	}
	line struct {
		ID, CartID string
		Quantity   int `gorm:"default:1"`
		Extras     []extra
	}
	extra struct {
		LineID string `gorm:"primaryKey"`
		Nr     int    `gorm:"primaryKey;autoIncrement:false"`
	}
)

const (
	fill = iota
	edit
	bump
	duplicate
)

var carts = script(
	func(c *cart) {
		c.Coupon = &coupon{Code: "ten"}
		c.Lines = []line{
			{ID: c.ID + "c", Quantity: 3},
			{ID: c.ID + "a", Quantity: 1, Extras: []extra{{Nr: 1}}},
			{ID: c.ID + "b", Quantity: 2, Extras: []extra{{Nr: 10}, {Nr: 0}, {Nr: 9}}},
		}
	},
	func(c *cart) {
		c.Coupon, c.Lines = nil, c.Lines[1:]
		c.Lines[1].Quantity = 0
	},
	func(c *cart) { c.Lines[0].Quantity += len(c.Lines[1].Extras) },
	func(c *cart) { c.Lines = append(c.Lines, c.Lines[0]) },
)

func filledCart(id string) cart {
	return cart{id, &coupon{id, "ten"}, []line{
		{id + "a", id, 1, []extra{{id + "a", 1}}},
		{id + "b", id, 2, []extra{{id + "b", 0}, {id + "b", 9}, {id + "b", 10}}},
		{id + "c", id, 3, nil},
	}}
}

func cartRows(t *testing.T, db *gorm.DB) []int64 {
	t.Helper()
	return []int64{count(t, db, "carts"), count(t, db, "coupons"), count(t, db, "lines"), count(t, db, "extras")}
}

func TestChildrenAreSavedAndRemovedWithTheirParentInKeyOrder(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, carts)
		app.Deliver(step{"x", fill}, step{"other", fill})
		testapp.Want(app, "x", filledCart("x"))
		app.MustStop()

		app = testapp.Start(t, db, gormproj.Config{}, carts)
		app.Deliver(step{"x", edit}, step{"kept", fill}, step{"kept", edit})
		check := func() {
			for _, id := range []string{"x", "kept"} {
				want := cart{ID: id, Lines: filledCart(id).Lines[1:]}
				want.Lines[1].Quantity = 0
				testapp.Want(app, id, want)
			}
			testapp.Want(app, "other", filledCart("other"))
			testapp.Equal(t, cartRows(t, db), []int64{3, 1, 7, 10})
		}
		check()
		testapp.Must(t, db.Create(new(filledCart("stray"))).Error)
		rebuild(t, app)
		check()

		app.Deliver(removed{"x"}, removed{"kept"}, removed{"other"})
		testapp.Equal(t, cartRows(t, db), []int64{0, 0, 0, 0})
	})
}

func TestTwoChildrenWithOneKeyFailTheEvent(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, carts)
		app.Append(step{"x", fill}, step{"x", duplicate})
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "Lines", "xa")
		testapp.Want(app, "x", filledCart("x"))
	})
}

// lineReads counts, at the driver, the queries that read the quantities of lines.
type lineReads struct {
	atomic.Int64
	dsn string
}

func (r *lineReads) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if strings.HasPrefix(query.SQL, "SELECT") && strings.Contains(query.SQL, `"quantity"`) {
		r.Add(1)
	}
	return ctx
}

func (*lineReads) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func (r *lineReads) Connect(context.Context) (driver.Conn, error) { return r.Driver().Open(r.dsn) }

func (r *lineReads) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		conn.RegisterAuthorizer(func(action int, table, column, _ string) int {
			if action == sqlite3.SQLITE_READ && table == "lines" && column == "quantity" {
				r.Add(1)
			}
			return sqlite3.SQLITE_OK
		})
		return nil
	}}
}

func openCounting(t *testing.T, d dbtest.Database) (*gorm.DB, *lineReads) {
	t.Helper()
	reads := &lineReads{dsn: d.DSN}
	var pool *sql.DB
	var dialector gorm.Dialector
	if d.Name == "postgres" {
		config, err := pgx.ParseConfig(d.DSN)
		testapp.Must(t, err)
		config.Tracer = reads
		pool = stdlib.OpenDB(*config)
		dialector = postgres.New(postgres.Config{Conn: pool})
	} else {
		pool = sql.OpenDB(reads)
		dialector = sqlite.New(sqlite.Config{Conn: pool})
	}
	t.Cleanup(func() { testapp.Must(t, pool.Close()) })
	db, err := gorm.Open(dialector)
	testapp.Must(t, err)
	return db, reads
}

func TestChildrenAreLoadedInBulk(t *testing.T) {
	t.Parallel()
	const parents = 200
	steps := func(n int) (events []any) {
		for i := range parents {
			events = append(events, step{fmt.Sprint(i), n})
		}
		return events
	}
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		db, reads := openCounting(t, d)
		app := testapp.Start(t, db, gormproj.Config{}, carts)
		app.Deliver(steps(fill)...)
		app.MustStop()

		app = testapp.Start(t, db, gormproj.Config{}, carts)
		reads.Store(0)
		app.Deliver(steps(bump)...)
		// Batches are sized by how long they take, so a slow machine needs more of them.
		if n := reads.Load(); n == 0 || n > parents/2 {
			t.Errorf("%d queries loaded the lines of %d carts", n, parents)
		}
		want := filledCart("199")
		want.Lines[0].Quantity = 4
		testapp.Want(app, "199", want)
	})
}

func TestAssociationsThatAReplayCouldNotRepeatAreRefused(t *testing.T) {
	type (
		author struct{ ID string }
		book   struct {
			ID, AuthorID string
			Author       author
		}
		anthology struct {
			ID      string
			Authors []author `gorm:"many2many:contributions"`
		}
		page struct {
			ID       uint
			BinderID string
		}
		binder struct {
			ID    string
			Pages []page
		}
		stub struct {
			ID       string `gorm:"default:gen_random_uuid()"`
			TicketID string
		}
		ticket struct {
			ID   string
			Stub stub
		}
	)
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Mentions(t, refusal(t, db, gormproj.Config{}, script[book]()), name, "book.Author", "belongs-to")
		testapp.Mentions(t, refusal(t, db, gormproj.Config{}, script[anthology]()), name, "anthology.Authors", "many-to-many")
		testapp.Mentions(t, refusal(t, db, gormproj.Config{}, script[binder]()), name, "page.ID", "autoIncrement:false")
		testapp.Mentions(t, refusal(t, db, gormproj.Config{}, script[ticket]()), name, "stub.ID", "generates")
	})
}
