package gormproj

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/query"
)

// Bind fills each func field of the struct that finders points to with the query that its
// name spells, such as FindByOwnerAndBalanceGreaterThan or CountByClosedAtIsNull.
//
// A finder takes a context and then the values that its name calls for. Find returns ([]M, error),
// iter.Seq2[M, error], or (M, error) for the first match or [ErrNotFound]. Count returns
// (int64, error), and Exists (bool, error). If the projection has yet to be registered,
// mistakes in the names and parameters are reported by [Engine.Start].
//
// A name is a verb, and then All, or By and tests joined with And and Or, of which And binds tighter. A Find may end with OrderBy and
// fields, each with an optional Asc or Desc. Address.City is spelled AddressCity. A test is a field, and then:
//
//   - for one value: nothing (equal), Not, GreaterThan, GreaterThanEqual, LessThan, LessThanEqual, StartingWith, Containing or ContainingIgnoreCase;
//   - for two, both included: Between;
//   - for a slice: In or NotIn;
//   - for none: IsNull, IsNotNull, True or False.
func (r *Repository[M]) Bind(finders any) error {
	pointer := reflect.ValueOf(finders)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("gormproj: Bind needs a pointer to a struct of func fields, not %T", finders)
	}
	var problems []error
	_, unregistered := r.reader.Engine.Owner(reflect.TypeFor[M]())
	for field, slot := range pointer.Elem().Fields() {
		f := &finder[M]{repository: r, StructField: field, holder: pointer.Elem().Type()}
		if err := f.checkSignature(); err != nil {
			problems = append(problems, f.wrap(err))
			continue
		}
		slot.Set(reflect.MakeFunc(field.Type, f.call))
		check := func() error { _, err := f.parsed(); return err }
		if unregistered == nil {
			problems = append(problems, check())
		} else {
			r.reader.Engine.CheckAtStart(check)
		}
	}
	return errors.Join(problems...)
}

// finder implements one func field of the struct given to Bind.
type finder[M any] struct {
	reflect.StructField
	repository *Repository[M]
	holder     reflect.Type
	verb       string // Find, Count or Exists, as the result type requires
	query      atomic.Pointer[query.Finder]
}

func (f *finder[M]) wrap(err error) error {
	return fmt.Errorf("gormproj: finder %s.%s: %w", f.holder, f.Name, err)
}

func (f *finder[M]) checkSignature() error {
	t := f.Type
	if t.Kind() != reflect.Func || !f.IsExported() || t.NumIn() == 0 || t.In(0) != reflect.TypeFor[context.Context]() {
		return errors.New("it must be an exported func whose first parameter is a context.Context")
	}
	if t.NumOut() == 1 && t.Out(0) == reflect.TypeFor[iter.Seq2[M, error]]() {
		f.verb = "Find"
	} else if t.NumOut() == 2 && t.Out(1) == reflect.TypeFor[error]() {
		f.verb = map[reflect.Type]string{
			reflect.TypeFor[[]M](): "Find", reflect.TypeFor[M](): "Find", reflect.TypeFor[int64](): "Count", reflect.TypeFor[bool](): "Exists",
		}[t.Out(0)]
	}
	if f.verb == "" {
		return fmt.Errorf("it must return ([]%[1]s, error), (%[1]s, error), iter.Seq2[%[1]s, error], (int64, error) or (bool, error)", reflect.TypeFor[M]())
	}
	return nil
}

// parsed parses the finder's name and caches the result. The projection must be registered.
func (f *finder[M]) parsed() (*query.Finder, error) {
	if known := f.query.Load(); known != nil {
		return known, nil
	}
	p, err := f.repository.reader.Engine.Owner(reflect.TypeFor[M]())
	if err != nil {
		return nil, err
	}
	parsed, err := query.ParseFinder(p.Plan.Shape, f.Name)
	if err == nil && parsed.Verb != f.verb {
		err = fmt.Errorf("it returns %s, so its name must start with %s", f.Type.Out(0), f.verb)
	} else if err == nil {
		err = parsed.Check(p.Plan.Shape, slices.Collect(f.Type.Ins())[1:])
	}
	if err != nil {
		return nil, f.wrap(err)
	}
	f.query.Store(parsed)
	return parsed, nil
}

func (f *finder[M]) call(in []reflect.Value) []reflect.Value {
	ctx, _ := in[0].Interface().(context.Context)
	var q Query
	parsed, err := f.parsed()
	if err == nil {
		q.Where = Predicate{parsed.Where(in[1:])}
		for _, sort := range parsed.Sorts {
			q.OrderBy = append(q.OrderBy, Sort{sort})
		}
	}
	if f.Type.NumOut() == 1 {
		all := f.repository.All(ctx, q)
		if err != nil {
			all = func(yield func(M, error) bool) { yield(*new(M), err) }
		}
		return []reflect.Value{reflect.ValueOf(all)}
	}
	result := reflect.New(f.Type.Out(0))
	if err == nil {
		err = f.run(ctx, q, result.Interface())
	}
	return []reflect.Value{result.Elem(), reflect.ValueOf(&err).Elem()}
}

func (f *finder[M]) run(ctx context.Context, q Query, result any) (err error) {
	switch result := result.(type) {
	case *int64:
		*result, err = f.repository.Count(ctx, q.Where)
		return err
	case *[]M:
		*result, err = f.repository.Find(ctx, q)
		return err
	}
	q.Limit = 1
	first, err := f.repository.Find(ctx, q)
	if exists, ok := result.(*bool); ok {
		*exists = len(first) > 0
	} else if len(first) > 0 {
		*result.(*M) = first[0]
	} else if err == nil {
		err = f.wrap(ErrNotFound)
	}
	return err
}
