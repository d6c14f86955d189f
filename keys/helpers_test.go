package keys

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type (
	id           string
	model[K any] struct{ ID K }
	OrderKey     struct {
		Tenant id  `gorm:"primaryKey"`
		Order  int `gorm:"primaryKey"`
	}
	orderModel struct {
		OrderKey
		Notes map[string]string
	}
)

// serial is a Valuer whose Scan panics on all but one driver type.
type serial struct{ n int64 }

func (s serial) Value() (driver.Value, error) { return s.n, nil }
func (s *serial) Scan(src any) error          { s.n = src.(int64); return nil }

var (
	byString = space[model[id]]()
	byInt    = space[model[int32]]()
	byOrder  = space[orderModel]()
)

func space[M any]() *Space {
	s, err := SpaceOf(reflect.TypeFor[M]())
	if err != nil {
		panic(err)
	}
	return s
}

func expression[E any](source string) Declaration {
	return Expression(reflect.TypeFor[E](), source, "site.go:1")
}

func function[E, K any](fn func(*E) K) Declaration {
	return Func(reflect.TypeFor[E](), reflect.TypeFor[K](), func(e, _ any) (any, error) {
		event, _ := e.(*E)
		return fn(event), nil
	}, false, "site.go:2")
}

// run marks an error with the stage that it came from.
func run(event any, target *Space, declared ...Declaration) ([]string, error) {
	extract, _, err := Resolve(reflect.TypeOf(event), declared, target, nil)
	if err != nil {
		return nil, fmt.Errorf("startup: %w", err)
	}
	keys, err := extract(event, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("delivery: %w", err)
	}
	return keys, nil
}

func wantKeys(t *testing.T, got []string, err error, want ...string) {
	t.Helper()
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func wantError(t *testing.T, err error, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Errorf("got error %v, want one with %q", err, fragment)
		}
	}
}
