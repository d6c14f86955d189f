package query

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"reflect"

	"github.com/projections/projections/gormproj/internal/shape"
)

// Sum adds up a field exactly, so that the result does not depend on the order in which a store gives its models.
type Sum struct {
	Field *shape.Field
	Total big.Rat
}

// NewSum fails unless the named field is a number whose sum a value of the result type can stand for.
func NewSum(s *shape.Shape, name string, result reflect.Type) (*Sum, error) {
	f, err := field(s, name, false)
	if err != nil {
		return nil, err
	}
	decimal := f.Class == shape.String && !f.Ordered
	if f.Class != shape.Int && f.Class != shape.Float && !decimal {
		return nil, fmt.Errorf("field %s is a %s, which has no sum", name, f.Type)
	}
	zero := reflect.New(result)
	_, scans := zero.Interface().(sql.Scanner)
	whole := zero.Elem().CanInt() || zero.Elem().CanUint()
	if fits := scans || zero.Elem().CanFloat() || whole && f.Class == shape.Int; !fits {
		return nil, fmt.Errorf("field %s is a %s, whose sum is no %s", name, f.Type, result)
	}
	return &Sum{Field: f}, nil
}

// Add adds the model's value, unless that is null.
func (s *Sum) Add(model any) error {
	value, err := s.Field.Get(reflect.ValueOf(model).Elem())
	var number *big.Rat
	switch v := value.(type) {
	case nil:
		return err
	case int64:
		number = new(big.Rat).SetInt64(v)
	case float64:
		number = new(big.Rat).SetFloat64(v)
	case string:
		number, _ = new(big.Rat).SetString(v)
	}
	if number == nil {
		return fmt.Errorf("field %s has the value %.100q, which is no finite number", s.Field.Name, fmt.Sprint(value))
	}
	s.Total.Add(&s.Total, number)
	return nil
}

// Assign stores the total where result points. Its type must be the one given to NewSum.
func (s *Sum) Assign(result any) error {
	target, whole := reflect.ValueOf(result).Elem(), s.Total.Num()
	float, _ := s.Total.Float64()
	digits, _ := s.Total.FloatPrec()
	scanner, scans := result.(sql.Scanner)
	switch {
	case scans && s.Field.Class == shape.Int && whole.IsInt64():
		return scanner.Scan(whole.Int64())
	case scans && s.Field.Class == shape.Float:
		return scanner.Scan(float)
	case scans:
		return scanner.Scan(s.Total.FloatString(digits))
	case target.CanInt() && whole.IsInt64() && !target.OverflowInt(whole.Int64()):
		target.SetInt(whole.Int64())
	case target.CanUint() && whole.IsUint64() && !target.OverflowUint(whole.Uint64()):
		target.SetUint(whole.Uint64())
	case target.CanFloat() && !math.IsInf(float, 0) && !target.OverflowFloat(float):
		target.SetFloat(float)
	default:
		return fmt.Errorf("the sum of %s is %.100s, which does not fit in %s", s.Field.Name, s.Total.FloatString(digits), target.Type())
	}
	return nil
}
