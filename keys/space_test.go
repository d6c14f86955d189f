package keys

import (
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

func TestSpaceOfAgreesWithGORM(t *testing.T) {
	type Author struct{ ID int }
	type (
		bare     struct{ Name, ID string }
		embedded struct{ gorm.Model }
		shadowed struct {
			gorm.Model
			ID string
		}
		tag struct {
			ID   int
			Code string `gorm:"primary_key"`
		}
		column struct {
			ID   int    `gorm:"column:other"`
			Code string `gorm:"column:id"`
		}
		prefixed struct {
			Author Author `gorm:"embedded;embeddedPrefix:author_"`
			ID     string
		}
		composite struct {
			Key  *OrderKey `gorm:"embedded"`
			Line int       `gorm:"primaryKey"`
			Not  int       `gorm:"primaryKey:false"`
		}
	)
	for _, m := range []any{bare{}, embedded{}, shadowed{}, tag{}, column{}, prefixed{}, composite{}} {
		parsed, err := schema.Parse(m, &sync.Map{}, schema.NamingStrategy{})
		if err != nil {
			t.Fatal(err)
		}
		s, err := SpaceOf(reflect.TypeOf(m))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(s.Fields(), parsed.PrimaryFields, func(f reflect.StructField, g *schema.Field) bool {
			return f.Name == g.Name && len(f.Index) == len(g.BindNames) && reflect.TypeOf(m).FieldByIndex(f.Index).Type == g.FieldType
		}) {
			t.Errorf("%T: got %v, GORM has %v", m, s.Fields(), parsed.PrimaryFieldDBNames)
		}
	}
}

func TestSpaceOfRefuses(t *testing.T) {
	type Loop struct {
		*Loop
		ID int `gorm:"-"`
	}
	for _, m := range []any{1, struct{ Name string }{}, Loop{}} {
		if _, err := SpaceOf(reflect.TypeOf(m)); !errors.Is(err, ErrNoKey) {
			t.Errorf("%T: got %v, want ErrNoKey", m, err)
		}
	}
	_, err := SpaceOf(reflect.TypeFor[model[float64]]())
	wantError(t, err, "float64 cannot be a key")
	_, err = SpaceOf(reflect.TypeFor[struct {
		A OrderKey `gorm:"embedded;embeddedPrefix:a_"`
		B OrderKey `gorm:"embedded;embeddedPrefix:b_"`
	}]())
	wantError(t, err, "two key fields named Tenant")
}

// roundTrip checks that every way in and out of a Space agrees.
func roundTrip[K any](t *testing.T, key K) {
	t.Helper()
	s := space[model[K]]()
	encoded, err := s.Encode(key)
	if err != nil {
		t.Fatal(err)
	}
	var m model[K]
	if err := s.Set(reflect.ValueOf(&m).Elem(), encoded); err != nil || !reflect.DeepEqual(m.ID, key) {
		t.Errorf("Set(%q) gave %v, %v; want %v", encoded, m.ID, err, key)
	}
	if got, err := s.Of(reflect.ValueOf(&m).Elem()); err != nil || got != encoded {
		t.Errorf("Of gave %q, %v; want %q", got, err, encoded)
	}
	if got, err := s.Decode(encoded, nil); err != nil || !reflect.DeepEqual(got.Interface(), key) {
		t.Errorf("Decode(%q) gave %v, %v; want %v", encoded, got, err, key)
	}
}

func TestRoundTrip(t *testing.T) {
	type day time.Time
	at := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	roundTrip(t, id(""))
	roundTrip(t, new(id("a")))
	roundTrip(t, int8(-128))
	roundTrip(t, uint64(1<<63-1))
	roundTrip(t, flag(true))
	roundTrip(t, []byte{})
	roundTrip(t, [3]byte{1, 2, 3})
	roundTrip(t, uuid.MustParse(someUUID))
	roundTrip(t, at)
	roundTrip(t, day(at))
	roundTrip(t, sql.NullInt64{Valid: true})
	roundTrip(t, serial{12})
}

func TestSpaceEncode(t *testing.T) {
	type reordered struct {
		Order  uint8
		Tenant string
	}
	for _, c := range []struct {
		space *Space
		key   any
		want  string
	}{
		{byString, "a", "a"},
		{byString, new(kind("a")), "a"},
		{byString, strings.Repeat("a", maxKeyBytes), strings.Repeat("a", maxKeyBytes)},
		{byInt, uint64(7), "7"},
		{byOrder, &reordered{1, "t"}, `["t","1"]`},
	} {
		got, err := c.space.Encode(c.key)
		wantKeys(t, []string{got}, err, c.want)
	}
	for _, c := range []struct {
		space *Space
		key   any
		want  string
	}{
		{byString, nil, "nil"},
		{byString, (*id)(nil), "nil"},
		{byString, 1, "int does not fit keys.id"},
		{byString, []string{"a"}, "[]string does not fit"},
		{byString, "a\x00", "NUL"},
		{byString, "\xff", "UTF-8"},
		{byString, strings.Repeat("a", maxKeyBytes+1), "1 KiB"},
		{byInt, int64(1 << 31), "overflows int32"},
		{space[model[uint]](), -1, "overflows uint"},
		{space[model[uint64]](), uint64(1 << 63), "2^63"},
		{space[model[[3]byte]](), []byte{1}, "does not fit [3]uint8"},
		{space[model[[]byte]](), make([]byte, 513), "1 KiB"},
		{space[model[time.Time]](), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "year"},
		{byOrder, "t", "struct{Tenant keys.id; Order int}"},
		{byOrder, struct{ Tenant id }{}, "do not match"},
		{byOrder, OrderKey{Tenant: id(strings.Repeat("a", maxKeyBytes))}, "1 KiB"},
	} {
		_, err := c.space.Encode(c.key)
		wantError(t, err, c.want, "is keyed by")
	}
}

func TestDecode(t *testing.T) {
	type flat struct {
		Tenant id  `gorm:"primaryKey"`
		Order  int `gorm:"primaryKey"`
	}
	type reordered struct {
		Order  uint8
		Tenant string
	}
	const key = `["t","1"]`
	for _, c := range []struct {
		space *Space
		key   string
		as    reflect.Type
		want  any
	}{
		{byString, "a", stringType, "a"},
		{byString, "a", anyType, id("a")},
		{byInt, "7", reflect.TypeFor[*uint](), new(uint(7))},
		{byOrder, key, nil, OrderKey{"t", 1}},
		{byOrder, key, reflect.TypeFor[*reordered](), &reordered{1, "t"}},
		{space[flat](), key, nil, struct {
			Tenant id
			Order  int
		}{"t", 1}},
	} {
		got, err := c.space.Decode(c.key, c.as)
		if err = errors.Join(err, c.space.Accepts(c.as)); err != nil || !reflect.DeepEqual(got.Interface(), c.want) {
			t.Errorf("got %#v, %v; want %#v", got, err, c.want)
		}
	}
	wantError(t, byString.Accepts(intType), "keyed by keys.id, not int")
	wantError(t, byOrder.Accepts(stringType), "not string")
	wantError(t, byOrder.Accepts(reflect.TypeFor[struct{ Tenant, Order string }]()), "Order int")
	_, err := byInt.Decode("300", reflect.TypeFor[int8]())
	wantError(t, err, "overflows int8")
	_, err = byOrder.Decode(`["t"]`, nil)
	wantError(t, err, "array of 2")
}

func TestSetAllocatesEmbeddedKey(t *testing.T) {
	type pointing struct{ *OrderKey }
	var m pointing
	s, v := space[pointing](), reflect.ValueOf(&m).Elem()
	_, err := s.Of(v)
	wantError(t, err, "nil")
	if err := s.Set(v, `["t","1"]`); err != nil || *m.OrderKey != (OrderKey{"t", 1}) {
		t.Errorf("got %v, %v", m.OrderKey, err)
	}
}
