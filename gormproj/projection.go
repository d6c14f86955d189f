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
//
// The engine honours the naming strategy, TableName, serializers, Value, GormValue and Scan. It inserts a new model with a plain
// INSERT, so it never overwrites a row that it has not loaded. A read-only column, tagged gorm:"->", reaches Get and queries, but is zero
// to listeners. Register refuses a field that GORM would not store: an unexported one, one whose column another has taken, a map
// without a serializer, or a part that its serializer leaves out.
//
// # Children
//
// Has-one and has-many children are loaded, saved and removed with their parent, at any depth, and sorted by key. The engine sets their
// foreign key. Set the rest of the key in the listener, so that it is unique in the whole table, and tag an integer one
// gorm:"primaryKey;autoIncrement:false". Children with generated keys or hooks are refused, as are polymorphic and recursive ones.
// To preload a belongs-to or many-to-many field in your own queries, tag it gorm:"->;-:migration".
//
// # Column types
//
// After each event, each field has the value that its column would return:
//
//   - decimal(20,2), real and timestamptz(3) round it. On SQLite a decimal is a 64-bit integer or float, and is not rounded to its scale.
//   - char(n), uuid, jsonb and arrays get PostgreSQL's spelling. A float's negative zero may lose its sign.
//   - A time is cut to the microsecond, and put in UTC. PostgreSQL's timestamp keeps the instant, in the DSN's TimeZone or else UTC.
//   - A date column, or a datatypes.Date, has midnight UTC on the day that the time had in its own zone. SQLite keeps a time of day in a date column.
//
// This costs up to a query for each field and event for a GormValue that returns SQL, for rarer types such as inet and interval, and for
// fractions written as text to a numeric SQLite column. An event fails, and names the field or the key, if it leaves:
//
//   - a value that its column refuses, or that the field cannot read back;
//   - a decimal of which SQLite would lose a digit, as it can beyond 15 (use text);
//   - a value that changes again at each save and load, such as a datatypes.Time with a fraction of a second on PostgreSQL;
//   - a time in a timestamp column that the clocks show twice (use timestamptz);
//   - a value other than UpdatedAt that a trigger changes (tag it gorm:"->"); a table that has a trigger at Start is read back after each write;
//   - a key that its column would alter or take as equal to another's, as uuid and citext can.
//
// # Hooks
//
// GORM hooks run for each event, in GORM's order, and an error from one fails the event. They get the real transaction only for live
// rows. In a replay, in Latest and Lock, and in a downstream's copy, they get a dry-run handle. So AfterFind, BeforeSave, BeforeCreate
// and BeforeUpdate fail the event if they send a query. Use a [Lookup] or a [Join], or put a check in AfterSave.
//
// # Migrations
//
// Start uses GORM's migrator. When a field's type changes, the column is converted as the new code takes over, which fails if a value
// has no such form, or if a view uses the column. A size that would cut a stored text short is refused. A key's column is never converted, so Start
// refuses one that lacks the type which the key declares.
func Entity[M any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.Entity, reflect.TypeFor[M](), opts)
}

// JSON defines a projection that stores each M as a JSON document.
// Fields tagged `proj:"index"` also get an indexed column.
//
// The table is M's TableName, or else GORM's name for it plus "_json". It has the encoded key in _key, the document in _document (jsonb
// on PostgreSQL), and in _layout a record of the index columns that the row has. Start adds and fills a new index column, and queries use
// it once no process without it is left. Collections and nested structs cannot be indexed.
//
// Register refuses what JSON would lose: unexported fields, interfaces, channels, funcs, clashing names, and a marshaler without
// its unmarshaler. A model may nest 9,000 levels deep.
func JSON[M any](name string, opts ...Option) Definition {
	return newDefinition(name, site(), plan.JSON, reflect.TypeFor[M](), opts)
}

