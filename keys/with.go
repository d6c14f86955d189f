package keys

import (
	"errors"
	"fmt"
	"reflect"
)

// ResolveWith is [Resolve] for an event whose most specific declaration is a [FuncWith].
// It returns nil if that is not so. The function's second argument is passed on to the declaration's.
func ResolveWith(event reflect.Type, declared []Declaration, target *Space) (func(event, with any, into []string) ([]string, error), error) {
	d, err := mostSpecific(declared, pointee(event))
	if d == nil || d.fnWith == nil {
		return nil, err
	}
	origin := fmt.Sprintf("%s for %v", d.name(), pointee(event))
	collect, err := d.collector(event, target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	extract := extractor(reflect.TypeFor[eventWith](), origin, collect)
	return func(event, with any, into []string) ([]string, error) {
		return extract(&eventWith{event, with}, into)
	}, nil
}

// eventWith stands in for the event on its way to a FuncWith.
type eventWith struct{ event, with any }

func (d Declaration) collectorWith(collect collector) collector {
	return func(v reflect.Value, into []string) ([]string, error) {
		arguments, ok := reflect.TypeAssert[*eventWith](v)
		if !ok {
			return into, errors.New("it needs a second value: use ResolveWith")
		}
		result, err := d.fnWith(arguments.event, arguments.with)
		if err != nil {
			return into, err
		}
		return collect(reflect.ValueOf(result), into)
	}
}
