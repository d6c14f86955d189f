package gormproj

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// EventType ties a Go type to the name under which its events are stored.
type EventType struct{ declared event.Type }

// GoType returns the type whose values are the events, or nil for an [ObsoleteEvent].
func (t EventType) GoType() reflect.Type { return t.declared.Go }

// EventOption configures an [EventType].
type EventOption struct {
	formers []event.Former
	dropped []string
}

// Event declares the struct E as an event. Its payload is stored as JSON. The name
// is stored too, so it must stay when the Go type is renamed or moved.
//
// E may gain fields, or lose some. [New] refuses it if it does both, as a renamed field would be read
// as zero, or if a field changes its kind. A json tag keeps a field's stored name; see also [DroppedField].
//
// A type that was accepted once stays so, which allows a rollback. Events from before format 3 are judged by a sample.
//
// New also refuses a type that JSON would damage: one with an unexported or interface field, clashing names, or other fields
// beside an embedded time.Time. Listeners never see a field tagged `json:"-"`.
func Event[E any](name string, opts ...EventOption) EventType {
	t := EventType{event.Type{Name: name, Go: eventType(reflect.TypeFor[E]()), Site: site()}}
	for _, opt := range opts {
		t.declared.Formers = append(t.declared.Formers, opt.formers...)
		t.declared.Dropped = append(t.declared.Dropped, opt.dropped...)
	}
	return t
}

// FormerName reads the events that were stored under an earlier name as this type.
func FormerName(name string) EventOption {
	return EventOption{formers: []event.Former{{Name: name}}}
}

// Upcast reads the events stored under formerName as an Old, and converts them. When a
// payload changes shape, give the event a new name and upcast the old one. convert must be pure.
func Upcast[Old, E any](formerName string, convert func(Old) E) EventOption {
	former := event.Former{Name: formerName, From: reflect.TypeFor[Old](), To: reflect.TypeFor[E](), Func: convert}
	former.Upcast = func(old any) any { return new(convert(*old.(*Old))) }
	return EventOption{formers: []event.Former{former}}
}

// DroppedField says that fields which stored events have are gone for good, and were not renamed.
// A path has JSON names, as in "Address.Line2", and passes through arrays and maps.
func DroppedField(paths ...string) EventOption { return EventOption{dropped: paths} }

// ObsoleteEvent declares a stored name that nothing reads any more. Without it, a projection that
// has heard such events is refused, as they may merely have been renamed.
func ObsoleteEvent(name string) EventType {
	return EventType{event.Type{Name: name, Site: site(), Obsolete: true}}
}

// InferEvents returns known, plus a type for each sample and for each type that the
// projections' listeners and keys name. The added ones are named after their Go
// types, so this is for tests: a real log outlives such names.
func InferEvents(known []EventType, projections []Projection, samples ...any) []EventType {
	var models, wanted []reflect.Type
	for _, definition := range define(projections) {
		models, wanted = append(models, definition.Model), append(wanted, definition.Mentions()...)
	}
	for _, sample := range samples {
		if sample != nil {
			wanted = append(wanted, eventType(reflect.TypeOf(sample)))
		}
	}
	types := slices.Clone(known)
	for _, t := range wanted {
		if !slices.Contains(models, t) && !slices.ContainsFunc(types, func(other EventType) bool { return other.declared.Go == t }) {
			name := t.String()
			for slices.ContainsFunc(types, func(other EventType) bool { return other.declared.Name == name }) {
				name += "'"
			}
			types = append(types, EventType{event.Type{Name: name, Go: t, Site: site(), Assumed: t.Kind() == reflect.Interface}})
		}
	}
	return types
}