// InMemory defines a projection that stores nothing: each process replays the log at
// every start. Fields tagged `proj:"index"` are indexed for equality. A start replays its side-effect
// listeners too, so keep those in an [Effects] projection.
//
// Reads return copies, and [Partitions] has no effect. Pause, Rebuild and the calls on dead letters affect only the calling
// process, but every process follows the repairs of a stored upstream.
// Register refuses channels, funcs, unsafe pointers, and listeners that take a *gorm.DB.
//
// A stored downstream, or a chain with [Skip] or [Park], keeps copies as JSON. The model must then be fit for [JSON], and
// an event fails that leaves data in a field tagged `json:"-"`.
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
// func() M, or a func(Key) M for the type of M's key. The engine then sets the key field,
// and a listener that changes it fails.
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
//
// A projection may declare one key for each type. Of several that cover an event, the most specific wins: the concrete type beats an
// interface, and an interface beats one whose methods it includes. Two unrelated interfaces are an error.
//
// "this" is the event. A getter takes nothing, and returns a value and perhaps an error. "/" gives a float, so write int(Amount / 100).
// Legs[0].Account fails on an empty list, where first(Legs)?.Account skips the event. Collections may be nested, and their nil elements
// are dropped. Operators, let and these builtins are allowed:
//
//	Lists    all any concat count filter find findIndex findLast findLastIndex first flatten
//	         last len map none one reverse sort take uniq
//	Strings  hasPrefix hasSuffix indexOf join lastIndexOf lower replace split splitAfter
//	         string trim trimPrefix trimSuffix upper
//	Numbers  abs ceil float floor int max min round
//
// An expression may have 4 KiB. It is checked in every branch, for each concrete event type; only values behind an interface are checked
// on delivery. An event fails for:
//
//   - an encoded key above 1 KiB, or more than 100,000 keys;
//   - a string with NUL or invalid UTF-8, or a time outside the years 0 to 9999;
//   - an integer of 2^63 or more, or one that overflows the model's field; on a 32-bit platform also an operand beyond ±(2^31 − 1);
//   - reading through nil without "?.", or a getter or function that fails or panics.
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
//
// A listener may take the model's type or an interface of it, but one on any gets no states. Deleting an absent model publishes nothing,
// and a projection with a relation publishes at most one state of a model for an event. A soft-deleted model's states are marked Deleted.
//
// On a downstream's copies, only the listeners that take the model run, and a live-only one only while the downstream is live. So Register
// refuses PublishState beside a listener that takes a *gorm.DB: move that to an [Effects] projection. It also refuses a cycle. After a change of
// the upstream's code, an Effects downstream has only its copies rebuilt, or is outdated if it has [OnReset] and no [Version] has changed.
func PublishState() Option { return Option{func(d *plan.Definition) { d.Publish = true }} }

// Synchronous makes a commit with events wait until this projection has applied them, for
// at most Config.SynchronousTimeout. The commit succeeds even if the wait fails. It waits only in a started engine,
// and not for a table's intake, a view that is failing, or a rebuild whose old rows are kept up to date.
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
	// Skip records a dead letter for all of the event's keys, and goes on.
	Skip = Policy(plan.Skip)
	// Park records a dead letter, and holds later events for that key only.
	Park = Policy(plan.Park)
)

// OnError sets the projection's [Policy].
//
// The policy applies only to an event's own failures. Those are:
//
//   - a listener's error, panic, runtime.Goexit or missed deadline, and a payload that won't decode;
//   - a row that cannot be read, or that a constraint, a type or a trigger refuses;
//   - any other error in loading or saving a model, if the table still accepts another.
//
// A deadlock, a lock timeout, a full disk, a stale prepared statement, and a database that is busy, read-only or restarting are transient,
// even if a listener returns them. The engine goes by error codes, not by messages.
//
// A lost connection or transaction, a statement timeout, a limit of PostgreSQL's (54000), and the missed deadline of a listener that has sent
// SQL may be either. The engine then runs the event alone. It counts the attempt if that fails likewise without having waited for a lock, and
// the tables accept another model. For a lost connection, another must also have survived, three times in a row. With pgx that one
// is outside the pool. Another driver needs two free connections, and a pooler two to the server, or the projection stalls.
//
// Under Park, a failure with no key halts, and a deferred constraint may park all the event's keys. With [Partitions], only the failing
// partition halts, and each checks Config.MaxParked by itself. Skip is refused beside a [Group], a [Lookup] or [Lockable].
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
// It holds off while the projection or a downstream is paused. Each failure is logged, and counted in the letter's
// Attempts. An attempt holds up its partition, so give the listener's calls a short timeout.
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
// processes. Each key's events stay in order. n may change between runs, and the process that started last decides.
// A chain that changes the key, or has a relation or a [Lookup], cannot be partitioned.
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
//
// The sample has small cases from the log's beginning, middle and end, and some whole models. So it can also miss a threshold beyond 100
// members or events, in the history of a key that is no aggregate id, or on members that joined after their sixth event. It is cut short for
// functions that take more than about 1 ms.
//
// If it has lost events to a removal or to compaction, and no process has renewed it, up to 16 rows are compared with a replay, for 2 s
// at most. That gives no verdict where a replay may rightly differ: for a live-only or impure listener, rows that were accepted, an upstream with
// dead letters or published events, or a total below a compacted table that shows its members' order.
//
// If an event halts its rebuild, the old rows stay, and [RebuildProgress] has the error.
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
// A [Global] projection is rebuilt, as its name is its key.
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
