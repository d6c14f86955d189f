// Package listener checks the signatures of the app's listener functions, and calls them with the arguments
// that they ask for.
package listener

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// Mode says why an event is being delivered to a projection. The values are part of the stored format.
type Mode int

// The modes, from the newest events to the oldest. never is a SkipFrom that skips no mode.
const (
	Live     Mode = iota
	Backlog       // committed while no process ran the projection
	Rebuild       // imported, or older than the projection
	Repeated      // seen before, so its side effects have happened
	never
)

// Call holds everything from which a listener's arguments are built.
type Call struct {
	Context context.Context
	Tx      *gorm.DB
	Event   *eventlog.Event
	// Value points to the event or, for a listener of an upstream projection, to the upstream's model.
	Value   any
	Deleted bool // Value is the last state of an upstream model that was deleted
	Mode    Mode
	Model   any
	// View points to what a Lookup has found, or is nil.
	View any
	// Key is the encoded key, or nil if there is none. Keys.KeyValue decodes it.
	Key  *string
	Keys interface{ KeyValue(key string) any }
}

// Argument builds one of a listener's arguments.
type Argument func(*Call) (reflect.Value, error)

// Listener is one of a projection's functions.
type Listener struct {
	Site     string
	Order    int
	Delete   bool
	Cascade  bool       // it deletes if its event is the last state of a deleted model
	Lookup   *Reference // nil unless it is a Lookup
	SkipFrom Mode       // the listener is skipped in this mode and in all greater ones

	// Event is the type of the event parameter. Model is nil if it takes none.
	Event, Model  reflect.Type
	Context, Gorm bool // whether it takes a context.Context, and a *gorm.DB

	// Func is the app's function. If Arguments is set, Bind inspects Func's parameters by reflection.
	Func      any
	Arguments func(reflect.Type) (Argument, error)

	call func(c *Call, event any) error
}

// Typed returns a listener that needs no reflection.
func Typed[E, M any](fold func(E, *M), site string) *Listener {
	l := &Listener{Site: site, SkipFrom: never, Func: fold, Event: reflect.TypeFor[E](), Model: reflect.TypeFor[M]()}
	if fold != nil {
		l.call = func(c *Call, event any) error {
			fold(As[E](event), c.Model.(*M))
			return nil
		}
	}
	return l
}

// As returns an event, which the engine holds by pointer, as an E.
func As[E any](event any) E {
	if pointer, ok := event.(*E); ok {
		return *pointer
	}
	// Give an interface the struct rather than the pointer where possible, so that the app's type switch
	// can say "case E" and not "case *E".
	if reflect.TypeFor[E]().Kind() == reflect.Interface {
		if value, ok := reflect.ValueOf(event).Elem().Interface().(E); ok {
			return value
		}
	}
	return event.(E)
}

// Reflected returns a listener for a function with any supported signature. arguments builds the parameters
// whose types the public package defines, and returns nil for other types.
func Reflected(fn any, site string, arguments func(reflect.Type) (Argument, error)) *Listener {
	return &Listener{Site: site, SkipFrom: never, Func: fn, Arguments: arguments}
}

// Bind checks the listener against a projection's model type, and returns a copy that can be called. model
// is nil for a projection without one.
func (l Listener) Bind(model reflect.Type) (*Listener, error) {
	switch {
	case l.Arguments != nil:
		if err := l.reflect(model); err != nil {
			return nil, err
		}
	case l.call == nil:
		return nil, errors.New("is nil: pass a function")
	case model == nil:
		return nil, fmt.Errorf("takes *%s, but an Effects projection has no model: use Listen", l.Model)
	case l.Model != model:
		return nil, fmt.Errorf("takes *%s, but the projection's model is %s", l.Model, model)
	}
	if l.Cascade && l.Model == nil {
		return nil, errors.New("is marked Cascade, so it must take the model")
	}
	if l.Delete && l.Model == nil {
		return nil, errors.New("is marked Delete, so it must take the model")
	}
	if subject := l.Subject(); subject.Kind() != reflect.Struct && l.Event.Kind() != reflect.Interface {
		return nil, fmt.Errorf("takes %s, which cannot be an event: take a struct or an interface", l.Event)
	}
	return &l, nil
}

