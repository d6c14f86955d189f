package keys

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// An encoder encodes one key, or one part of a key, from a value of the type it was built for. Type errors
// are reported when it is built. A nil value gives errNil.
type encoder func(reflect.Value) (string, error)

func (e encoder) safely(v reflect.Value) (key string, err error) {
	defer recoverTo(&err)
	return e(v)
}

var encodeAny = dynamicEncoder((*Space)(nil).keyEncoder)

// Encode encodes one key by the value's own type, as an [Extractor] without a
// target does.
func Encode(key any) (string, error) {
	return encodeAny.safely(reflect.ValueOf(key))
}

// keyEncoder builds the encoder of a whole key.
func (s *Space) keyEncoder(t reflect.Type) (encoder, error) {
	t = indirectType(t)
	switch {
	case t.Kind() == reflect.Interface:
		return dynamicEncoder(s.keyEncoder), nil
	case t == recordType:
		return s.recordEncoder(), nil
	case isComposite(t):
		encode, err := s.fieldsEncoder(valueFields(t))
		if err != nil {
			return nil, fmt.Errorf("%v: %w", t, err)
		}
		return encode, nil
	case s != nil && len(s.fields) > 1:
		return nil, fmt.Errorf("%v does not fit a composite key", t)
	}
	return partEncoder(t, s.partType(0))
}

// fieldsEncoder builds the encoder of a key that is spread over a struct's fields.
func (s *Space) fieldsEncoder(fields []field) (encoder, error) {
	order, err := s.match(names(fields))
	if err != nil {
		return nil, err
	}
	parts := make([]encoder, len(order))
	for i, from := range order {
		f := fields[from]
		encode, err := partEncoder(f.Type, s.partType(i))
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		parts[i] = func(v reflect.Value) (string, error) { return encode(fieldAt(indirect(v), f.Index)) }
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return func(v reflect.Value) (string, error) {
		return encodeParts(len(parts), func(i int) (string, error) { return parts[i](v) })
	}, nil
}

func (s *Space) recordEncoder() encoder {
	return func(v reflect.Value) (string, error) {
		r, _ := reflect.TypeAssert[record](indirect(v))
		order, err := s.match(r.names)
		if err != nil {
			return "", err
		}
		return encodeParts(len(order), func(i int) (string, error) {
			part := indirect(reflect.ValueOf(r.values[order[i]]))
			if !part.IsValid() {
				return "", errNil
			}
			encode, err := partEncoder(part.Type(), s.partType(i))
			if err != nil {
				return "", fmt.Errorf("field %s: %w", r.names[order[i]], err)
			}
			return encode(part)
		})
	}
}

func encodeParts(n int, part func(int) (string, error)) (string, error) {
	parts := make([]string, 0, 4)
	for i := range n {
		text, err := part(i)
		if err != nil {
			return "", err
		}
		parts = append(parts, text)
	}
	return joinParts(parts)
}

// partEncoder builds the encoder of a scalar that must fit want, unless that is nil.
func partEncoder(t, want reflect.Type) (encoder, error) {
	t = indirectType(t)
	c := classOf(t)
	date := want != nil && isDate(want)
	switch {
	case t.Kind() == reflect.Interface:
		return dynamicEncoder(func(t reflect.Type) (encoder, error) { return partEncoder(t, want) }), nil
	case want == nil && c == notScalar:
		return nil, notAKey(t)
	case want == nil:
		want = t
	case !fits(t, want):
		return nil, fmt.Errorf("%v does not fit %v", t, want)
	}
	return func(v reflect.Value) (string, error) {
		v = indirect(v)
		if !v.IsValid() {
			return "", errNil
		}
		if date {
			v = reflect.ValueOf(midnightUTC(v))
		}
		key, err := c.format(v)
		switch {
		case err != nil:
			return "", err
		case c == integerClass:
			n, _ := integer(v) // format has checked it
			return key, checkRange(n, want)
		case c == bytesClass:
			return key, checkSize(v.Len(), want)
		}
		return key, nil
	}, nil
}

func notAKey(t reflect.Type) error {
	return fmt.Errorf("%v cannot be a key: use a string, integer, bool, []byte, UUID, time.Time or driver.Valuer", t)
}

// dynamicEncoder returns an encoder for interface values. It builds the real encoder, and so checks the
// type, when it sees a value.
func dynamicEncoder(build func(reflect.Type) (encoder, error)) encoder {
	build = perType(build)
	return func(v reflect.Value) (string, error) {
		v = indirect(v)
		if !v.IsValid() {
			return "", errNil
		}
		encode, err := build(v.Type())
		if err != nil {
			return "", err
		}
		return encode(v)
	}
}

// perType memoises build.
func perType[T any](build func(reflect.Type) (T, error)) func(reflect.Type) (T, error) {
	var cache sync.Map
	return func(t reflect.Type) (T, error) {
		cached, _ := cache.Load(t)
		if built, ok := cached.(T); ok {
			return built, nil
		}
		built, err := build(t)
		if err == nil {
			cache.Store(t, built)
		}
		return built, err
	}
}

// A collector appends all the keys in a value: none for nil, one for a scalar
// or a composite, and those of each element for a collection.
type collector func(v reflect.Value, into []string) ([]string, error)

func (e encoder) collect(v reflect.Value, into []string) ([]string, error) {
	key, err := e(v)
	switch {
	case err == nil:
		return append(into, key), nil
	case errors.Is(err, errNil):
		return into, nil
	}
	return into, err
}

// maxNesting ends the recursion on a collection, or a collection type, that contains itself.
const maxNesting = 32

func (s *Space) collector(t reflect.Type, depth int) (collector, error) {
	t = indirectType(t)
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("collections of keys are nested more than %d deep", maxNesting)
	case t.Kind() == reflect.Interface:
		return s.dynamicCollector(depth), nil
	case t.Kind() == reflect.Map:
		return nil, fmt.Errorf("%v is unordered, so it cannot give keys: use a slice or a struct", t)
	case !isCollection(t):
		encode, err := s.keyEncoder(t)
		return encode.collect, err
	}
	element, err := s.collector(t.Elem(), depth+1)
	if err != nil {
		return nil, err
	}
	return func(v reflect.Value, into []string) (_ []string, err error) {
		v = indirect(v)
		if !v.IsValid() {
			return into, nil
		}
		for i := range v.Len() {
			into, err = element(v.Index(i), into)
			if err != nil {
				return into, err
			}
		}
		return into, nil
	}, nil
}

func (s *Space) dynamicCollector(depth int) collector {
	build := perType(func(t reflect.Type) (collector, error) { return s.collector(t, depth) })
	return func(v reflect.Value, into []string) ([]string, error) {
		v = indirect(v)
		if !v.IsValid() {
			return into, nil
		}
		collect, err := build(v.Type())
		if err != nil {
			return into, err
		}
		return collect(v, into)
	}
}

// distinct drops repeated keys in place, keeping the first of each.
func distinct(keys []string) ([]string, error) {
	kept := keys[:0]
	if len(keys) <= 16 { // cheaper than a map
		for _, key := range keys {
			if !slices.Contains(kept, key) {
				kept = append(kept, key)
			}
		}
		return kept, nil
	}
	seen := make(map[string]bool, min(len(keys), maxKeysPerEvent))
	for _, key := range keys {
		if seen[key] {
			continue
		}
		if len(kept) == maxKeysPerEvent {
			return nil, errors.New("over the limit of 100,000 keys an event")
		}
		seen[key] = true
		kept = append(kept, key)
	}
	return kept, nil
}
