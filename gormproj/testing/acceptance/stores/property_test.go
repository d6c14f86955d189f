package stores_test

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
)

// sample has each kind of field twice: with an index, and without.
type sample struct {
	ID     string
	Text   string     `proj:"index"`
	Note   *string    `proj:"index"`
	Number *int64     `proj:"index"`
	Ratio  *float64   `proj:"index"`
	Flag   *bool      `proj:"index"`
	Moment *time.Time `proj:"index"`

	PlainText   string
	PlainNote   *string
	PlainNumber *int64
	PlainRatio  *float64
	PlainFlag   *bool
	PlainMoment *time.Time
}

// The domains are small, so that values often meet.
var (
	texts = rapid.StringOfN(rapid.SampledFrom([]rune("aaAb %_\\'\"?$1éÉß日😀\uD7FF\U0010FFFF")), 0, 2, -1)
	// values holds a generator for each kind of field.
	values = map[reflect.Kind]*rapid.Generator[any]{
		reflect.String:  texts.AsAny(),
		reflect.Bool:    rapid.Bool().AsAny(),
		reflect.Int64:   rapid.SampledFrom([]int64{0, -1, 9, 10, 1 << 53, 1<<53 + 1, math.MinInt64, math.MaxInt64}).AsAny(),
		reflect.Float64: rapid.SampledFrom([]float64{0, 0.3, 0.30000000000000004, -1.5, 2, 10, 1e-300, 1e21, math.MaxFloat64}).AsAny(),
		reflect.Struct: rapid.SampledFrom([]time.Time{
			{}, day(1), day(1).Add(time.Microsecond), day(1).Add(-time.Second), day(1).Add(time.Second / 2), time.Unix(-1, 0),
			day(1).In(time.FixedZone("", -5*3600)), day(1).Add(-time.Hour).In(time.FixedZone("", 9*3600)),
		}).AsAny(),
	}
	sampleFields = reflect.VisibleFields(reflect.TypeFor[sample]())
)

func kindOf(f reflect.StructField) reflect.Kind {
	if f.Type.Kind() == reflect.Pointer {
		return f.Type.Elem().Kind()
	}
	return f.Type.Kind()
}

var samples = rapid.Custom(func(t *rapid.T) (m sample) {
	for f, slot := range reflect.ValueOf(&m).Elem().Fields() {
		if f.Type.Kind() == reflect.Pointer {
			if rapid.IntRange(0, 3).Draw(t, "null") == 0 {
				continue
			}
			slot.Set(reflect.New(f.Type.Elem()))
		}
		reflect.Indirect(slot).Set(reflect.ValueOf(values[kindOf(f)].Draw(t, f.Name)))
	}
	return m
})

// get returns a field's value, or nil.
func (m sample) get(name string) any {
	if v := reflect.Indirect(reflect.ValueOf(m).FieldByName(name)); v.IsValid() {
		return v.Interface()
	}
	return nil
}

// compare is the documented order, written without the library's help.
func compare(a, b any) int {
	rank := map[bool]int{true: 1}
	if a == nil || b == nil {
		return rank[a != nil] - rank[b != nil]
	}
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case bool:
		return rank[a] - rank[b.(bool)]
	}
	return a.(time.Time).Compare(b.(time.Time))
}

// condition is a predicate with its meaning in plain Go.
type condition struct {
	gormproj.Predicate
	holds func(sample) bool
}

func drawCondition(t *rapid.T, depth int) condition {
	if depth == 0 || rapid.Bool().Draw(t, "leaf") {
		return drawTest(t)
	}
	a, op := drawCondition(t, depth-1), rapid.SampledFrom([]string{"and", "or", "not"}).Draw(t, "connective")
	if op == "not" {
		return condition{gormproj.Not(a.Predicate), func(m sample) bool { return !a.holds(m) }}
	}
	b := drawCondition(t, depth-1)
	if op == "and" {
		return condition{gormproj.And(a.Predicate, b.Predicate), func(m sample) bool { return a.holds(m) && b.holds(m) }}
	}
	return condition{gormproj.Or(a.Predicate, b.Predicate), func(m sample) bool { return a.holds(m) || b.holds(m) }}
}

