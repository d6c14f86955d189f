package gormproj

import (
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// On adds a listener that folds events of type E, a struct or an interface, into the
// model. It must be a pure function of the two, as it may be run again: also for the sample
// by which a change of code is noticed, with gaps in a key's history. A failure there does no harm.
func On[E, M any](fold func(E, *M), opts ...ListenerOption) Option {
	return withListener(listener.Typed(fold, site()), opts)
}

// Listen adds a listener of any shape. It returns nothing or an error, and takes, in any
// order, the event and any of these: a pointer to the model, a context.Context, the event's
// transaction as a *gorm.DB, [Metadata], a struct that embeds [Meta], and [Delivery].
//
// A listener that takes the model must be pure, as with [On]. One that does not is
// for side effects: it runs once per event, and what it does outside the database
// happens at least once. A rebuild does not run it again, unless [OnReset] undoes it.
//
// A crash or the event's own failure can repeat such an effect, but another event's failure cannot. On SQLite a second process
// that works on the projection at that moment can also repeat one.
//
// Before a listener's first SQL statement, the engine writes the earlier events' rows, so that it sees them. Taking a context
// or a *gorm.DB costs little otherwise. The context ends after Config.ListenerTimeout, and at [Engine.Stop]. A listener that ignores it
// cannot be interrupted, but PostgreSQL ends its transaction just before Config.TakeoverAfter, which counts as a failure.
//
// In a listener, calls that could wait for it fail: Sync, Wait, Rebuild, Events, History, At, Latest and the watches.
func Listen(fn any, opts ...ListenerOption) Option {
	return withListener(listener.Reflected(fn, site(), argument), opts)
}

func withListener(l *listener.Listener, opts []ListenerOption) Option {
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(l)
		}
	}
	return Option{func(d *plan.Definition) { d.Listeners = append(d.Listeners, l) }}
}

// ListenerOption configures a listener.
type ListenerOption struct{ apply func(*listener.Listener) }

// Order places a listener among those of the same event: lower runs first, and the
// default is 0. Equals go from general to specific (any, interfaces by rising method count, the
// concrete type), then by type name, and then as declared.
func Order(n int) ListenerOption {
	return ListenerOption{func(l *listener.Listener) { l.Order = n }}
}

// Delete removes the model once all of the event's listeners have run, so the key's next event starts
// with a fresh one. The row really goes, even if it could be soft-deleted.
func Delete() ListenerOption {
	return ListenerOption{func(l *listener.Listener) { l.Delete = true }}
}

// IgnoreOnRebuild skips a listener in rebuilds, for imported events, and for events
// older than the projection. It suits notifications, which then survive downtime.
func IgnoreOnRebuild() ListenerOption { return skipFrom(listener.Rebuild) }

// IgnoreOnReplay is [IgnoreOnRebuild], and also skips the events
// that were committed while no process ran the projection. A crashed process counts as running for up to 9 s.
func IgnoreOnReplay() ListenerOption { return skipFrom(listener.Backlog) }

func skipFrom(mode listener.Mode) ListenerOption {
	return ListenerOption{func(l *listener.Listener) { l.SkipFrom = min(l.SkipFrom, mode) }}
}

// Delivery is a listener parameter that describes the event. Down a chain,
// it describes the event in the log that changed the upstream's model.
type Delivery struct {
	EventID  string
	Name     string // as stored
	Position int64
	Time     time.Time
	// Key is the model's key, for a listener that takes the model. In an [Effects]
	// projection it is the event's key, as a string. Otherwise it is nil.
	Key any
	// Replay is set for the events that [IgnoreOnReplay] would skip.
	Replay bool
	// Deleted is set if the event is the final state of an upstream's deleted model, or any state of a soft-deleted one.
	Deleted bool
}

// argument returns the function that supplies a listener parameter of type t, or nil if t is not one of this
// package's parameter types.
func argument(t reflect.Type) (listener.Argument, error) {
	switch t {
	case reflect.TypeFor[Metadata]():
		return func(c *listener.Call) (reflect.Value, error) {
			md, err := event.DecodeMetadata(c.Event.Metadata)
			return reflect.ValueOf(Metadata(md)), err
		}, nil
	case reflect.TypeFor[Delivery]():
		return func(c *listener.Call) (reflect.Value, error) { return reflect.ValueOf(deliveryOf(c)), nil }, nil
	}
	if t.Kind() == reflect.Struct {
		if marker, ok := t.FieldByName("Meta"); ok && marker.Anonymous && marker.Type == reflect.TypeFor[Meta]() {
			return listener.Tagged(t, marker.Type)
		}
	}
	return nil, nil
}

func deliveryOf(c *listener.Call) Delivery {
	d := Delivery{
		EventID: c.Event.ID, Name: c.Event.Name, Position: c.Event.Position, Time: time.UnixMicro(c.Event.Micros).UTC(),
		Replay: c.Mode != listener.Live, Deleted: c.Deleted,
	}
	if c.Key != nil {
		d.Key = c.Keys.KeyValue(*c.Key)
	}
	return d
}
