package database

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Format is the version of the library's tables on which this release runs.
const Format = 3

// FormatSQL is an expression for the database's format.
const FormatSQL = "(SELECT coalesce(max(format), 0) FROM gormproj_migrations)"

// ErrNewerFormat means that a later release has upgraded the library's tables.
var ErrNewerFormat = errors.New("upgrade gormproj")

func checkFormat(format int) error {
	if format <= Format {
		return nil
	}
	return fmt.Errorf("the library's tables are at format %d, and this release runs only on format %d: %w", format, Format, ErrNewerFormat)
}

// StoredFormat returns the database's format, and ErrNewerFormat if that is beyond this release's.
func StoredFormat(ctx context.Context, q dialect.Querier) (format int, err error) {
	if err := dialect.One(ctx, q, "SELECT "+FormatSQL, nil, &format); err != nil {
		return 0, err
	}
	return format, checkFormat(format)
}

// formatTrust is how long a reading of the format is relied on. It only delays the
// reason: an upgrade renames what older processes write to, so their writes fail at once.
const formatTrust = time.Second

// formatWatch is what a process knows of the database's format.
type formatWatch struct {
	read  atomic.Pointer[time.Time] // nil until the tables exist
	newer atomic.Pointer[error]
}

// WatchFormat makes the engine's statements, and CheckFormat, fail once the database has a newer format.
func (db *DB) WatchFormat() { db.format.read.Store(new(time.Now())) }

// SawFormat takes the value of FormatSQL, and returns what Superseded then does.
func (db *DB) SawFormat(format int) error {
	if err := checkFormat(format); err != nil {
		db.format.newer.Store(&err)
	}
	db.WatchFormat()
	return db.Superseded()
}

// Superseded returns ErrNewerFormat if the process has ever seen a newer format.
func (db *DB) Superseded() error {
	if err := db.format.newer.Load(); err != nil {
		return *err
	}
	return nil
}

// CheckFormat is Superseded, after reading the format through q unless that was done lately.
func (db *DB) CheckFormat(ctx context.Context, q dialect.Querier) error {
	if read := db.format.read.Load(); read == nil || time.Since(*read) < formatTrust {
		return db.Superseded()
	}
	var format int
	if err := dialect.One(ctx, q, "SELECT "+FormatSQL, nil, &format); err != nil {
		return err
	}
	return db.SawFormat(format)
}
