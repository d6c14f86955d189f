package eventlog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/projections/projections/gormproj/internal/broadcast"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// ErrRewound means that the database restarted, failed over or was restored during some work, so what the
// work had read may no longer be there.
var ErrRewound = errors.New("the database has restarted or gone back")

// Tip is the end of the log as this process last read it from the database.
type Tip struct {
	dialect.Tip
	// Epoch is incremented whenever the database may have lost commits, as after a failover or a restore.
	// Anything that was read in an earlier epoch must be read again.
	Epoch int64
	// Losses counts the times that events which this process had seen disappeared from the log.
	Losses int64
	// Repair is the number of the last repair. It is read with the position, so it covers all that came before that event.
	Repair int64
}

// Log is the numbered sequence of committed events. It is safe for concurrent use.
type Log struct {
	// Grew fires when the Tip has changed, Rewound when its Epoch has, and Repaired when its Repair has.
	Grew, Rewound, Repaired broadcast.Signal

	db       *database.DB
	numbered func()
	tip      atomic.Pointer[Tip]
	// tipLock is held while the tip is read and stored, so that an older reading never replaces a newer
	// one.
	tipLock  *semaphore.Weighted
	started  atomic.Int64 // how many Drain calls have begun their work
	drained  int64        // the number of the last one that succeeded; guarded by tipLock
	deadRows atomic.Int64 // outbox rows deleted since the last vacuum

	recounting singleflight.Group

	hinted atomic.Int64
	hints  chan struct{}
}

// Open returns db's log. Its Tip is empty until the first Drain or Refresh.
// A Drain calls numbered whenever it has moved some events.
func Open(db *database.DB, numbered func()) *Log {
	l := &Log{db: db, numbered: numbered, tipLock: semaphore.NewWeighted(1), hints: make(chan struct{}, 1)}
	l.tip.Store(&Tip{})
	return l
}

// Tip returns the end of the log as last read. A transaction that relies on it must check, as Confirm does,
// that the database still has it.
func (l *Log) Tip() Tip { return *l.tip.Load() }

// Head is the position of the Tip.
func (l *Log) Head() int64 { return l.tip.Load().Position }

// Hint reports that the log may have reached position, as a notification says. It does not change the Tip:
// FollowHint checks it against the database.
func (l *Log) Hint(position int64) {
	l.hinted.Store(position)
	select {
	case l.hints <- struct{}{}:
	default:
	}
}

// Hints receives a value after a Hint. The receiver should call FollowHint.
func (l *Log) Hints() <-chan struct{} { return l.hints }

// FollowHint refreshes the Tip if the latest Hint is beyond it.
func (l *Log) FollowHint(ctx context.Context) error { return l.Reach(ctx, l.hinted.Load()) }

// Reach refreshes the Tip if it is short of the position. It must not be called in a transaction.
func (l *Log) Reach(ctx context.Context, position int64) error {
	return l.refreshUnless(ctx, func() bool { return l.Head() >= position })
}

// ReachRepair is Reach for the number of a repair.
func (l *Log) ReachRepair(ctx context.Context, seq int64) error {
	return l.refreshUnless(ctx, func() bool { return l.Tip().Repair >= seq })
}

// Refresh reads the Tip from the database. It must not be called in a transaction.
func (l *Log) Refresh(ctx context.Context) error {
	return l.refreshUnless(ctx, func() bool { return false })
}

func (l *Log) refreshUnless(ctx context.Context, upToDate func() bool) error {
	if upToDate() {
		return nil
	}
	if err := l.tipLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.tipLock.Release(1)
	if upToDate() {
		return nil
	}
	seen, err := l.db.Syntax.Observe(ctx, l.db, l.Tip().Tip)
	if err != nil {
		return fmt.Errorf("read the end of the log: %w", err)
	}
	l.setTip(seen, false)
	return nil
}

// Rewind starts a new epoch, unless the given one has already ended. Call it on finding that other data,
// such as a checkpoint, has lost commits. It must not be called in a transaction.
func (l *Log) Rewind(ctx context.Context, epoch int64) error {
	if err := l.tipLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.tipLock.Release(1)
	seen, err := l.db.Syntax.Observe(ctx, l.db, l.Tip().Tip)
	if err != nil {
		return fmt.Errorf("read the end of the log: %w", err)
	}
	l.setTip(seen, l.Tip().Epoch == epoch)
	return nil
}

// setTip stores what was observed as the Tip, and starts a new epoch if commits may have been lost. The
// caller holds tipLock.
func (l *Log) setTip(seen dialect.Observation, rewound bool) {
	old := l.Tip()
	tip := Tip{Tip: seen.Tip, Epoch: old.Epoch, Losses: old.Losses, Repair: seen.Repair}
	otherServer := old.Server != "" && old.Server != tip.Server
	if rewound || otherServer || !seen.Continues {
		tip.Epoch++
	}
	if !seen.Continues {
		tip.Losses++
	}
	if tip == old {
		return
	}
	l.tip.Store(&tip)
	if tip.Epoch != old.Epoch {
		l.Rewound.Fire()
	}
	if tip.Repair != old.Repair {
		l.Repaired.Fire()
	}
	l.Grew.Fire()
}

