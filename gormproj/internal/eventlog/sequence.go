package eventlog

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// sequenceWatch notices when the sequence that orders the outbox has been restarted, as
// by a move through logical replication. New events would then be numbered before those that wait.
type sequenceWatch struct {
	log *Log
	// highest is a number that the sequence has given out. One that is drawn later is higher, unless it has gone back.
	highest atomic.Int64
}

func (s *sequenceWatch) begin(ctx context.Context, log *Log) error {
	// Other processes may fill the outbox before this one draws from a restarted sequence, so
	// the log's length counts too. Where ingested events make that too high, it costs one query.
	var waiting, head int64
	err := dialect.One(ctx, log.db, "SELECT coalesce(max(seq), 1), "+HeadSQL+" FROM gormproj_outbox", nil, &waiting, &head)
	s.log = log
	s.highest.Store(max(waiting, head))
	return err
}

// connectionWait bounds the wait for a second connection, which a small pool may never give.
const connectionWait = 10 * time.Second

// check takes the numbers of the rows that tx has just inserted, and the value of highest before that.
// If the sequence has gone back, it numbers the events that wait, so that they come before tx's.
func (s *sequenceWatch) check(ctx context.Context, tx dialect.Querier, before int64, drawn []int64) error {
	if len(drawn) == 0 {
		return nil
	}
	if first := slices.Min(drawn); first <= before {
		if err := s.drainFrom(ctx, tx, first, len(drawn)); err != nil {
			return fmt.Errorf("the outbox's sequence has been restarted, so the events that wait there must be numbered first: try again, or start an engine: %w", err)
		}
	}
	s.highest.Store(slices.Max(drawn))
	return nil
}

func (s *sequenceWatch) drainFrom(ctx context.Context, tx dialect.Querier, first int64, own int) error {
	var rows int
	err := dialect.One(ctx, tx, "SELECT count(*) FROM gormproj_outbox WHERE seq >= $1", []any{first}, &rows)
	if err != nil || rows == own {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, connectionWait)
	defer cancel()
	_, err = s.log.Drain(ctx)
	return err
}
