package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

// Key is a Replay of one of the projection's own keys.
type Key struct {
	*Replay
	key string
	// rulesStamp is that of a lockable projection's rules, when the key's pending events were last read.
	rulesStamp int64
}

// NewKey returns one that reads through q.
func NewKey(ctx context.Context, p *projection.Projection, q dialect.Querier, key string) *Key {
	k := &Key{Replay: &Replay{ctx: ctx, projection: p, q: q, keys: plan.KeySet{}, Own: withoutSetAside}, key: key}
	k.Add(p.Plan, key)
	return k
}

// CheckFoldable fails for a projection whose keys cannot be folded one by one.
func CheckFoldable(p *plan.Plan) error {
	if p.Any(func(l *listener.Listener) bool { return l.Gorm }) {
		return fmt.Errorf("%w: a listener takes *gorm.DB, so one key cannot be folded alone: move that to an Effects projection", errors.ErrUnsupported)
	}
	return nil
}

// Projection returns the one that the key belongs to.
func (k *Key) Projection() *projection.Projection { return k.projection }

// Key returns the encoded key.
func (k *Key) Key() string { return k.key }

// Value returns a pointer to the key's model, or nil.
func (k *Key) Value() any { return k.Model(k.projection.Plan, k.key) }

// History folds the log up to the head, as a rebuild would.
func (k *Key) History(head int64) error {
	s, err := k.projection.Records.Read(k.ctx, k.q)
	if err != nil {
		return err
	}
	k.hear(s)
	err = k.Through(k.q, state.Cuts{{head}})
	switch {
	case errors.Is(err, errEnough):
		return nil
	case errors.As(err, new(uncured)) && k.Wanted != nil:
		return k.seekCure(head)
	}
	return err
}

// seekCure fails unless the failures of the Wanted events are made up for by the others.
func (k *Key) seekCure(head int64) error {
	err := NewKey(k.ctx, k.projection, k.q, k.key).History(head)
	if failed, ok := errors.AsType[uncured](err); ok && !k.Wanted(failed.event) {
		return nil
	}
	return err
}

// progress is how far delivery has come for a key.
type progress struct {
	revision, position int64
}

// progressQuery selects the progress of the projection named $1, for a key with the hash $2.
const progressQuery = `coalesce((SELECT revision FROM gormproj_controls WHERE name = $1), 0),
	coalesce((SELECT position FROM gormproj_checkpoints WHERE projection = $1 AND lane = 'live'
		AND part = $2 % (SELECT nullif(count(*), 0) FROM gormproj_checkpoints WHERE projection = $1 AND lane = 'live')), 0)`

func (k *Key) progressArgs() []any { return []any{k.projection.Name, int64(keys.Hash(k.key))} }

// Latest folds the events that delivery has yet to apply into the stored model. The Key's querier
// should be a snapshot, unless the models are in memory, where they would move on without it.
func (k *Key) Latest() error {
	if len(k.projection.Plan.Chain) > 1 {
		return k.latestInChain()
	}
	var at progress
	if err := dialect.One(k.ctx, k.q, "SELECT "+progressQuery, k.progressArgs(), &at.revision, &at.position); err != nil {
		return err
	}
	return k.catchUp(at)
}

// Lock takes the key's lock, and then does as Latest. The Key's querier must be the app's transaction.
func (k *Key) Lock(locker *lockable.Locker) error {
	p := k.projection
	var at progress
	var stamp int64
	p.Env.DB.Hurry() // the tail is read under the write lock, so a long one would slow the very engine that could shorten it
	err := p.Env.DB.Dialect.LockKey(k.ctx, k.q, lockable.LockOf(p.Plan, k.key),
		"SELECT "+lockable.StampQuery+", "+progressQuery, k.progressArgs(), &stamp, &at.revision, &at.position)
	if err != nil {
		return err
	}
	if err := locker.Trust(k.ctx, k.q, p.Name, stamp); err != nil {
		return err
	}
	if err := k.catchUp(at); err != nil {
		return err
	}
	return locker.Confirm(k.ctx, k.q, p.Name, stamp, k.rulesStamp)
}

