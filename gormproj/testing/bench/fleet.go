package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

func together(d *database) {
	want, _ := standard.seed(d)
	eight := []gormproj.Projection{entity[int](), entity[int8](), entity[int16](), entity[int32](), entity[int64](), entity[uint](), entity[uint8](), entity[uint16]()}
	t := medians(d.catchesUp(want, eight...), d.catchesUp(want, eight[0]))
	d.compareTimes("eight projections' time, to one's", t[0], t[1])
}

func selective(d *database) {
	w := standard
	w.rare = true
	all, rare := w.seed(d)
	few := gormproj.Entity[Summary[int]](nameOf[int](), gormproj.On(func(e Audited, s *Summary[int]) { s.add(e.Amount) }))
	t := medians(d.catchesUp(rare, few), d.catchesUp(all, entity[int]()))
	d.compareRates("listening to 1% of the log, to all of it", w.events, t[0], t[1])
}

func partitions(d *database) {
	if d.kind != "postgres" {
		return
	}
	w := workload{events: 4000, keys: 10_000}
	want, _ := w.seed(d)
	waits := gormproj.On(func(Moved, *Summary[int]) { time.Sleep(time.Millisecond) })
	in := func(n int) func() time.Duration {
		return d.catchesUp(want, summaries[int](gormproj.Entity[Summary[int]], waits, gormproj.Partitions(n)))
	}
	t := medians(in(8), in(1))
	d.compareRates("8 partitions to 1, listener waiting 1 ms", w.events, t[0], t[1])
}

// counter counts the statements that pgx sends.
type counter struct{ atomic.Int64 }

func (c *counter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.Add(1)
	return ctx
}

func (*counter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// idle counts statements at the driver.
func idle(d *database) {
	const projections, period = 50, 12 * time.Second
	var statements counter
	var dialector gorm.Dialector
	if d.kind == "postgres" {
		config := must(pgx.ParseConfig(d.dsn))
		config.Tracer = &statements
		dialector = postgres.New(postgres.Config{Conn: stdlib.OpenDB(*config)})
	} else {
		dialector = sqlite.New(sqlite.Config{Conn: sql.OpenDB(countingConnector{must(d.DB.DB()).Driver(), d.dsn, &statements})})
	}
	counted := &database{DB: must(gorm.Open(dialector)), kind: d.kind}
	defer counted.close()
	var all []gormproj.Projection
	for i := range projections {
		all = append(all, gormproj.Effects(fmt.Sprint("idle-", i), gormproj.Listen(func(Moved) {})))
	}
	engine := counted.engine(all...)
	check(engine.Start(ctx))
	check(gormproj.Append(counted.DB, Moved{}))
	check(engine.Sync(ctx))
	time.Sleep(2 * time.Second)
	before := statements.Load()
	time.Sleep(period)
	d.note("50 idle projections", "%.2f queries/s", float64(statements.Load()-before)/period.Seconds())
	check(engine.Stop(ctx))
}

type countingConnector struct {
	driver driver.Driver
	dsn    string
	count  *counter
}

func (c countingConnector) Driver() driver.Driver { return c.driver }

func (c countingConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.dsn)
	return countingConn{conn, c.count}, err
}

// countingConn hides the driver's shortcuts, so that every statement is prepared.
type countingConn struct {
	driver.Conn
	count *counter
}

func (c countingConn) Prepare(query string) (driver.Stmt, error) {
	statement, err := c.Conn.Prepare(query)
	return countingStmt{statement, c.count}, err
}

type countingStmt struct {
	driver.Stmt
	count *counter
}

func (s countingStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	s.count.Add(1)
	return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
}

func (s countingStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	s.count.Add(1)
	return s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
}

func (c countingConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	c.count.Add(1)
	return c.Conn.(driver.ConnBeginTx).BeginTx(ctx, opts)
}
