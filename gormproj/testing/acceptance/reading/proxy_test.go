package reading_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// proxy stands between a pool and the real driver. It counts queries, and can cut the connections.
type proxy struct {
	driver driver.Driver
	dsn    string

	down                  atomic.Bool
	refused, polls, loads atomic.Int64
}

// behindProxy returns an idle process with one connection.
func behindProxy(t *testing.T, d dbtest.Database) (process, *proxy) {
	t.Helper()
	direct, err := d.Open(t).DB()
	testapp.Must(t, err)
	line := &proxy{driver: direct.Driver(), dsn: d.DSN}
	pool := sql.OpenDB(line)
	pool.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = pool.Close() })
	dialector := postgres.New(postgres.Config{Conn: pool})
	if d.Name == "sqlite" {
		line.dsn, dialector = d.DriverDSN(), dbtest.SQLiteDialector(pool)
	}
	db, err := gorm.Open(dialector)
	testapp.Must(t, err)
	return idleOn(t, db, gormproj.Config{Events: events}, entity.pages()), line
}

func (p *proxy) Driver() driver.Driver { return p.driver }

func (p *proxy) Connect(context.Context) (driver.Conn, error) {
	if p.down.Load() {
		p.refused.Add(1)
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	conn, err := p.driver.Open(p.dsn)
	return proxyConn{conn, p}, err
}

// proxyConn hides the driver's shortcuts, so that every statement is prepared.
type proxyConn struct {
	driver.Conn
	proxy *proxy
}

func (c proxyConn) Prepare(query string) (driver.Stmt, error) {
	if c.proxy.down.Load() {
		return nil, driver.ErrBadConn
	}
	statement, err := c.Conn.Prepare(query)
	return proxyStmt{statement, c.proxy, query}, err
}

func (p *proxy) admit(query string) error {
	switch {
	case p.down.Load():
		return driver.ErrBadConn
	case strings.Contains(query, "gormproj_checkpoints"):
		p.polls.Add(1)
	default:
		p.loads.Add(1)
	}
	return nil
}

func (c proxyConn) CheckNamedValue(value *driver.NamedValue) error {
	if checker, ok := c.Conn.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(value)
	}
	return driver.ErrSkip
}

type proxyStmt struct {
	driver.Stmt
	proxy *proxy
	query string
}

func (s proxyStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if err := s.proxy.admit(s.query); err != nil {
		return nil, err
	}
	return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
}

func (s proxyStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	if err := s.proxy.admit(s.query); err != nil {
		return nil, err
	}
	return s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
}