// catchUp loads the model, and folds what follows the progress, which was read before.
//
// Delivery may move on between the statements. The model is still the one at that progress if the checkpoint has
// passed none of the key's events meanwhile. Otherwise it tries again, which ends, as a locked key gets no new events.
func (k *Key) catchUp(at progress) error {
	for {
		s, err := k.records(at.revision)
		if err != nil {
			return err
		}
		if !k.projection.InMemory() && s.Revision != at.revision {
			at = k.progressIn(s)
		}
		k.hear(s)
		if k.needsReplay(s, at.position) {
			return k.replayAll(s)
		}
		after, err := k.loadModel(s, at.position)
		if err != nil {
			return err
		}
		t, err := k.readTail(s, after)
		if err != nil {
			return err
		}
		inMemory := k.projection.InMemory()
		if inMemory && after > t.head && len(t.events) > 0 {
			// The model is newer than the transaction's snapshot, and may have events that this still sees in the outbox.
			return k.replayAll(s)
		}
		if !t.overtaken(at) || inMemory {
			return k.foldTail(t)
		}
		at = t.progress
	}
}

// records returns the projection's records at the revision, or at a later one.
func (k *Key) records(revision int64) (*state.Snapshot, error) {
	if k.projection.InMemory() {
		return k.projection.Records.Read(k.ctx, k.q)
	}
	return k.projection.View.AtRevision(k.ctx, k.q, revision)
}

func (k *Key) progressIn(s *state.Snapshot) progress {
	at := progress{revision: s.Revision}
	if partitions := s.Partitions(state.Live); len(partitions) > 0 {
		at.position = partitions[state.PartitionOf(keys.Hash(k.key), len(partitions))].Position
	}
	return at
}

var errParked = errors.New("the key is parked, so its model lacks some events: retry or discard its dead letters")

// needsReplay reports whether the stored model is of no use.
func (k *Key) needsReplay(s *state.Snapshot, checkpoint int64) bool {
	p := k.projection
	if p.InMemory() {
		checkpoint = k.progressIn(s).position
	}
	if !p.Runs(s, state.Live) || s.Diverged != "" || p.HoldsLostEvents() {
		return true
	}
	live := s.Lanes[state.Live]
	// Rows that other code has made are served meanwhile, but no command is decided on them.
	return checkpoint < live.Replayed.End() || live.Changed != nil && (s.AwaitsRebuild() || p.Plan.Lockable)
}

// loadModel gives the Key its stored model. It returns the position that the model is at.
func (k *Key) loadModel(s *state.Snapshot, checkpoint int64) (position int64, err error) {
	p := k.projection
	k.begin(state.Live, chain.Scope{Live: &s.Control}, 0)
	if err := k.models.Bind(k.ctx, k.q); err != nil {
		return 0, err
	}
	if !p.InMemory() {
		return max(checkpoint, s.Lanes[state.Live].Floors.At(keys.Hash(k.key))), k.loadStored()
	}
	err = p.Env.DB.ReadMemory(func() error {
		current, err := p.Records.Read(k.ctx, k.q)
		if err != nil {
			return err
		}
		position = k.progressIn(current).position
		parked, err := p.Records.Letters(k.ctx, k.q, state.Live, deadletter.FirstParked(state.StageKey{Stage: p.Name, Key: k.key}))
		if len(parked) > 0 {
			return errParked
		}
		return cmp.Or(err, k.loadStored())
	})
	return position, err
}

