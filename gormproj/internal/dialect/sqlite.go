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
	Server:    "'sqlite'",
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

func (sqlite) Sequence(ctx context.Context, q Querier, known Tip, atomically func(func(Querier) error) error) (s Sequenced, err error) {
	s.Observation, err = sqliteSyntax.Observe(ctx, q, known)
	if err != nil || !s.Waiting {
		return s, err
	}
	err = atomically(func(tx Querier) error {
		var seq, size, last, total int64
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
		if err := moveToLog(ctx, tx, last, s.Tip); err != nil {
			return err
		}
		continued := s.Continues
		s.Observation, err = sqliteSyntax.Observe(ctx, tx, known)
		s.Continues, s.Waiting = s.Continues && continued, s.Moved == sequenceRows || total >= sequenceBytes
		return err
	})
	return s, err
}

// moveToLog moves the outbox rows up to last. A position is a rowid, one more than the log's highest.
func moveToLog(ctx context.Context, tx Querier, last int64, tip Tip) error {
	// The last row is never pruned. If it was deleted by hand, a stand-in keeps its position from being reused.
	var addStandIn, removeStandIn string
	if tip.Position > 0 && tip.ID == "" {
		addStandIn = "INSERT OR IGNORE INTO gormproj_events (position, " + eventColumns + ") SELECT position, '', '', NULL, 0, 0, '', '', '' FROM gormproj_head"
		removeStandIn = "DELETE FROM gormproj_events WHERE id = ''"
	}
	rows := fmt.Sprint("FROM gormproj_outbox WHERE seq <= ", last)
	return Exec(ctx, tx,
		addStandIn,
		"INSERT INTO gormproj_events ("+eventColumns+") SELECT "+eventColumns+" "+rows+" ORDER BY seq ON CONFLICT (id) DO NOTHING",
		"DELETE "+rows,
		"UPDATE gormproj_head SET position = coalesce((SELECT max(position) FROM gormproj_events), position)",
		removeStandIn)
}
