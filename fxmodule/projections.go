package fxmodule

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/projections/projections/gormproj"
)

var (
	projectionType = reflect.TypeFor[gormproj.Projection]()
	definitionType = reflect.TypeFor[gormproj.Definition]()
)

// Projections provides constructors as fx.Provide does, and registers each
// result that implements [gormproj.Projection] with the engine of [Module].
// A constructor with no such result is an error. A [gormproj.Definition] that needs no
// dependency, such as a [gormproj.Track], may stand in place of its constructor.
//
// A projection stays injectable by its own type. Any number of constructors may
// return just a [gormproj.Definition] or a [gormproj.Projection]; those have no
// type of their own and are not injectable.
//
// Results may be fields of an fx.Out struct, and fx.Annotate and fx.Private
// work. A projection cannot be put in a value group.
func Projections(constructors ...any) fx.Option {
	_, file, line, _ := runtime.Caller(1)

	var visibility []any
	if slices.ContainsFunc(constructors, isPrivate) {
		visibility = []any{fx.Private}
	}
	options := []fx.Option{needsModule}
	for i, constructor := range constructors {
		if isPrivate(constructor) {
			continue
		}
		option, err := provide(constructor, visibility)
		if err != nil {
			option = fx.Error(fmt.Errorf("fxmodule: Projections at %s:%d, argument %d: %w", filepath.Base(file), line, i+1, err))
		}
		options = append(options, option)
	}
	return fx.Options(options...)
}

func isPrivate(argument any) bool { return argument == any(fx.Private) }

// provide provides the constructor unchanged, plus an adapter for each projection that it returns, which
// adds that to the engine's value group. fx.As would do the same, but would hide the projection's own type.
func provide(constructor any, visibility []any) (fx.Option, error) {
	if definition, ok := constructor.(gormproj.Definition); ok {
		constructor = func() gormproj.Definition { return definition }
	}
	signature, err := signatureOf(constructor)
	if err != nil {
		return nil, err
	}
	var results []result
	for out := range signature.Outs() {
		results = append(results, flatten(result{typ: out})...)
	}

	var adapters []any
	for _, r := range results {
		if !r.typ.Implements(projectionType) {
			continue
		}
		if group := r.tag.Get("group"); group != "" {
			return nil, fmt.Errorf("%v is put in value group %q, where it cannot be found: drop the group tag", r.typ, group)
		}
		adapters = append(adapters, r.adapter())
	}
	if len(adapters) == 0 {
		return nil, noProjection(signature, results)
	}

	if typ := results[0].typ; len(results) == 1 && (typ == definitionType || typ == projectionType) {
		// Provide it privately in its own module, so that it does not clash with other constructors of the
		// same type.
		return fx.Module("projection", fx.Provide(constructor, fx.Private), fx.Provide(adapters...)), nil
	}
	return fx.Options(fx.Provide(append([]any{constructor}, visibility...)...), fx.Provide(adapters...)), nil
}

// signatureOf returns the type of the function that fx will call.
func signatureOf(constructor any) (reflect.Type, error) {
	if constructor == nil {
		return nil, errors.New("nil is not a constructor")
	}
	// fx.Annotate returns an unexported type. A pointer to it has a Build method, which returns the
	// annotated function.
	pointer := reflect.New(reflect.TypeOf(constructor))
	pointer.Elem().Set(reflect.ValueOf(constructor))
	switch c := pointer.Interface().(type) {
	case interface{ Build() (any, error) }:
		built, err := c.Build()
		return reflect.TypeOf(built), err
	case error: // fx.Annotate refused its arguments
		return nil, c
	}
	if pointer.Elem().Kind() != reflect.Func {
		return nil, fmt.Errorf("%T is not a constructor: pass a function that returns the projection, plain or through fx.Annotate", constructor)
	}
	return reflect.TypeOf(constructor), nil
}

// result is a value that a constructor puts in the container.
type result struct {
	typ reflect.Type
	tag reflect.StructTag
}

// flatten expands fx.Out structs into their fields, and drops error results.
func flatten(r result) []result {
	if r.typ == reflect.TypeFor[error]() {
		return nil
	}
	if r.typ.Kind() != reflect.Struct || !dig.IsOut(r.typ) {
		return []result{r}
	}
	var results []result
	for field := range r.typ.Fields() {
		if field.IsExported() {
			results = append(results, flatten(result{field.Type, field.Tag})...)
		}
	}
	return results
}

type projectionOut struct {
	fx.Out
	Projection gormproj.Projection `group:"gormproj.projections"`
}

// adapter returns a constructor that takes r and adds it to the engine's group.
func (r result) adapter() any {
	signature := reflect.FuncOf([]reflect.Type{r.typ}, []reflect.Type{reflect.TypeFor[projectionOut]()}, false)
	adapt := reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
		projection, _ := in[0].Interface().(gormproj.Projection) // Register reports a nil one
		return []reflect.Value{reflect.ValueOf(projectionOut{Projection: projection})}
	})
	return fx.Annotate(adapt.Interface(), fx.ParamTags(string(r.tag)))
}

func noProjection(signature reflect.Type, results []result) error {
	fix := "give a result the method Define() gormproj.Definition, or move the constructor to fx.Provide"
	for _, r := range results {
		if reflect.PointerTo(r.typ).Implements(projectionType) {
			fix = fmt.Sprintf("Define has a pointer receiver, so return *%v", r.typ)
		}
	}
	return fmt.Errorf("%v yields no gormproj.Projection: %s", signature, fix)
}
