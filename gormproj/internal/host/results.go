package host

import (
	"reflect"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// A listener that takes a context or a *gorm.DB shares a run with other events, as most send no SQL.
// It cannot tell: its SQL finds the earlier events' rows, and their failure does not have it called again.

// flush comes before each of the app's statements.
func (h *Host) flush() error {
	first := !h.Queried
	h.Queried = true
	if first && h.mayQuery {
		running := h.call
		h.call = call{}
		h.flushErr = h.Flush()
		h.call = running
	}
	return h.flushErr
}

// resultBytes is how much the results may take.
const resultBytes = 16 << 20

// Full reports whether the results must be committed before there are more.
func (h *Host) Full() bool { return h.results.bytes > resultBytes }

// Committed forgets the results up to the position.
func (h *Host) Committed(position int64) { h.results.forgetThrough(position) }

// results keeps what such listeners did to their models, until that has committed. Its zero value is empty.
type results struct {
	byCall map[callID]result
	bytes  int
}

type callID struct {
	position  int64
	listener  *listener.Listener
	key, path string
}

type result struct {
	// input is the upstream's state, if that is the listener's event.
	input, before, after any
	bytes                int
}

// once calls invoke, unless an earlier call with the same event and model has left its result.
func (r *results) once(m *fold.Message, step plan.Step, call *listener.Call, invoke func() (repeatable bool, err error)) error {
	const overheadBytes = 128
	id := callID{m.Event.Position, step.Listener, *call.Key, m.Path()}
	var now result
	if m.Origin != nil {
		now.input = m.Value
	}
	if known, found := r.byCall[id]; found && deep.Equal(known.before, call.Model) && deep.Equal(known.input, now.input) {
		reflect.ValueOf(call.Model).Elem().Set(reflect.ValueOf(deep.Copy(known.after)).Elem())
		return nil
	}
	now.before = deep.Copy(call.Model)
	repeatable, err := invoke()
	if err != nil || !repeatable {
		return err
	}
	if r.byCall == nil {
		r.byCall = map[callID]result{}
	}
	now.after, now.bytes = deep.Copy(call.Model), overheadBytes+2*deep.Size(call.Model)
	r.byCall[id], r.bytes = now, r.bytes+now.bytes
	return nil
}

func (r *results) forgetThrough(position int64) {
	var kept results
	for id, known := range r.byCall {
		if id.position <= position {
			continue
		}
		if kept.byCall == nil {
			kept.byCall = map[callID]result{}
		}
		kept.byCall[id], kept.bytes = known, kept.bytes+known.bytes
	}
	*r = kept
}
