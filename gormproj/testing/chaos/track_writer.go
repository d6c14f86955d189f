//go:build linux

package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
)

// The app's own transactions can neither deadlock nor clash, so tracking is to blame for any error but a lost connection.
// On PostgreSQL each has one block of keys to itself, in every table, or else changes just one row. A change of the schema excludes them all.
const (
	blockKeys = 100
	// Half of the transactions go to the first few blocks.
	hotBlocks = 3

	shareSchemaSQL = "SELECT pg_advisory_xact_lock_shared(1, 0)"
	ownSchemaSQL   = "SELECT pg_advisory_xact_lock(1, 0)"
	ownBlockSQL    = "SELECT pg_advisory_xact_lock(2, ?)"
)

// writeOutcome is how one of the app's transactions has ended.
type writeOutcome struct {
	CutOff  bool   `json:",omitempty"`
	Failure string `json:",omitempty"`
}

// writeCounts adds up the outcomes.
type writeCounts struct {
	mu            sync.Mutex
	ended, cutOff int
	failures      []string
}

func (c *writeCounts) add(o writeOutcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case o.CutOff:
		c.cutOff++
	case o.Failure != "":
		c.failures = append(c.failures, o.Failure)
	default:
		c.ended++
	}
}

// read fails if a write has.
func (c *writeCounts) read() (ended, cutOff int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.failures) > 0 {
		err = fmt.Errorf("%d of the app's writes failed, the first with: %s", len(c.failures), c.failures[0])
	}
	return c.ended, c.cutOff, err
}

// isCutOff reports whether the error is that of a lost connection, which the harness's faults cause.
func isCutOff(err error) bool {
	var refusal *pgconn.PgError
	if errors.As(err, &refusal) {
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P")
	}
	return errors.As(err, new(net.Error)) || errors.As(err, new(*pgconn.ConnectError)) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || pgconn.SafeToRetry(err)
}

// writeTrackedTables runs transactions at the role's rate, until ctx ends. Each runs to its end, as a cancelled statement can crash PgBouncer.
func writeTrackedTables(ctx context.Context, db *gorm.DB, r role) {
	random := rand.New(rand.NewPCG(r.Seed, 0))
	for pause(ctx, time.Duration(random.Float64()*2/r.Rate*float64(time.Second))) == nil {
		block := random.IntN(hotBlocks)
		if random.IntN(2) == 0 {
			block = random.IntN(1 + r.TrackedRows/blockKeys)
		}
		var outcome writeOutcome
		switch err := db.Transaction(func(tx *gorm.DB) error { return blockWriter{tx, random, r.Mode, int64(block)}.run() }); {
		case err == nil || errors.Is(err, errChangedMind):
		case isCutOff(err):
			outcome.CutOff = true
		default:
			outcome.Failure = err.Error()
		}
		sendReport(report{Write: &outcome})
	}
}

// blockWriter is one transaction.
type blockWriter struct {
	tx     *gorm.DB
	random *rand.Rand
	mode   mode
	block  int64
}

func (w blockWriter) run() error {
	if err := w.lock(shareSchemaSQL); err != nil {
		return err
	}
	if err := w.write(); err != nil {
		return err
	}
	if w.random.IntN(20) == 0 { // so that it commits after later ones
		time.Sleep(30 * time.Millisecond)
	}
	if w.random.IntN(10) == 0 {
		return errChangedMind
	}
	return nil
}

func (w blockWriter) write() error {
	if w.random.IntN(4) == 0 {
		return (*pick(w.random, singleRowWrites))(w)
	}
	if err := w.lock(ownBlockSQL, w.block); err != nil {
		return err
	}
	for range 1 + w.random.IntN(6) {
		if err := w.sometimesUndo(*pick(w.random, blockWrites)); err != nil {
			return err
		}
	}
	return nil
}

func (w blockWriter) lock(statement string, args ...any) error {
	if w.mode == onAFile {
		return nil
	}
	return w.exec(statement, args...)
}

func (w blockWriter) sometimesUndo(write func(blockWriter) error) error {
	if w.random.IntN(10) > 0 {
		return write(w)
	}
	if err := w.exec("SAVEPOINT undone"); err != nil {
		return err
	}
	if err := write(w); err != nil {
		return err
	}
	return w.exec("ROLLBACK TO SAVEPOINT undone")
}

func (w blockWriter) exec(statement string, args ...any) error {
	return w.tx.Exec(statement, args...).Error
}
