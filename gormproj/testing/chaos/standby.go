//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// replicate makes a standby, lets it catch up by streaming replication, and stops it,
// so that it misses every later commit. It returns the standby's data directory.
func (c *cluster) replicate(ctx context.Context) (data string, err error) {
	c.standbys++
	data = fmt.Sprint("standby", c.standbys)
	err = c.runTool(ctx, "pg_basebackup", "--dbname", c.dsnWithoutPassword(c.port), "--pgdata", data,
		"--write-recovery-conf", "--create-slot", "--slot", data, "--checkpoint=fast", "--no-sync", "--no-manifest")
	if err != nil {
		return "", err
	}
	port, err := freePort()
	if err != nil {
		return "", err
	}
	standby, err := c.servePostgres(ctx, data, port)
	if standby != nil {
		defer standby.end(syscall.SIGQUIT)
	}
	if err != nil {
		return "", err
	}
	var written string
	if err := c.queryRow(ctx, c.port, &written, "SELECT pg_current_wal_flush_lsn()::text"); err != nil {
		return "", err
	}
	return data, c.await(ctx, port, "SELECT pg_last_wal_replay_lsn() >= $1::text::pg_lsn", written)
}

// replacePrimary starts a standby at the address of the primary, which has stopped. It is read-only until promote.
func (c *cluster) replacePrimary(ctx context.Context, standby string) error {
	if err := os.RemoveAll(filepath.Join(c.dir, c.data)); err != nil {
		return err
	}
	c.data = standby
	if err := c.boot(ctx); err != nil {
		return err
	}
	// It takes logins before it has replayed all the WAL that it had received.
	return c.await(ctx, c.port, `SELECT EXISTS (SELECT FROM pg_stat_activity
		WHERE backend_type = 'startup' AND wait_event IN ('RecoveryWalStream', 'RecoveryRetrieveRetryInterval'))`)
}

func (c *cluster) promote(ctx context.Context) error {
	return c.await(ctx, c.port, "SELECT CASE WHEN pg_is_in_recovery() THEN pg_promote() ELSE true END")
}

// await returns when a query gives true.
func (c *cluster) await(ctx context.Context, port int, query string, args ...any) error {
	return retryUntilOK(ctx, func() error {
		var holds bool
		if err := c.queryRow(ctx, port, &holds, query, args...); err != nil {
			return err
		}
		if !holds {
			return fmt.Errorf("still false: %s", query)
		}
		return nil
	})
}

func (c *cluster) queryRow(ctx context.Context, port int, result any, query string, args ...any) error {
	conn, err := pgx.Connect(ctx, c.dsn(port))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return conn.QueryRow(ctx, query, args...).Scan(result)
}
