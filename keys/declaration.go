package keys

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Declaration says how to key one event type, or every event that implements
// an interface.
type Declaration struct {
	event reflect.Type
	site  string

	source string // of an Expression

	result      reflect.Type // of a Func
	fn          func(event, record any) (any, error)
	readsRecord bool
}

// Expression declares a key as an expr-lang expression rooted at the event,
// which is a struct, a pointer to one, or an interface. Errors quote site, such
// as "summary.go:31".
func Expression(event reflect.Type, source, site string) Declaration {
	return Declaration{event: pointee(event), site: site, source: source}
}

// Func declares a key as a function that returns a value of type result. It gets the arguments of the
// [Extractor]: a pointer to the concrete event, and the record, which it may use only if readsRecord is set.
func Func(event, result reflect.Type, fn func(event, record any) (any, error), readsRecord bool, site string) Declaration {
	if result == nil {
		result = anyType
	}
	return Declaration{event: pointee(event), site: site, result: result, fn: fn, readsRecord: readsRecord}
}

// Event returns the type that d was declared for, without its pointer.
func (d Declaration) Event() reflect.Type { return d.event }

// Source returns the text of an [Expression], and "" for a [Func].
func (d Declaration) Source() string { return d.source }

// ReadsRecord reports whether the key depends on more than the event's value.
func (d Declaration) ReadsRecord() bool { return d.readsRecord }

// Check returns every mistake in one projection's declarations that can be found without knowing its
// events.
func Check(declared []Declaration) error {
	var errs []error
	for i, d := range declared {
		if err := d.check(); err != nil {
			errs = append(errs, fmt.Errorf("%s for %v: %w", d.name(), d.event, err))
		}
		if first := slices.IndexFunc(declared[:i], func(e Declaration) bool { return e.event == d.event }); first >= 0 {
			errs = append(errs, duplicate(declared[first], d))
		}
	}
	return errors.Join(errs...)
}

func duplicate(a, b Declaration) error {
	return fmt.Errorf("two keys are declared for %v, at %s and %s: remove one", a.event, a.site, b.site)
}

func (d Declaration) check() (err error) {
	switch {
	case d.event == nil || d.event.Kind() != reflect.Struct && d.event.Kind() != reflect.Interface:
		err = errors.New("an event must be a struct or an interface")
	case d.result == nil:
		_, err = parse(d.source)
	case d.fn == nil:
		err = errors.New("the function is nil")
	default:
		_, err = (*Space)(nil).collector(d.result, 0)
	}
	return err
}

func (d Declaration) name() string {
	const quoted = 80
	switch {
	case d.readsRecord:
		return "KeyWith at " + d.site
	case d.result != nil:
		return "KeyFunc at " + d.site
	case len(d.source) > quoted:
		return fmt.Sprintf("Key %.*q... at %s", quoted, d.source, d.site)
	}
	return fmt.Sprintf("Key %q at %s", d.source, d.site)
}

// finder builds the finder of d's keys for one event type.
func (d Declaration) finder(event reflect.Type, target *Space) (finder, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if d.result == nil {
		collect, err := compile(d.source, event, target)
		return collect.finder(), err
	}
	collect, err := target.collector(d.result, 0)
	if err != nil {
		return nil, target.explainMismatch(err, "return that type")
	}
	return func(event reflect.Value, record any, into []string) ([]string, error) {
		result, err := d.fn(event.Interface(), record)
		if err != nil {
			return into, err
		}
		return collect(reflect.ValueOf(result), into)
	}, nil
}

// covers reports whether d applies to every value of t.
func (d Declaration) covers(t reflect.Type) bool {
	if d.event == nil || d.event.Kind() != reflect.Interface {
		return d.event == t
	}
	return t.Implements(d.event) || reflect.PointerTo(t).Implements(d.event)
}

// mostSpecific returns the declaration that keys event, or nil if none covers it.
func mostSpecific(declared []Declaration, event reflect.Type) (*Declaration, error) {
	var best []Declaration
	for _, d := range declared {
		narrower := func(e Declaration) bool { return e.covers(event) && d.covers(e.event) && !e.covers(d.event) }
		if d.covers(event) && !slices.ContainsFunc(declared, narrower) {
			best = append(best, d)
		}
	}
	switch {
	case len(best) == 0:
		return nil, nil
	case len(best) == 1:
		return &best[0], nil
	case best[0].event == best[1].event:
		return nil, duplicate(best[0], best[1])
	}
	candidates := make([]string, len(best))
	for i, d := range best {
		candidates[i] = fmt.Sprintf("%v at %s", d.event, d.site)
	}
	return nil, fmt.Errorf("the key of %v is ambiguous between those for %s: declare gormproj.Key[%[1]v](\"...\") to choose",
		event, strings.Join(candidates, " and "))
}
