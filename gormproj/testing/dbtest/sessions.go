package dbtest

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// spareSessions passes PostgreSQL sessions on from one test to the next, as a test would otherwise spend most of
// its time starting them and filling their caches. It is nil outside Main, and in a test's child processes.
var spareSessions *pgxpool.Pool

func newSpareSessions(server Database) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(server.DSN)
	if err != nil {
		return nil, err
	}
	config.MaxConns = 1000 // the server's limit comes first, as it does without this pool
	config.AfterRelease = func(conn *pgx.Conn) bool {
		ctx := context.Background()
		_, err := conn.Exec(ctx, "DISCARD ALL")
		return err == nil && conn.DeallocateAll(ctx) == nil // which also empties pgx's cache of statements
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

func closeSpareSessions() error {
	closed := make(chan struct{})
	go func() {
		spareSessions.Close() // which waits for those in use
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(30 * time.Second):
		return errors.New("a test has kept a connection to PostgreSQL open")
	}
}

// poolOfSpareSessions returns nil if d needs new sessions, as when a test has changed its DSN.
func (d Database) poolOfSpareSessions() *sql.DB {
	if spareSessions == nil || d.DSN != configuredServer().With("search_path", d.schema).DSN {
		return nil
	}
	return sql.OpenDB(inSchema{stdlib.GetPoolConnector(spareSessions), d.schema})
}

// inSchema sets the search_path of each connection that it hands out.
type inSchema struct {
	driver.Connector
	schema string
}

func (c inSchema) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	execer, _ := conn.(driver.ExecerContext)
	if _, err := execer.ExecContext(ctx, "SET search_path = "+c.schema, nil); err != nil {
		return nil, errors.Join(fmt.Errorf("set the search_path: %w", err), conn.Close())
	}
	return conn, nil
}