func (l *Listener) reflect(model reflect.Type) error {
	fn := reflect.ValueOf(l.Func)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return fmt.Errorf("is %#v: pass a function", l.Func)
	}
	t := fn.Type()
	if t.IsVariadic() || t.NumOut() > 1 || t.NumOut() == 1 && t.Out(0) != reflect.TypeFor[error]() {
		return errors.New("must have fixed parameters, and return nothing or error")
	}
	arguments := make([]Argument, t.NumIn())
	seen := map[reflect.Type]bool{}
	for i := range arguments {
		if seen[t.In(i)] {
			return fmt.Errorf("takes %s twice: remove one", t.In(i))
		}
		seen[t.In(i)] = true
		argument, err := l.argument(t.In(i), model)
		if err != nil {
			return err
		}
		arguments[i] = argument
	}
	if l.Event == nil {
		return errors.New("takes no event: add a parameter of the event's type")
	}
	l.call = func(c *Call, event any) (err error) {
		in := make([]reflect.Value, len(arguments))
		for i, argument := range arguments {
			if argument == nil {
				in[i] = l.eventArgument(event)
				continue
			}
			in[i], err = argument(c)
			if err != nil {
				return err
			}
		}
		if out := fn.Call(in); len(out) > 0 && !out[0].IsNil() {
			return out[0].Interface().(error)
		}
		return nil
	}
	return nil
}

// eventArgument returns the struct that event points to if the listener can take that, and otherwise the pointer.
func (l *Listener) eventArgument(event any) reflect.Value {
	pointer := reflect.ValueOf(event)
	if pointer.Elem().Type().AssignableTo(l.Event) {
		return pointer.Elem()
	}
	return pointer
}

// argument returns the builder for a parameter of type t, and records what the listener takes. It returns
// nil for the event parameter.
func (l *Listener) argument(t, model reflect.Type) (Argument, error) {
	switch {
	case model != nil && t == reflect.PointerTo(model):
		l.Model = model
		return func(c *Call) (reflect.Value, error) { return reflect.ValueOf(c.Model), nil }, nil
	case t == reflect.TypeFor[context.Context]():
		l.Context = true
		return func(c *Call) (reflect.Value, error) { return reflect.ValueOf(c.Context), nil }, nil
	case t == reflect.TypeFor[*gorm.DB]():
		l.Gorm = true
		return func(c *Call) (reflect.Value, error) { return reflect.ValueOf(c.Tx), nil }, nil
	}
	if argument, err := l.Arguments(t); argument != nil || err != nil {
		return argument, err
	}
	switch {
	case l.Event == nil:
		l.Event = t
		return nil, nil
	case t == model || l.Event == model:
		return nil, fmt.Errorf("takes %[1]s by value, so its changes would be lost: take *%[1]s", model)
	}
	return nil, fmt.Errorf("takes both %s and %s as its event: the other parameters can be the model's pointer, context.Context, *gorm.DB, Metadata, Delivery or a struct that embeds Meta", l.Event, t)
}

// Subject is the event parameter's type, without its pointer.
func (l *Listener) Subject() reflect.Type {
	if l.Event.Kind() == reflect.Pointer {
		return l.Event.Elem()
	}
	return l.Event
}

// Accepts reports whether the listener runs for events of the struct type.
func (l *Listener) Accepts(event reflect.Type) bool {
	return l.Subject() == event || l.Event.Kind() == reflect.Interface && reflect.PointerTo(event).Implements(l.Event)
}

// LiveOnly reports whether rebuilds skip the listener.
func (l *Listener) LiveOnly() bool { return l.SkipFrom <= Rebuild }

// FoldsLiveOnly reports whether it makes changes to the models that no replay repeats.
func (l *Listener) FoldsLiveOnly() bool { return l.Model != nil && l.LiveOnly() }

// Replayed reports whether a replay runs the listener on the models.
func (l *Listener) Replayed() bool { return l.Model != nil && !l.LiveOnly() }

// MayQuery reports whether the listener takes the model, and could send SQL.
func (l *Listener) MayQuery() bool { return l.Model != nil && (l.Context || l.Gorm) }

// For returns the function that calls the listener with events of the struct type. Where that must copy
// the event and the listener is pure, shared is the same without the copy.
func (l *Listener) For(event reflect.Type) (call, shared func(*Call) error) {
	asItIs := func(c *Call) error { return l.call(c, c.Value) }
	if deep.Flat(event) && (l.Event == event || l.Event.Kind() == reflect.Interface && event.Implements(l.Event)) {
		return asItIs, nil
	}
	if !l.MayQuery() && !l.LiveOnly() {
		shared = asItIs
	}
	// The event contains pointers, slices or maps, and other listeners share it. Pass a copy, as a model
	// might keep part of it and change that later.
	return func(c *Call) error { return l.call(c, deep.Copy(c.Value)) }, shared
}

// Compare orders the listeners of one event. A stable sort leaves ties as declared.
func Compare(a, b *Listener) int {
	return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.specificity(), b.specificity()), cmp.Compare(a.Subject().Name(), b.Subject().Name()))
}

// specificity is greater for a narrower event parameter: an interface with more methods, and above all a
// concrete type.
func (l *Listener) specificity() int {
	if l.Event.Kind() == reflect.Interface {
		return l.Event.NumMethod()
	}
	return 1 << 30
}
