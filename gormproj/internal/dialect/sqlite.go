package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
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
