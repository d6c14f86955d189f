// Package event holds the registry of the app's event types, and encodes and decodes events and their
// metadata.
package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/keys"
)

// Limits on what one event may hold.
const (
	maxPayload  = 16 << 20
	maxMetadata = 64 << 10
	maxName     = 255
)

// Type is an event type as the app declared it.
type Type struct {
	Name    string
	Go      reflect.Type // never a pointer
	Formers []Former
	Site    string
	// Assumed marks an interface that a listener takes, and that need not match any registered event. Tests
	// use it, as they register only the events that they send.
	Assumed bool
	// Obsolete marks a stored name that nothing reads any more. Such a Type has no other field but its Site.
	Obsolete bool
	// Dropped are the paths of stored fields that the app has given up.
	Dropped []string
	// Forms has that of its own name, and then one for each of the Formers.
	Forms []Form
	// Moved is set by the engine's startup if some stored events have another aggregate id than the type gives them.
	Moved bool
	// Lacks is set then too. It has, by stored name, the fields that an earlier build may still write, and that the type would misread.
	Lacks map[string][]string

	// Rows is nil unless the events are a tracked table's changes.
	Rows *Rows

	aggregate  keys.Extractor // nil if it has no aggregate id
	id         idType
	severalIDs bool
}

// Former is an earlier name of a Type, under which old events are still stored.
type Former struct {
	Name string
	// Upcast, if set, turns a *From into a *To. The payload is then a From.
	Upcast   func(old any) any
	From, To reflect.Type
	// Func is the app's function in Upcast.
	Func any
}

// Names returns the type's name and its former ones.
func (t *Type) Names() []string {
	names := []string{t.Name}
	for _, former := range t.Formers {
		names = append(names, former.Name)
	}
	return names
}

// UpcastNames returns the former names whose events are upcast.
func (t *Type) UpcastNames() (names []string) {
	for _, former := range t.Formers {
		if former.Upcast != nil {
			names = append(names, former.Name)
		}
	}
	return names
}

// HasAggregateID reports whether the type declares an aggregate id.
func (t *Type) HasAggregateID() bool { return t.aggregate != nil }

// HasOneID reports whether its aggregate id is no list, and has the fields in that order. A simple id has none.
func (t *Type) HasOneID(fields []string) bool {
	return t.HasAggregateID() && !t.severalIDs && slices.Equal(t.id.fields, fields)
}

// MayHaveOtherIDs reports whether an event's aggregate ids may differ from the one that is stored with it.
func (t *Type) MayHaveOtherIDs() bool { return t.severalIDs || t.Moved || len(t.UpcastNames()) > 0 }

// Registry holds an engine's event types. Its Types do not change once the engine has been made.
type Registry struct {
	Types    []*Type
	Assumed  []reflect.Type
	byName   map[string]*Type
	byGo     map[reflect.Type]*Type
	obsolete map[string]bool
	rows     atomic.Pointer[[]*Type]
}

// NewRegistry checks the types, and reports every mistake among them.
func NewRegistry(types []Type) (*Registry, error) {
	r := &Registry{byName: map[string]*Type{}, byGo: map[reflect.Type]*Type{}, obsolete: map[string]bool{}}
	var problems []error
	for _, t := range types {
		if t.Obsolete {
			continue
		}
		if t.Go == nil {
			problems = append(problems, errors.New("gormproj: Config.Events holds a zero EventType: make it with gormproj.Event"))
			continue
		}
		for _, problem := range r.add(&t) {
			problems = append(problems, fmt.Errorf("gormproj: event %q (%s) at %s: %w", t.Name, t.Go, t.Site, problem))
		}
	}
	for _, t := range types {
		if t.Obsolete {
			problems = append(problems, r.addObsolete(t))
		}
	}
	return r, errors.Join(problems...)
}

func (r *Registry) addObsolete(t Type) error {
	r.obsolete[t.Name] = true
	err := CheckName(t.Name)
	if other := r.byName[t.Name]; other != nil {
		err = fmt.Errorf("%s at %s still reads it: remove one or the other", other.Go, other.Site)
	}
	if err != nil {
		return fmt.Errorf("gormproj: ObsoleteEvent(%.300q) at %s: %w", t.Name, t.Site, err)
	}
	return nil
}

