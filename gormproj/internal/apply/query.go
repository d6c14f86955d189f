package apply

import (
	"errors"
	"reflect"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// A listener that takes a context or a *gorm.DB shares a run with other events, as most send no SQL.
// It cannot tell: its SQL finds the earlier events' rows, and their failure does not have it called again.

// flush writes what the earlier events have done to the projection's own models, before the app's first statement.
func (p *Pipeline) flush() error {
	if p.queried || !p.mayQuery {
		p.queried = true
		return p.flushErr
	}
	p.queried = true
	running := p.call
	p.flushErr = p.saveModels(p.own)
	p.call = running
	return p.flushErr
}

// certain marks a failure of a listener that may be slow or costly, so that it is not run again only to confirm that.
func (p *Pipeline) certain(err error) error {
	if failed, ok := errors.AsType[*failure.Failure](err); ok && p.mayQuery && p.flushErr == nil {
		failed.Certain = true
	}
	return err
}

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
