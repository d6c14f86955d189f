package gormproj

import (
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/query"
)

// Sum adds up a field of the models that meet the predicate, leaving out nulls. The sum of none is zero.
//
// The field is an integer, a float, or a decimal whose Value is text. T is an integer type if the
// field is one, a float type, or a type with a Scan method, such as the decimal's. The sum is exact,
// but for one rounding at the end if T is a float, and it is an error if it does not fit in T.
// The database adds up integer columns. For any other field, the process reads every matching model.
func Sum[T, M any](ctx context.Context, r *Repository[M], field Field, where Predicate) (total T, err error) {
	err = r.reader.Read(ctx, func(read engine.Reading) error {
		bound, err := Query{Where: where}.bind(ctx, read.Plan.Shape)
		if err != nil {
			return err
		}
		sum, err := query.NewSum(read.Plan.Shape, string(field), reflect.TypeFor[T]())
		if err != nil {
			return err
		}
		if err := read.Sum(ctx, bound.Where, sum); err != nil {
			return err
		}
		return sum.Assign(&total)
	})
	return total, err
}

// Min returns the least value of a field among the models that meet the predicate, leaving out nulls.
// If there is none, the error wraps [ErrNotFound]. T is the field's type, without its pointer.
func Min[T, M any](ctx context.Context, r *Repository[M], field Field, where Predicate) (T, error) {
	return firstValue[T](ctx, r, field.Asc(), where)
}

// Max is like [Min], but returns the greatest value.
func Max[T, M any](ctx context.Context, r *Repository[M], field Field, where Predicate) (T, error) {
	return firstValue[T](ctx, r, field.Desc(), where)
}

func firstValue[T, M any](ctx context.Context, r *Repository[M], order Sort, where Predicate) (value T, err error) {
	name := order.s.Field
	err = r.reader.Read(ctx, func(read engine.Reading) error {
		q := Query{Where: And(where, Not(Field(name).IsNull())), OrderBy: []Sort{order}, Limit: 1}
		bound, err := q.bind(ctx, read.Plan.Shape)
		if err != nil {
			return err
		}
		field := read.Plan.Shape.Field(name)
		if field.Base() != reflect.TypeFor[T]() {
			return fmt.Errorf("the values of field %s are of type %s, not %s", name, field.Base(), reflect.TypeFor[T]())
		}
		rows, err := read.Select(ctx, bound)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("%w: no model that is selected has a value for %s", ErrNotFound, name)
		}
		if found := field.Of(reflect.ValueOf(rows[0].Model).Elem()); found.IsValid() {
			value = found.Interface().(T)
		}
		return nil
	})
	return value, err
}