func drawTest(t *rapid.T) condition {
	member := sampleFields[rapid.IntRange(0, len(sampleFields)-1).Draw(t, "field")]
	f, domain := gormproj.Field(member.Name), values[kindOf(member)]
	v, other := domain.Draw(t, "value"), domain.Draw(t, "other")
	when := func(p gormproj.Predicate, ifNull bool, holds func(any) bool) condition {
		return condition{p, func(m sample) bool {
			if x := m.get(member.Name); x != nil {
				return holds(x)
			}
			return ifNull
		}}
	}
	tests := []condition{
		when(f.Ge(v), false, func(x any) bool { return compare(x, v) >= 0 }),
		when(f.Gt(v), false, func(x any) bool { return compare(x, v) > 0 }),
		when(f.Le(v), false, func(x any) bool { return compare(x, v) <= 0 }),
		when(f.Lt(v), false, func(x any) bool { return compare(x, v) < 0 }),
		when(f.Eq(v), false, func(x any) bool { return compare(x, v) == 0 }),
		when(f.Ne(v), true, func(x any) bool { return compare(x, v) != 0 }),
		when(f.In(v, other), false, func(x any) bool { return compare(x, v) == 0 || compare(x, other) == 0 }),
		when(f.In(v, nil), true, func(x any) bool { return compare(x, v) == 0 }),
		when(f.IsNull(), true, func(any) bool { return false }),
	}
	if prefix, ok := v.(string); ok {
		tests = slices.Insert(tests, 0, when(f.HasPrefix(prefix), false, func(x any) bool { return strings.HasPrefix(x.(string), prefix) }),
			when(f.Contains(prefix), false, func(x any) bool { return strings.Contains(x.(string), prefix) }))
	}
	return tests[rapid.IntRange(0, len(tests)-1).Draw(t, "operator")]
}

func drawOrder(t *rapid.T) (sorts []gormproj.Sort, order func(a, b sample) int) {
	order = func(a, b sample) int { return strings.Compare(a.ID, b.ID) }
	for range rapid.IntRange(0, 3).Draw(t, "sorts") {
		name := sampleFields[rapid.IntRange(0, len(sampleFields)-1).Draw(t, "sort field")].Name
		sort, sign, then := gormproj.Field(name).Asc(), 1, order
		if rapid.Bool().Draw(t, "descending") {
			sort, sign = gormproj.Field(name).Desc(), -1
		}
		sorts = slices.Insert(sorts, 0, sort)
		order = func(a, b sample) int { return cmp.Or(sign*compare(a.get(name), b.get(name)), then(a, b)) }
	}
	return sorts, order
}

// walk joins a query's pages. It gives up once it has more than most models.
func walk[M any](t rapid.TB, repo *gormproj.Repository[M], q gormproj.Query, most int) (models []M) {
	t.Helper()
	for len(models) <= most {
		page, err := repo.Page(context.Background(), q)
		if err != nil || len(page.Items) > q.Limit || page.Next != "" && len(page.Items) < q.Limit {
			t.Fatalf("a page of %d has %d models, next %q, error %v", q.Limit, len(page.Items), page.Next, err)
		}
		if models, q.After = append(models, page.Items...), page.Next; q.After == "" {
			break
		}
	}
	return models
}

func TestEveryStoreAgreesWithPlainEvaluation(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, mirror[string, sample](s, "samples"))
		repo := gormproj.NewRepository[sample](app.Engine)
		var stored []sample
		rapid.Check(t, func(t *rapid.T) {
			rows := rapid.SliceOfNDistinct(samples, 6, 16, func(m sample) string { return m.ID }).Draw(t, "rows")
			var events []any
			for _, m := range stored {
				events = append(events, drop[string, sample]{m.ID})
			}
			for _, m := range rows {
				events = append(events, put[string, sample]{m.ID, m})
			}
			app.Deliver(events...)
			stored = rows

			for range 8 {
				where := drawCondition(t, 3)
				sorts, order := drawOrder(t)
				want := slices.SortedFunc(slices.Values(slices.DeleteFunc(slices.Clone(rows), func(m sample) bool { return !where.holds(m) })), order)
				q := gormproj.Query{Where: where.Predicate, OrderBy: sorts, Limit: rapid.IntRange(2, 8).Draw(t, "page size")}
				if diff := gocmp.Diff(want, walk(t, repo, q, len(rows))); diff != "" {
					t.Fatalf("%+v: -want +got:\n%s", q, diff)
				}
				if got, err := repo.Count(t.Context(), q.Where); err != nil || got != int64(len(want)) {
					t.Fatalf("%+v: counted %d, %v; want %d", q.Where, got, err, len(want))
				}
			}
		})
	})
}