// replayAll folds all of the key's events as a rebuild would, so the result does not depend on which have been numbered.
func (k *Key) replayAll(s *state.Snapshot) error {
	head, err := eventlog.StoredHead(k.ctx, k.q)
	if err != nil {
		return err
	}
	k.pass, k.Own = nil, withoutSetAside
	if len(k.projection.Plan.Chain) > 1 && k.projection.Runs(s, state.Live) { // it stands in for rows that a repair has yet to reach
		k.Own = func(v *failure.Verdicts, l state.Letter) {
			if l.Stage == v.Own.Name {
				v.Accept(l)
			}
		}
	}
	return k.untilComplete(func() error {
		if err := k.replayLog(state.Cuts{{head}}); err != nil {
			return err
		}
		return k.foldTailAfter(s, head)
	})
}

func (k *Key) foldTailAfter(s *state.Snapshot, position int64) error {
	t, err := k.readTail(s, position)
	if err != nil {
		return err
	}
	return k.foldTail(t)
}

// tail is a key's events after some position, with the log's head and the key's progress at the same moment.
type tail struct {
	events   []eventlog.Event
	head     int64
	progress progress
	// gap is where the log's first gap after that position begins, or 0.
	gap int64
}

// overtaken reports whether delivery has passed one of the events, or the gap, since it stood at the progress.
func (t tail) overtaken(at progress) bool {
	passedEvent := len(t.events) > 0 && t.events[0].Position <= t.progress.position
	passedGap := at.position < t.gap && t.gap <= t.progress.position
	return t.progress.revision != at.revision || passedEvent || passedGap
}

// These conditions are on the dead letters of the projection named $1, and of its key $3.
const (
	isParked = `coalesce((SELECT 1 FROM gormproj_dead_letters
		WHERE projection = $1 AND lane = 'live' AND verdict = 'parked' AND stage = $1 AND key = $3 LIMIT 1), 0)`
	hasSkipped = `coalesce((SELECT 1 FROM gormproj_dead_letters WHERE projection = $1 AND lane = 'live' AND verdict = 'skipped' LIMIT 1), 0)`
)

func (k *Key) readTail(s *state.Snapshot, after int64) (t tail, err error) {
	var parked, skipped int64
	selection := eventlog.Tail{
		After: after, Also: "SELECT " + progressQuery + ", " + isParked + ", coalesce(" + eventlog.FirstGapSQL("$4", eventlog.HeadSQL) + ", 0)",
		AlsoArgs: append(k.progressArgs(), k.key, after),
		AlsoInto: []*int64{&t.progress.revision, &t.progress.position, &parked, &t.gap},
	}
	if k.projection.Plan.Lockable { // which cannot skip, but may have before it was
		selection.Also += ", " + hasSkipped + ", " + lockable.StampQuery
		selection.AlsoInto = append(selection.AlsoInto, &skipped, &k.rulesStamp)
	}
	selection.Names, selection.Candidates = k.selection()
	t.head, err = eventlog.ReadTail(k.ctx, k.q, selection, func(e eventlog.Event) error {
		reaches, err := k.reaches(&e)
		if reaches {
			t.events = append(t.events, e)
		}
		return err
	})
	switch {
	case parked == 1 && k.projection.Runs(s, state.Live):
		return tail{}, errParked
	case skipped == 1:
		return tail{}, errors.New("it has skipped events, which a decision must not miss: retry or discard its dead letters")
	}
	return t, err
}

// reaches decodes a candidate, and reports whether it may change the key's model.
func (k *Key) reaches(e *eventlog.Event) (bool, error) {
	heard, err := k.decode(e)
	if !heard || len(k.projection.Plan.Chain) > 1 {
		return heard, err
	}
	route := k.projection.Plan.Events[e.Type]
	if e.Err != nil || !route.Folds {
		return false, k.eventError(e, e.Err)
	}
	found, err := route.Keys(e.Value, e, nil)
	return slices.Contains(found, k.key), k.eventError(e, err)
}

func (k *Key) foldTail(t tail) error {
	if t.gap > 0 {
		return eventlog.DescribeGaps(k.ctx, k.q, t.gap)
	}
	for i := range t.events {
		if err := k.fold(&t.events[i]); err != nil {
			return err
		}
	}
	return nil
}
