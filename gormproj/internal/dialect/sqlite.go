package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"reflect"
	"strings"
	"time"

	"gorm.io/gorm"
)

type sqlite struct{}

var sqliteSyntax = Syntax{
	Now:       "CAST((julianday('now') - 2440587.5) * 86400000000 AS integer)",
	Param:     func(int) string { return "?" }, // it looks up numbered ones by a linear search
	BeginRead: "BEGIN DEFERRED",
	Types: strings.NewReplacer(
		"{serial}", "integer PRIMARY KEY", "{position}", "integer PRIMARY KEY",
		"{text}", "text", "{bytes}", "blob", "{json}", "text", "{time}", "datetime",
		"{float}", "real", "{clustered}", " WITHOUT ROWID"),
	OneWriter: true,
}

func (sqlite) Syntax() *Syntax               { return &sqliteSyntax }
func (sqlite) Tuning() []string              { return nil }
func (sqlite) Watchdog(time.Duration) string { return "''" }

func (sqlite) Listen(context.Context, *sql.DB, func(int64)) error { return nil }

// sequenceBytes keeps the write lock short when events are large.
const sequenceBytes = 16 << 20

func (sqlite) Sequence(ctx context.Context, q Querier, atomically func(func(Querier) error) error) (s Sequenced, err error) {
	const state = "SELECT position, EXISTS (SELECT 1 FROM gormproj_outbox) FROM gormproj_head"
	if err := One(ctx, q, state, nil, &s.Head, &s.More); err != nil || !s.More {
		return s, err
	}
	err = atomically(func(tx Querier) error {
		var last, size, total int64
		s.More = false
		var seq int64
		err := Each(ctx, tx, fmt.Sprint("SELECT seq, octet_length(payload) FROM gormproj_outbox ORDER BY seq LIMIT ", sequenceRows),
			nil, []any{&seq, &size}, func() error {
				if total < sequenceBytes {
					last, total = seq, total+size
					s.Moved++
				}
				return nil
			})
		if err != nil {
			return err
		}
		s.More = s.Moved == sequenceRows || total >= sequenceBytes
		// The position is the rowid, one more than the last. The last row is never pruned.
		for _, statement := range []string{
			"INSERT INTO gormproj_events (" + eventColumns + ") SELECT " + eventColumns +
				" FROM gormproj_outbox WHERE seq <= $1 ORDER BY seq ON CONFLICT (id) DO NOTHING",
			"DELETE FROM gormproj_outbox WHERE seq <= $1",
		} {
			if _, err := tx.ExecContext(ctx, statement, last); err != nil {
				return err
			}
		}
		return One(ctx, tx, "UPDATE gormproj_head SET position = (SELECT max(position) FROM gormproj_events) RETURNING position", nil, &s.Head)
	})
	return s, err
}

// statementValues is about where compiling a longer statement costs more than it saves.
const statementValues = 500

func statementRows(width int) int { return max(1, statementValues/width) }

func tuples(width, values int) string {
	tuple := "(?" + strings.Repeat(",?", width-1) + ")"
	return "VALUES " + tuple + strings.Repeat(","+tuple, values/width-1)
}

func (sqlite) Upsert(ctx context.Context, q Querier, t Table, values []any) error {
	for i, value := range values {
		if f, ok := value.(float64); ok && math.IsNaN(f) {
			return fmt.Errorf("NaN in column %s %w on SQLite", t.Columns[i%len(t.Columns)].Name, ErrRefused)
		}
	}
	prepared := map[int]*sql.Stmt{}
	for chunk := range chunks(values, len(t.Columns), statementRows(len(t.Columns))) {
		if prepared[len(chunk)] == nil {
			statement, err := q.PrepareContext(ctx, t.insert(tuples(len(t.Columns), len(chunk))))
			if err != nil {
				return err
			}
			defer func() { _ = statement.Close() }()
			prepared[len(chunk)] = statement
		}
		// The driver starts a goroutine for each call that could be cancelled. The transaction still can be.
		if _, err := prepared[len(chunk)].ExecContext(context.WithoutCancel(ctx), chunk...); err != nil {
			return err
		}
	}
	return nil
}

func (sqlite) Match(columns []Column, values []any) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		for chunk := range chunks(values, len(columns), statementRows(len(columns))) {
			// A bare VALUES list of tuples would not use the index.
			set := "SELECT * FROM (" + tuples(len(columns), len(chunk)) + ")"
			if len(columns) == 1 {
				set = "?" + strings.Repeat(",?", len(chunk)-1)
			}
			if !yield(fmt.Sprintf("(%s) IN (%s)", Names(columns), set), chunk) {
				return
			}
		}
	}
}

func (sqlite) Columns(ctx context.Context, q Querier, table string) (map[string]Column, error) {
	return columns(ctx, q, "SELECT name, type, false FROM pragma_table_xinfo($1)", table)
}

func (sqlite) References(ctx context.Context, q Querier, table string, _ bool) ([]Reference, error) {
	return references(ctx, q, `
		SELECT m.name || '/' || k.id, '"' || replace(m.name, '"', '""') || '"', k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
		FROM sqlite_master m JOIN pragma_foreign_key_list(m.name) k
		WHERE m.type = 'table' AND k."table" = $1 COLLATE NOCASE ORDER BY m.name, k.id`, table)
}

// AutoMigrate cannot lock. To alter a column GORM recreates the table with foreign keys
// switched off, which works only outside a transaction and on one connection. A process
// that loses a race to create something finds it there on its next try.
func (sqlite) AutoMigrate(db *gorm.DB, models ...any) error {
	return db.Connection(func(conn *gorm.DB) (err error) {
		for range 10 {
			err = conn.Session(&gorm.Session{NewDB: true}).AutoMigrate(models...)
			if err == nil || !strings.Contains(err.Error(), "already exists") && !strings.Contains(err.Error(), "duplicate column") {
				break
			}
		}
		return err
	})
}

func (sqlite) Blame(err error) Fault {
	switch resultCode(err) {
	case 5, 6, 7, 8, 9, 10, 13, 14, 15, 17: // busy, locked, memory, read-only, interrupt, I/O, full, open, protocol, schema
		return Trouble
	case 18, 19, 20: // too big, constraint, mismatch
		return Refusal
	}
	return Unknown
}

// resultCode reads the driver's error by reflection, as importing it would need cgo.
func resultCode(err error) int64 {
	if v := reflect.Indirect(reflect.ValueOf(err)); v.Kind() == reflect.Struct && strings.Contains(v.Type().PkgPath(), "sqlite") {
		if code := v.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, "code") }); code.CanInt() {
			return code.Int() & 0xff
		}
	}
	switch e := err.(type) { //nolint:errorlint // this walks the chain
	case interface{ Unwrap() error }:
		return resultCode(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			if code := resultCode(inner); code != 0 {
				return code
			}
		}
	}
	return 0
}
