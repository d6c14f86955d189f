package keyfold

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/state"
)

// Replay says which of a key's events to fold, and whom to tell.
type Replay struct {
	// Through is the last position.
	Through int64
	// Wanted, if set, chooses among the events.
	Wanted func(*eventlog.Event) bool
	// OnState, if set, gets the model after each event, and returns whether to go on.
	OnState func(fold.State) (bool, error)
}

// Replay folds the key's events from the beginning of the log, as a rebuild would. s has the projection's records.
func (k *Key) Replay(s *state.Snapshot, r Replay) error {
	var published []fold.State
	if r.OnState != nil {
		k.folder.Publish = func(s fold.State) { published = append(published, s) }
	}
	cursor := eventlog.Cursor{Tenant: k.tenant, StopAtGap: true}
	cursor.Names, cursor.Candidates = k.candidates(k.heardByLive(s))
	return cursor.Each(k.ctx, k.q, 0, r.Through, func(page []eventlog.Event) (bool, error) {
		setAside, err := k.setAside(page)
		if err != nil {
			return false, err
		}
		for i := range page {
			e := &page[i]
			if e.Kind == eventlog.Published || setAside[e.Position] || r.Wanted != nil && !r.Wanted(e) {
				continue
			}
			published = published[:0]
			if err := k.replayEvent(e); err != nil {
				return false, err
			}
			if len(published) == 0 {
				continue
			}
			if more, err := r.OnState(published[0]); !more || err != nil {
				return false, err
			}
		}
		return true, nil
	})
}

func (k *Key) replayEvent(e *eventlog.Event) error {
	reaches, err := k.reaches(e)
	if !reaches {
		return err
	}
	return k.fold(e, listener.Rebuild)
}

// heardByLive returns the events that the live lane listens to, if that is for this process's code.
func (k *Key) heardByLive(s *state.Snapshot) []string {
	if !k.projection.Runs(s, state.Live) {
		return nil
	}
	return s.Lanes[state.Live].Names
}

// setAside returns the positions in the page whose work on the key has been skipped or discarded.
func (k *Key) setAside(page []eventlog.Event) (map[int64]bool, error) {
	letters, err := k.projection.Records.Letters(k.ctx, k.q, state.Live, state.Filter{After: page[0].Position - 1, Through: page[len(page)-1].Position})
	positions := map[int64]bool{}
	for _, l := range letters {
		if l.Verdict != state.Parked && (l.Keys == nil || slices.Contains(l.Keys, k.key)) {
			positions[l.Position] = true
		}
	}
	return positions, err
}