// Confirm returns the head that tx sees. It returns ErrRewound if the given epoch has ended, or if tx sees
// another server or a log without the Tip.
func (l *Log) Confirm(ctx context.Context, tx *database.Tx, epoch int64) (head int64, err error) {
	tip := l.Tip()
	seen, err := l.db.Syntax.Observe(ctx, tx, tip.Tip)
	if err != nil {
		return 0, fmt.Errorf("read the end of the log: %w", err)
	}
	if tip.Epoch != epoch || !seen.Continues || seen.Tip.Server != tip.Server {
		return 0, ErrRewound
	}
	return seen.Tip.Position, nil
}

// Drain moves every event that committed before the call from the outbox to the log, and returns the head.
func (l *Log) Drain(ctx context.Context) (int64, error) {
	moved, err := l.drain(ctx)
	if err != nil {
		return 0, err
	}
	head := l.Head()
	if moved {
		l.db.Notify(ctx, head)
	}
	return head, nil
}

// tipEvery is how often the Tip moves while a backlog is numbered. A worker saves
// its models whenever it reaches the Tip, so small steps would have it write each many times.
const tipEvery = 400 * time.Millisecond

func (l *Log) drain(ctx context.Context) (moved bool, err error) {
	called := l.started.Load()
	if err := l.tipLock.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer l.tipLock.Release(1)
	if l.drained > called { // a Drain that began after this call has already moved its events
		return false, nil
	}
	drain := l.started.Add(1)
	atomically := func(fn func(dialect.Querier) error) error {
		return l.db.Atomically(ctx, func(tx *database.Tx) error {
			if err := tx.Open(); err != nil {
				return err
			}
			return fn(tx)
		})
	}
	for shown := time.Now(); ; {
		result, err := l.db.Dialect.Sequence(ctx, l.db, l.Tip().Tip, atomically)
		if errors.Is(err, dialect.ErrRaced) {
			continue
		}
		if err != nil {
			return false, fmt.Errorf("number the committed events: %w", err)
		}
		if !result.Waiting || !result.Continues || time.Since(shown) >= tipEvery {
			l.setTip(result.Observation, false)
			shown = time.Now()
		}
		l.deadRows.Add(int64(result.Moved))
		if result.Moved > 0 {
			l.numbered()
		}
		moved = moved || result.Moved > 0
		if !result.Waiting {
			l.drained = drain
			return moved, nil
		}
	}
}

// vacuumRows is how many deleted rows the outbox may accumulate before Vacuum reclaims them. PostgreSQL's
// autovacuum runs only once a minute, which is too seldom under load.
const vacuumRows = 20_000

// Vacuum reclaims the space of the rows that have left the outbox, once there are enough of them.
func (l *Log) Vacuum(ctx context.Context) error {
	dead := l.deadRows.Load()
	if dead < vacuumRows {
		return nil
	}
	if err := l.db.Dialect.VacuumOutbox(ctx, l.db); err != nil {
		return err
	}
	l.deadRows.Add(-dead)
	return nil
}

// Backlog summarises the events after a position.
type Backlog struct {
	Head int64
	// Events counts the committed events, numbered or not.
	Events int64
	// Oldest is the time of the first of them. It is zero if there is none, or if that one
	// was imported, as its time then says nothing of how long it has waited.
	Oldest time.Time
}

// Backlog summarises the tenant's events after position, or everyone's for "". It includes those still in the outbox.
func (l *Log) Backlog(ctx context.Context, position int64, tenant string) (Backlog, error) {
	args := arguments{position}
	owned, order := ofTenant(&args, "tenant", tenant), "position"
	numbered := "CASE WHEN position > $1 THEN position - $1 ELSE 0 END"
	if tenant != "" {
		order = "position + 0" // as in the tenants' index
		// $1 comes first, as SQLite numbers parameters in the order in which they appear.
		numbered = "(SELECT count(*) FROM gormproj_events WHERE position + 0 > $1 AND " + owned + ")"
	}
	var b Backlog
	var micros int64
	err := dialect.One(ctx, l.db, fmt.Sprintf(`SELECT position, %[1]s + (SELECT count(*) FROM gormproj_outbox WHERE %[2]s), coalesce(
			(SELECT CASE kind WHEN 2 THEN 0 ELSE time_us END FROM gormproj_events WHERE %[2]s AND %[3]s > $1 ORDER BY %[3]s LIMIT 1),
			(SELECT CASE kind WHEN 2 THEN 0 ELSE time_us END FROM gormproj_outbox WHERE %[2]s ORDER BY seq LIMIT 1), 0)
		FROM gormproj_log_head`, numbered, owned, order), args, &b.Head, &b.Events, &micros)
	if micros != 0 {
		b.Oldest = time.UnixMicro(micros)
	}
	return b, err
}
