package apply

import (
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// maxTouched is how many written keys are worth telling watches of. Beyond that they load all of theirs.
const maxTouched = 1 << 16

// touchedKeys gathers the keys that a transaction on a watched projection writes.
type touchedKeys struct {
	listener projection.CommitListener
	commit   projection.Commit
}

func (t *touchedKeys) add(key string) {
	if len(t.commit.Keys) == maxTouched {
		t.commit.Keys = nil
	}
	if t.commit.Keys != nil {
		t.commit.Keys[key] = true
	}
}

// noteWatches has a live transaction gather the keys that it writes, if anyone watches the projection.
func (t *transaction) noteWatches() {
	if t.Lane != state.Live {
		return
	}
	p := t.Projection
	t.Pipeline.OnSaved = nil
	found, watched := p.Env.CommitListeners.Load(p.Name)
	if !watched {
		return
	}
	t.touched = &touchedKeys{found.(projection.CommitListener), projection.Commit{Part: t.Part, Before: t.checkpoint.Stamp}}
	writesAnyRow := p.Plan.Shape.Hooks != nil || p.Plan.Any(func(l *listener.Listener) bool { return l.Gorm })
	if !writesAnyRow {
		t.touched.commit.Keys, t.Pipeline.OnSaved = map[string]bool{}, t.touched.add
	}
}

// tellWatches follows the transaction's commit.
func (t *transaction) tellWatches() {
	if t.touched != nil && t.checkpoint.Stamp != t.touched.commit.Before {
		t.touched.commit.After = t.checkpoint.Stamp
		t.touched.listener(t.touched.commit)
	}
}
