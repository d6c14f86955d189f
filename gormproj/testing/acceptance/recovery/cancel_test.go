package recovery_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// lateCancel is the cancellation of a statement whose answer has already come.
type lateCancel struct {
	cancel context.CancelFunc
	// noticed is closed when it has interrupted a read.
	noticed chan struct{}
}

// slowConn holds up a write, as a busy machine may, until a lateCancel is over. pgx reads in the background meanwhile.
type slowConn struct {
	net.Conn
	next    *atomic.Pointer[lateCancel]
	current atomic.Pointer[lateCancel]
}

func (c *slowConn) Write(p []byte) (int, error) {
	late := c.next.Swap(nil)
	c.current.Store(late)
	n, err := c.Conn.Write(p)
	if late != nil {
		<-late.noticed
	}
	return n, err
}

func (c *slowConn) Read(p []byte) (int, error) {
	const readyForQuery = "Z\x00\x00\x00\x05I"
	n, err := c.Conn.Read(p)
	switch late := c.current.Load(); {
	case late == nil:
	case bytes.HasSuffix(p[:n], []byte(readyForQuery)):
		late.cancel()
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.current.Store(nil)
		close(late.noticed)
	}
	return n, err
}

func TestALateCancellationDoesNotFailTheAppsNextStatement(t *testing.T) {
	t.Parallel()
	config, err := pgx.ParseConfig(dbtest.Postgres(t).DSN)
	testapp.Must(t, err)
	config.DefaultQueryExecMode, config.TLSConfig = pgx.QueryExecModeExec, nil // one legible exchange for each statement
	var next atomic.Pointer[lateCancel]
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return &slowConn{Conn: conn, next: &next}, err
	}
	pool := stdlib.OpenDB(*config)
	t.Cleanup(func() { _ = pool.Close() })
	pool.SetMaxOpenConns(1)
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard})
	testapp.Must(t, err)
	app := testapp.New(t, db, defaults, balances())

	ctx, cancel := context.WithCancel(testapp.Context(t))
	defer cancel()
	late := &lateCancel{cancel, make(chan struct{})}
	next.Store(late)
	_, _ = app.Status(ctx) // which may fail or not
	testapp.Receive(t, late.noticed)
	testapp.Must(t, db.Exec("SELECT ?::text", "next").Error) // without a parameter, pgx would overlook the error
}
