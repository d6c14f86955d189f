package keyfold

import (
	"cmp"
	"errors"

	"github.com/projections/projections/gormproj/internal/apply"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/keys"
)

// progress is how far delivery has come for a key.
type progress struct {
	revision, position int64
}

// progressQuery selects the progress of the projection named $1, for a key with the hash $2.
const progressQuery = `coalesce((SELECT revision FROM gormproj_projections WHERE name = $1), 0),
	coalesce((SELECT position FROM gormproj_checkpoints WHERE projection = $1 AND lane = 'live'
		AND part = $2 % (SELECT nullif(count(*), 0) FROM gormproj_checkpoints WHERE projection = $1 AND lane = 'live')), 0)`

func (k *Key) progressArgs() []any { return []any{k.projection.Name, int64(keys.Hash(k.key))} }

// Latest folds the events that delivery has yet to apply into the stored model. The Key's querier should be a snapshot.
func (k *Key) Latest() error {
	var at progress
	if err := dialect.One(k.ctx, k.q, "SELECT "+progressQuery, k.progressArgs(), &at.revision, &at.position); err != nil {
		return err
	}
	return k.catchUp(at, nil)
}

// Lock takes the key's lock, and then does as Latest. The Key's querier must be the app's transaction.
func (k *Key) Lock(locker *lockable.Locker) error {
	p := k.projection
	var at progress
	var stamp int64
	err := p.Env.DB.Dialect.LockKey(k.ctx, k.q, dialect.LockKey{Projection: p.Name, Key: k.key},
		"SELECT "+locker.StampQuery()+", "+progressQuery, k.progressArgs(), &stamp, &at.revision, &at.position)
	if err != nil {
		return err
	}
	lockedNames, err := locker.Trust(k.ctx, k.q, p.Name, stamp)
	if err != nil {
		return err
	}
	return k.catchUp(at, lockedNames)
}

// catchUp loads the model, and folds what follows the progress, which was read before.
//
// Delivery may move on between the statements. The model is still the one at that progress if the checkpoint has
// passed none of the key's events meanwhile. Otherwise it tries again, which ends, as a locked key gets no new events.
func (k *Key) catchUp(at progress, lockedNames []string) error {
	for {
		s, err := k.records(at.revision)
		if err != nil {
			return err
		}
		if !k.projection.InMemory() && s.Revision != at.revision {
			at = k.progressIn(s)
		}
		after, replayed, err := k.loadModel(s, at.position)
		if err != nil {
			return err
		}
		tail, now, err := k.readTail(s, after, lockedNames)
		if err != nil {
			return err
		}
		overtaken := now.revision != at.revision || len(tail) > 0 && tail[0].Position <= now.position
		if !overtaken || replayed || k.projection.InMemory() {
			return k.foldTail(s, tail)
		}
		at = now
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
		at.position = partitions[int(keys.Hash(k.key))%len(partitions)].Position
	}
	return at
}

var errParked = errors.New("the key is parked, so its model lacks some events: retry or discard its dead letters")

// loadModel gives the Key its stored model or, if that is of no use, a replayed one. It returns the position that the model is at.
func (k *Key) loadModel(s *state.Snapshot, checkpoint int64) (position int64, replayed bool, err error) {
	p := k.projection
	k.model.Value = nil
	if p.InMemory() {
		checkpoint = k.progressIn(s).position
	}
	if !p.Runs(s, state.Live) || s.Diverged != "" || p.HoldsLostEvents() || checkpoint < s.Lanes[state.Live].Replayed.End() {
		position, err = k.replayAll(s)
		return position, true, err
	}
	if !p.InMemory() {
		return max(checkpoint, s.Lanes[state.Live].Floors.At(keys.Hash(k.key))), false, k.load()
	}
	err = p.Env.DB.ReadMemory(func() error {
		current, err := p.Records.Read(k.ctx, k.q)
		if err != nil {
			return err
		}
		position = k.progressIn(current).position
		parked, err := p.Records.Letters(k.ctx, k.q, state.Live, state.Filter{Key: &state.StageKey{Stage: p.Name, Key: k.key}, Verdict: state.Parked, Limit: 1})
		if len(parked) > 0 {
			return errParked
		}
		return cmp.Or(err, k.load())
	})
	return position, false, err
}

func (k *Key) load() error {
	rows, err := k.projection.Store(state.Live).Load(k.ctx, k.q, []string{k.key})
	if len(rows) == 0 {
		return err
	}
	if rows[0].Key != k.key {
		return store.KeyMismatch(rows[0].Key)
	}
	k.projection.Plan.Shape.ForgetComputed(rows[0].Model)
	k.model.Value = rows[0].Model
	return nil
}

func (k *Key) replayAll(s *state.Snapshot) (head int64, err error) {
	if err := k.projection.Env.Log.CheckRecentlyComplete(k.ctx, k.q); err != nil {
		return 0, err
	}
	head, err = eventlog.StoredHead(k.ctx, k.q)
	if err != nil {
		return 0, err
	}
	return head, k.Replay(s, Replay{Through: head})
}

// readTail returns the key's events after the position, and the progress at the same moment.
func (k *Key) readTail(s *state.Snapshot, after int64, lockedNames []string) (tail []eventlog.Event, now progress, err error) {
	t := eventlog.Tail{
		After: after, AlsoArgs: append(k.progressArgs(), k.key),
		Also: "SELECT " + progressQuery + `, coalesce((SELECT 1 FROM gormproj_dead_letters
			WHERE projection = $1 AND lane = 'live' AND verdict = 'parked' AND stage = $1 AND key = $3 LIMIT 1), 0)`,
	}
	t.Names, t.Candidates = k.candidates(k.heardByLive(s), lockedNames)
	also, err := eventlog.ReadTail(k.ctx, k.q, t, func(e eventlog.Event) error {
		reaches, err := k.reaches(&e)
		if reaches {
			tail = append(tail, e)
		}
		return err
	})
	now, parked := progress{also[0], also[1]}, also[2] == 1
	if parked && k.projection.Runs(s, state.Live) {
		return nil, now, errParked
	}
	return tail, now, err
}

func (k *Key) foldTail(s *state.Snapshot, tail []eventlog.Event) error {
	for i := range tail {
		if err := k.fold(&tail[i], apply.LiveMode(&s.Control, &tail[i])); err != nil {
			return err
		}
	}
	return nil
}