func (r *Registry) add(t *Type) (problems []error) {
	other := r.byGo[t.Go]
	switch {
	case t.Assumed:
		r.Assumed = append(r.Assumed, t.Go)
		return nil
	case t.Go.Kind() != reflect.Struct:
		return []error{errors.New("an event must be a struct: register each concrete type")}
	case other != nil && other.Name == t.Name && len(other.Formers)+len(t.Formers) == 0 && slices.Equal(other.Dropped, t.Dropped):
		return nil // two modules may each register what they use
	case other != nil:
		return []error{fmt.Errorf("the type is already registered as %q at %s: register it once, with FormerName for an old name", other.Name, other.Site)}
	}
	for _, name := range t.Names() {
		if err := CheckName(name); err != nil {
			problems = append(problems, err)
		} else if _, isRow := TableOf(name); isRow {
			problems = append(problems, fmt.Errorf("names that begin with %q are the library's: choose another", rowPrefix))
		} else if other := r.byName[name]; other != nil {
			problems = append(problems, fmt.Errorf("the name %q is taken by %s at %s: choose another", name, other.Go, other.Site))
		}
		r.byName[name] = t
	}
	for _, former := range t.Formers {
		if former.Upcast != nil && former.To != t.Go {
			problems = append(problems, fmt.Errorf("the upcaster for %q returns %s: it must return %s", former.Name, former.To, t.Go))
		}
	}
	if err := t.findAggregateID(); err != nil && !errors.Is(err, keys.ErrNoKey) {
		problems = append(problems, err)
	}
	r.Types, r.byGo[t.Go] = append(r.Types, t), t
	return slices.Concat(problems, jsonsafe.Inspect(t.Go).Damage, t.describeForms())
}

func (t *Type) findAggregateID() error {
	extract, id, several, err := keys.AggregateID(t.Go)
	if err != nil {
		return err
	}
	t.aggregate, t.id, t.severalIDs = extract, describeID(id), several
	return nil
}

// CheckName checks a name or an id that will be stored.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%.300q must be 1 to %d bytes of UTF-8 text", name, maxName)
	}
	return nil
}

// Named returns the type with the given name or former name, or nil.
func (r *Registry) Named(name string) *Type {
	for _, t := range r.rowTypes() {
		if t.Name == name {
			return t
		}
	}
	return r.byName[name]
}

// Names returns all that have a type or are obsolete, sorted.
func (r *Registry) Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(r.byName)), maps.Keys(r.obsolete))))
}

// Lacks reports whether the app has said nothing of the stored name. It need say nothing of a table that it no longer tracks.
func (r *Registry) Lacks(name string) bool {
	_, isRow := TableOf(name)
	return r.byName[name] == nil && !r.obsolete[name] && !isRow
}

// Encoded is an event ready to be stored.
type Encoded struct {
	Name      string
	Aggregate *string
	Payload   string
	// Form is the ID of the Form that wrote it. It is 0 for an event from another log or an earlier release, and unless it was asked for.
	Form int64
}

// Encode encodes an E or *E.
func (r *Registry) Encode(event any) (Encoded, error) {
	value := reflect.Indirect(reflect.ValueOf(event))
	if !value.IsValid() {
		return Encoded{}, errors.New("the event is nil")
	}
	t := r.byGo[value.Type()]
	if value.Kind() == reflect.Slice {
		return Encoded{}, fmt.Errorf("%s is a slice, not an event: pass the events one by one, or a []any followed by three dots", value.Type())
	} else if t == nil {
		return Encoded{}, fmt.Errorf(`%[1]s is not a registered event: add gormproj.Event[%[1]s]("name") to Config.Events or fxmodule.Events`, value.Type())
	}
	pointer := reflect.New(t.Go) // so that marshalers on *E are used
	pointer.Elem().Set(value)
	payload, err := jsonsafe.Marshal(pointer.Interface())
	if err == nil && len(payload) > maxPayload {
		err = fmt.Errorf("its payload of %d bytes is over the limit of 16 MiB", len(payload))
	}
	encoded := Encoded{Name: t.Name, Payload: string(payload), Form: t.Forms[0].ID}
	if err == nil && t.aggregate != nil {
		var ids []string
		ids, err = t.aggregate(pointer.Interface(), nil, nil)
		if len(ids) > 0 {
			encoded.Aggregate = &ids[0]
		}
	}
	if err != nil {
		return Encoded{}, fmt.Errorf("event %s: %w", t.Name, err)
	}
	return encoded, nil
}

// Decode returns a *E from a payload that was stored under name.
func (t *Type) Decode(name string, payload []byte) (event any, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
		if err != nil {
			event, err = nil, fmt.Errorf("decode %s: %w", name, err)
		}
	}()
	for _, path := range t.Lacks[name] {
		if layout.Observe(payload).Has(path) {
			return nil, fmt.Errorf("an earlier build has stored it with the field %[1]q, which the type lacks: read it with a json tag or an Upcast, or add gormproj.DroppedField(%[1]q)", path)
		}
	}
	for _, former := range t.Formers {
		if former.Name == name && former.Upcast != nil {
			old := reflect.New(former.From).Interface()
			if err := json.Unmarshal(payload, old); err != nil {
				return nil, err
			}
			return former.Upcast(old), nil
		}
	}
	event = reflect.New(t.Go).Interface()
	return event, json.Unmarshal(payload, event)
}
