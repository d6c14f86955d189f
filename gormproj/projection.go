package gormproj

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/keys"
)

// Projection is a component that defines a projection.
type Projection interface {
	Define() Definition
}

// Definition describes a projection. Its mistakes are reported by [Engine.Register].
type Definition plan.Sealed

// Define makes a Definition a [Projection].
func (d Definition) Define() Definition { return d }

// Option configures a [Definition]. Its zero value does nothing.
type Option struct{ apply func(*plan.Definition) }

// Entity defines a projection whose models are rows of the GORM entity M. The name
// identifies its checkpoint, so it must be unique, and changes only with [RenamedFrom].
func Entity[M any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Entity, reflect.TypeFor[M](), opts)
}

// JSON defines a projection that stores each M as a JSON document.
// Fields tagged `proj:"index"` also get an indexed column.
func JSON[M any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.JSON, reflect.TypeFor[M](), opts)
}

// InMemory defines a projection that stores nothing: each process replays the log at
// every start. Fields tagged `proj:"index"` are indexed for equality. A start replays its side-effect
// listeners too, so keep those in an [Effects] projection.
func InMemory[M any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Memory, reflect.TypeFor[M](), opts)
}

// Effects defines a projection with listeners but no model. When it is first started it begins at the log's
// head, and skips earlier events. Only with [OnReset] can it be rebuilt, which gives it the whole log.
func Effects(name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Effects, nil, opts)
}

func newDefinition(name, site string, kind plan.Kind, model reflect.Type, opts []Option) Definition {
	d := plan.Definition{Title: name, Site: site, Kind: kind, Model: model, Partitions: 1, Version: 1}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&d)
		}
	}
	return Definition(plan.Seal(d))
}

func mistake(d *plan.Definition, format string, args ...any) {
	d.Problems = append(d.Problems, fmt.Errorf(format, args...))
}

func define(projections []Projection) []plan.Definition {
	definitions := make([]plan.Definition, len(projections))
	for i, p := range projections {
		if p != nil {
			definitions[i] = plan.Sealed(p.Define()).Open()
		}
		if definitions[i].Kind == "" {
			definitions[i] = plan.Definition{Title: fmt.Sprintf("%T", p), Problems: []error{errors.New("it defines nothing: return Entity, JSON, InMemory, Effects, Mirror or Track from Define")}}
		}
	}
	return definitions
}

// Init gives a key its first model, in place of the zero value. The factory is a
// func() M, or a func(Key) M for the type of M's key. The engine then sets the key field.
func Init(factory any) Option {
	at := site()
	return Option{func(d *plan.Definition) {
		if d.InitSite != "" {
			mistake(d, "Init is given at %s and at %s: remove one", d.InitSite, at)
		}
		d.Init, d.InitSite = factory, at
	}}
}

// Key finds the models for events of type E with an expr-lang expression on the event, such
// as "AccountID" or "[Source, Target]". Nil skips the event. A collection fans out: the
// listeners run once for each distinct key, with the whole event.
func Key[E any](expression string) Option {
	return withKey(keys.Expression(reflect.TypeFor[E](), expression, site()), nil)
}

// KeyFunc is [Key] with a function, which must be pure. K is a key, a pointer to one, or a slice of them.
func KeyFunc[E, K any](fn func(E) K) Option {
	var call func(event, entry any) (any, error)
	if fn != nil {
		call = func(event, _ any) (any, error) { return fn(listener.As[E](event)), nil }
	}
	return withKey(keys.Func(reflect.TypeFor[E](), reflect.TypeFor[K](), call, false, site()), fn)
}

// KeyWith is [KeyFunc] for a key that depends on the event's id, time or metadata, such as its day.
// Down a chain, those are of the event in the log that changed the upstream's model.
func KeyWith[E, K any](fn func(E, Record) K) Option {
	var call func(value, entry any) (any, error)
	if fn != nil {
		call = func(value, entry any) (any, error) {
			record, err := recordOf(entry.(*eventlog.Event), value)
			if err != nil {
				return nil, err
			}
			return fn(listener.As[E](value), record), nil
		}
	}
	return withKey(keys.Func(reflect.TypeFor[E](), reflect.TypeFor[K](), call, true, site()), fn)
}

func withKey(key keys.Declaration, fn any) Option {
	return Option{func(d *plan.Definition) { d.Keys, d.Functions = append(d.Keys, key), append(d.Functions, fn) }}
}

// Global gives the projection one model, whose key is the projection's name.
func Global() Option { return Option{func(d *plan.Definition) { d.Global = true }} }

