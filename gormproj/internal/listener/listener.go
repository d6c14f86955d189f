// Package listener turns the app's functions into calls that the engine can make.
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

// Mode says how fresh an event is to a projection. The values are stored.
type Mode int

// The modes, from fresh to old.
const (
	Live    Mode = iota
	Backlog      // committed while no process ran the projection
	Rebuild      // seen before, imported, or older than the projection
	never
)

// Call is what a listener's arguments are made from.
type Call struct {
	Context context.Context
	Tx      *gorm.DB
	Event   *eventlog.Event
	// Value points to the event, or to the upstream model that stands in for it.
	Value   any
	Deleted bool // Value is a final state
	Mode    Mode
	Model   any
	// Key is nil if the listener has none. Keys gives it its type.
	Key  *string
	Keys interface{ KeyValue(key string) any }
}

// Argument makes one argument.
type Argument func(*Call) (reflect.Value, error)

// Listener is one of a projection's functions.
type Listener struct {
	Site     string
	Order    int
	Delete   bool
	SkipFrom Mode // it is skipped in this mode and in older ones

	// Event is the type of the event parameter. Model is nil if it takes none.
	Event, Model  reflect.Type
	Context, Gorm bool // it takes these

	// Func is the app's function. If Arguments is set, Bind takes it apart.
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
	// An interface gets the value where it can, so that type switches need no stars.
	if reflect.TypeFor[E]().Kind() == reflect.Interface {
		if value, ok := reflect.ValueOf(event).Elem().Interface().(E); ok {
			return value
		}
	}
	return event.(E)
}

// Reflected returns a listener of any shape. arguments knows the parameter types
// that the public package defines, and returns nil for others.
func Reflected(fn any, site string, arguments func(reflect.Type) (Argument, error)) *Listener {
	return &Listener{Site: site, SkipFrom: never, Func: fn, Arguments: arguments}
}

// Bind returns the listener as it applies to a projection of the model, which may be nil.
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
		var err error
		if seen[t.In(i)] {
			return fmt.Errorf("takes %s twice: remove one", t.In(i))
		}
		seen[t.In(i)] = true
		if arguments[i], err = l.argument(t.In(i), model); err != nil {
			return err
		}
	}
	if l.Event == nil {
		return errors.New("takes no event: add a parameter of the event's type")
	}
	l.call = func(c *Call, event any) (err error) {
		in := make([]reflect.Value, len(arguments))
		for i, argument := range arguments {
			if argument != nil {
				if in[i], err = argument(c); err != nil {
					return err
				}
			} else if in[i] = reflect.ValueOf(event); in[i].Elem().Type().AssignableTo(l.Event) {
				in[i] = in[i].Elem()
			}
		}
		if out := fn.Call(in); len(out) > 0 && !out[0].IsNil() {
			return out[0].Interface().(error)
		}
		return nil
	}
	return nil
}

// argument returns nil for the event.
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

// For returns the function that calls the listener with events of the struct type.
func (l *Listener) For(event reflect.Type) func(*Call) error {
	if deep.Flat(event) && (l.Event == event || l.Event.Kind() == reflect.Interface && event.Implements(l.Event)) {
		return func(c *Call) error { return l.call(c, c.Value) }
	}
	// Others see the same event, and a model that kept part of it might change that part later.
	return func(c *Call) error { return l.call(c, deep.Copy(c.Value)) }
}

// Compare orders the listeners of one event. A stable sort leaves ties as declared.
func Compare(a, b *Listener) int {
	return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.specificity(), b.specificity()), cmp.Compare(a.Subject().Name(), b.Subject().Name()))
}

func (l *Listener) specificity() int {
	if l.Event.Kind() == reflect.Interface {
		return l.Event.NumMethod()
	}
	return 1 << 30
}