// eventType makes E and *E the same event.
func eventType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// site returns the file and line from which the app called site's caller.
func site() string {
	_, file, line, _ := runtime.Caller(2)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

// Append stores events in tx's transaction, or in one of their own if tx has none.
// They are delivered once it has committed, kept permanently, and replayed in rebuilds.
// Each takes the metadata on tx's context. If one is refused, none is stored: for a string that isn't
// UTF-8, nesting beyond 9,000 levels, a payload above 16 MiB or metadata above 64 KiB.
//
// In a listener, they also inherit the metadata of the event being handled, and record its id under [CauseKey].
// [WithMetadata] on the listener's context adds or overrides keys.
//
// The transaction may come from Transaction, Begin or a model hook. One whose commit the library cannot see is refused:
//
//   - On a handle from db.Connection, or one that was derived before [New] and not passed to it. Use [Transact] there.
//   - A *sql.Tx that was given to GORM. Begin with GORM instead, and give tx.Statement.ConnPool to the code that needs database/sql.
func Append(tx *gorm.DB, events ...any) error { return write("append", tx, eventlog.Appended, events) }

// Publish is [Append] for live-only events. They are delivered in order with the
// others, but never replayed, and are pruned Config.PublishGrace after every stored
// projection has passed them. One that has inherited metadata and handed it on is kept, as a redaction finds the later event by it.
func Publish(tx *gorm.DB, events ...any) error {
	return write("publish", tx, eventlog.Published, events)
}

func write(verb string, tx *gorm.DB, kind eventlog.Kind, events []any) error {
	records := make([]engine.Record, len(events))
	for i, e := range events {
		records[i].Event = e
	}
	return failed(verb, engine.Write(tx, kind, records))
}

// Record is an event with its identity, for [Import] and [Engine.Redact].
type Record struct {
	ID       string
	Time     time.Time
	Event    any
	Metadata Metadata
}

// Import is [Append] for historical events. Each record needs a Time, and an ID that is its own within its
// tenant. A record that was imported before is left out, even if it has been redacted since. It is an error
// if a different event has the ID. Listeners see imported events as they do in a rebuild.
//
// A repeat has the same time, type and payload, and the same values for the record's own Metadata. Metadata on the context is
// not compared, so put there what varies between runs. A redacted import is recognised by a 64-bit hash of its former
// name and payload. To copy a tenant to another database, import the records of its [Engine.Events].
//
// A transaction that imports an id waits for another that has imported it, which on PostgreSQL leaves a row in gormproj_locks.
// Above read committed, in a database that has an ingester, Import briefly takes a second connection.
func Import(tx *gorm.DB, records ...Record) error {
	converted := make([]engine.Record, len(records))
	for i, r := range records {
		converted[i] = r.internal()
	}
	return failed("import", engine.Write(tx, eventlog.Imported, converted))
}

// recordOf describes an entry of the log. value points to its event.
func recordOf(e *eventlog.Event, value any) (Record, error) {
	metadata, err := event.DecodeMetadata(e.Metadata)
	return Record{ID: e.ID, Time: time.UnixMicro(e.Micros).UTC(), Event: pointee(value), Metadata: metadata}, err
}

func (r Record) internal() engine.Record {
	return engine.Record{ID: r.ID, Time: r.Time, Event: r.Event, Metadata: r.Metadata}
}

func failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gormproj: %s: %w", verb, err)
}

// Metadata is stored with an event as JSON. Listeners get it back, live or replayed, as
// strings, bools, nil, []any, map[string]any, int64 for whole numbers (uint64 beyond
// that) and float64 for others. A struct that embeds [Meta] reads it into other types.
type Metadata map[string]any

// CauseKey is the [Metadata] key, "gormproj.causeId", that holds the id of the event whose listener appended this one.
const CauseKey = event.CauseKey

// Meta, when embedded, marks a struct as a listener parameter whose fields, each tagged
// `meta:"key"`, are read from the event's metadata. A pointer field is optional.
type Meta struct{}

// WithMetadata adds md to the metadata on ctx, which goes with the events
// that are appended in a transaction with that context.
func WithMetadata(ctx context.Context, md Metadata) context.Context {
	return event.WithMetadata(ctx, md)
}
