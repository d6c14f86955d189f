package keys

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// An Extractor appends the distinct encoded keys of an event, in order, to
// into. The event is a pointer to the struct type it was resolved for, and
// record is passed on to a [Func]. No keys means that the event is skipped. On
// an error, which is what a panic in the application's code becomes, into is
// returned as it came. An Extractor is safe for concurrent use.
type Extractor func(event, record any, into []string) ([]string, error)

// A finder is an Extractor without its checks.
type finder func(event reflect.Value, record any, into []string) ([]string, error)

// finder finds keys in the event alone.
func (c collector) finder() finder {
	return func(event reflect.Value, _ any, into []string) ([]string, error) { return c(event, into) }
}

// Resolve works out how to key events of a struct type. The first of these applies:
//
//  1. the most specific declaration that covers the type, which it also returns;
//  2. if the event is a read model with the key upstream, that key;
//  3. the event's own key: the field tagged `proj:"aggregateId"`, or else the
//     result of a method AggregateID, or else the fields tagged `gorm:"primaryKey"`.
//
// The keys must fit target. If that is nil any key will do, and is encoded by
// its own type. The error wraps [ErrNoKey] only if nothing applies.
func Resolve(event reflect.Type, declared []Declaration, target, upstream *Space) (Extractor, *Declaration, error) {
	event = pointee(event)
	if event == nil || event.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("%v has %w: only a struct can be keyed", event, ErrNoKey)
	}
	d, err := mostSpecific(declared, event)
	if err != nil {
		return nil, nil, err
	}
	var (
		origin  string
		collect collector
		find    finder
	)
	switch {
	case d != nil:
		origin = d.name()
		find, err = d.finder(event, target)
	case upstream != nil:
		origin = "inherited key"
		collect, err = fieldsCollector(event, upstream.fields, target)
		find = collect.finder()
	default:
		origin, collect, err = ownKey(event, target)
		find = collect.finder()
	}
	if origin == "" {
		return nil, nil, fmt.Errorf("%v has %w: tag a field `proj:\"aggregateId\"`, or %s", event, ErrNoKey, declareKey(event))
	}
	origin = fmt.Sprintf("%s for %v", origin, event)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", origin, err)
	}
	return extractor(event, origin, find), d, nil
}

// ownKeySource finds where an event keeps its own key: in fields, in a method, or nowhere.
func ownKeySource(event reflect.Type) ([]field, *reflect.Method, error) {
	all := fieldsOf(event)
	tagged := shallowest(where(all, func(f field) bool {
		return slices.Contains(strings.Split(f.Tag.Get("proj"), ","), "aggregateId")
	}))
	if len(tagged) > 1 {
		return nil, nil, fmt.Errorf("fields %s are all tagged: keep one tag, or %s",
			strings.Join(names(tagged), ", "), declareKey(event))
	}
	if len(tagged) == 1 {
		return tagged, nil, nil
	}
	if method, ok := reflect.PointerTo(event).MethodByName("AggregateID"); ok {
		return nil, &method, nil
	}
	return taggedPrimary(all), nil, nil
}

// ownKey returns an empty origin if the event has no key of its own.
func ownKey(event reflect.Type, target *Space) (origin string, _ collector, _ error) {
	fields, method, err := ownKeySource(event)
	switch {
	case err != nil:
		return "aggregate id", nil, err
	case method != nil:
		collect, err := methodCollector(event, *method, target)
		return "method AggregateID", collect, err
	case len(fields) == 0:
		return "", nil, nil
	}
	origin = "key field " + strings.Join(names(fields), ", ")
	for _, f := range fields {
		switch {
		case !f.IsExported() && !f.embedded:
			return origin, nil, fmt.Errorf("%s is unexported, so it is not stored with the event: export it", f.Name)
		case f.unstored:
			return origin, nil, fmt.Errorf("`json:\"-\"` keeps %s from being stored with the event: remove that tag", f.Name)
		}
	}
	collect, err := fieldsCollector(event, fields, target)
	return origin, collect, err
}

// taggedPrimary leaves out a tagged struct whose own fields are tagged too.
func taggedPrimary(all []field) []field {
	tagged := where(all, func(f field) bool { return f.primary })
	return where(tagged, func(f field) bool {
		return !slices.ContainsFunc(tagged, func(g field) bool {
			return len(g.Index) > len(f.Index) && slices.Equal(g.Index[:len(f.Index)], f.Index)
		})
	})
}

// fieldsCollector takes one field as the key, whatever its name, and several
// as the parts of a composite.
func fieldsCollector(event reflect.Type, fields []field, target *Space) (collector, error) {
	if len(fields) > 1 {
		encode, err := target.fieldsEncoder(fields)
		return encode.collect, target.explainMismatch(err, changeEither(event))
	}
	index := fields[0].Index
	collect, err := target.collector(fields[0].Type, 0)
	return func(v reflect.Value, into []string) ([]string, error) {
		return collect(fieldAt(v, index), into)
	}, target.explainMismatch(err, changeEither(event))
}

func methodCollector(event reflect.Type, method reflect.Method, target *Space) (collector, error) {
	get, err := getter(event, method)
	if err != nil {
		return nil, err
	}
	collect, err := target.collector(get.typ, 0)
	return func(v reflect.Value, into []string) ([]string, error) {
		id, err := get.read(v.Elem())
		if err != nil {
			return into, err
		}
		return collect(id, into)
	}, target.explainMismatch(err, changeEither(event))
}

func declareKey(event reflect.Type) string {
	return fmt.Sprintf("declare gormproj.Key[%v](\"...\")", event)
}

func changeEither(event reflect.Type) string { return "change one of them, or " + declareKey(event) }

// explainMismatch adds the wanted type and the fix to a type error, if there is one.
func (s *Space) explainMismatch(err error, fix string) error {
	if err == nil || s == nil {
		return err
	}
	return fmt.Errorf("%w; %s: %s", err, s.wanted(), fix)
}

// extractor wraps a collector in what every source of keys shares.
func extractor(event reflect.Type, origin string, find finder) Extractor {
	pointer := reflect.PointerTo(event)
	extract := func(e, record any, into []string) (keys []string, err error) {
		defer recoverTo(&err)
		v := reflect.ValueOf(e)
		if reflect.TypeOf(e) != pointer || v.IsNil() {
			return nil, fmt.Errorf("the event is %T, not a non-nil %v", e, pointer)
		}
		keys, err = find(v, record, into)
		if err != nil || len(keys)-len(into) < 2 {
			return keys, err
		}
		added, err := distinct(keys[len(into):])
		return keys[:len(into)+len(added)], err
	}
	return func(e, record any, into []string) ([]string, error) {
		keys, err := extract(e, record, into)
		if err != nil {
			return into, fmt.Errorf("%s: %w", origin, err)
		}
		return keys, nil
	}
}