// PublishState delivers each state of a model, and a deleted one's final state,
// as an event to the projections that listen for the model's type.
// Unlike the events of [Publish], states are replayed in rebuilds.
func PublishState() Option { return Option{func(d *plan.Definition) { d.Publish = true }} }

// Synchronous makes a commit with events wait until this projection has applied them, for
// at most Config.SynchronousTimeout. The commit succeeds even if the wait fails.
func Synchronous() Option { return Option{func(d *plan.Definition) { d.Synchronous = true }} }

// BatchHooks lets an [Entity] with GORM hooks be written once for many events, as one without them is,
// which makes a catch-up far faster. AfterFind and the hooks that precede a write still run for each event,
// and must then be pure, like a listener. The hooks that follow a write run once for each write.
func BatchHooks() Option { return Option{func(d *plan.Definition) { d.BatchHooks = true }} }

// Policy says what happens to an event that still fails after Config.Attempts.
type Policy int

// The policies.
const (
	// Halt stops the projection before the event. It is the default.
	Halt = Policy(plan.Halt)
	// Skip records a dead letter and goes on.
	Skip = Policy(plan.Skip)
	// Park records a dead letter, and holds later events for that key only.
	Park = Policy(plan.Park)
)

// OnError sets the projection's [Policy].
func OnError(p Policy) Option {
	at := site()
	return Option{func(d *plan.Definition) {
		d.Policy = plan.Policy(p)
		if p < Halt || p > Park {
			mistake(d, "OnError(%d) at %s: pass Halt, Skip or Park", p, at)
		}
	}}
}

// AutoRetry tries each key that [Park] holds again by itself: after first, and then after a wait that
// doubles up to longest. The waits outlast a restart, and one process at a time makes the attempt.
// It holds off while the projection or a downstream is paused, or is being rebuilt or verified.
func AutoRetry(first, longest time.Duration) Option {
	at := site()
	return Option{func(d *plan.Definition) {
		d.AutoRetry = plan.AutoRetry{First: first, Longest: longest}
		if first <= 0 || longest < first {
			mistake(d, "AutoRetry(%s, %s) at %s: pass a positive wait, and then one that is no shorter", first, longest, at)
		}
	}}
}

// Partitions applies different keys in parallel, in n groups, across goroutines and
// processes. Each key's events stay in order. n may change between runs.
func Partitions(n int) Option {
	const most = 256
	at := site()
	return Option{func(d *plan.Definition) {
		d.Partitions = n
		if n < 1 || n > most {
			mistake(d, "Partitions(%d) at %s: pass 1 to %d", n, at, most)
		}
	}}
}

// Version numbers the projection's code; the default is 1. Starting with a higher one is like calling [Engine.Rebuild],
// even while older processes run. The engine notices most changes of code by itself, so this is for one that
// it cannot see: in a rare branch, or in a listener that takes a context or a *gorm.DB.
func Version(n int) Option {
	at := site()
	return Option{func(d *plan.Definition) {
		d.Version = n
		if n < 1 {
			mistake(d, "Version(%d) at %s: versions start at 1", n, at)
		}
	}}
}

// ManualRebuild keeps the projection from being rebuilt by itself, after a change of its code or a repair upstream.
// It is then [StateOutdated] until [Engine.Rebuild], a higher [Version] or [Engine.Resume], and passes the health check.
func ManualRebuild() Option { return Option{func(d *plan.Definition) { d.ManualRebuild = true }} }

// RenamedFrom has the projection carry on with the checkpoint, dead letters and table of its former name, even
// beside processes that still use that. It may be removed once an engine has started with it.
func RenamedFrom(name string) Option {
	at := site()
	return Option{func(d *plan.Definition) {
		if event.CheckName(name) != nil || name == d.Title || d.Former != "" {
			mistake(d, "RenamedFrom(%.300q) at %s: give it once, with the projection's last name before this one", name, at)
		}
		d.Former = name
	}}
}

// OnReset undoes what the listeners wrote through their *gorm.DB or, in an [Effects] projection, anywhere. Only with
// it does a rebuild run such listeners again. The projection is then rebuilt in place: reset runs in the
// transaction that empties the models, and the log is applied again from its start.
//
// In a [Mirror] it empties what is written to, before everything is sent again. It then runs in no transaction.
func OnReset(reset func(ctx context.Context, tx *gorm.DB) error) Option {
	return Option{func(d *plan.Definition) { d.Reset = reset }}
}
