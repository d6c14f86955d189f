package listener

import "reflect"

// Reference is how the app has asked for an upstream's model.
type Reference struct {
	// Upstream is the model's type, and View the type in which the app takes it.
	Upstream, View reflect.Type
	// Expression gives the model's key.
	Expression string
	Site       string
}

// LookingUp is Typed for a listener that also takes a view of an upstream's model.
func LookingUp[E, V, M any](fold func(E, V, *M), reference Reference) *Listener {
	l := Typed[E, M](nil, reference.Site)
	l.Func, l.Lookup = fold, &reference
	if fold != nil {
		l.call = func(c *Call, event any) error {
			fold(As[E](event), View[V](c.View), c.Model.(*M))
			return nil
		}
	}
	return l
}

// View returns a view, which the engine holds by pointer, as a V. Nil gives the zero value.
func View[V any](pointer any) V {
	if value, ok := pointer.(*V); ok {
		return *value
	}
	view, _ := pointer.(V)
	return view
}

// IsNil reports whether a Typed listener was given no function.
func (l *Listener) IsNil() bool { return l.call == nil }
