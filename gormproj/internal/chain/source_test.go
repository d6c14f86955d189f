package chain_test

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"gorm.io/gorm"
	gormschema "gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
)

// source is a chain.Source in memory.
type source struct {
	tables  map[string]*table
	indexes map[string]index
}

func (s source) Models(stage *plan.Plan) chain.Models { return s.table(stage.Name) }
func (s source) Records(name string) chain.Models     { return s.table(name) }
func (source) Spill() error                           { return nil }

func (source) Evaluate(_ dialect.Column, value any) (driver.Value, error) { return value, nil }

func (s source) Index(name string) chain.Index {
	if s.indexes[name] == nil {
		s.indexes[name] = index{}
	}
	return s.indexes[name]
}

func (s source) table(name string) *table {
	if s.tables[name] == nil {
		s.tables[name] = &table{rows: map[string]any{}}
	}
	return s.tables[name]
}

// save also empties the caches, so that the next event must load what it needs.
func (s source) save() {
	for _, t := range s.tables {
		for _, model := range t.cached.Changed() {
			t.rows[model.Key] = model.Value
			if model.Value == nil {
				delete(t.rows, model.Key)
			}
		}
		t.cached.Clear()
	}
}

// table implements chain.Models.
type table struct {
	cached fold.Models
	rows   map[string]any
}

func (t *table) Cached() *fold.Models { return &t.cached }

func (t *table) Load(keys []string) error {
	for _, key := range keys {
		if row, found := t.rows[key]; found {
			t.cached.SetLoaded(t.cached.Get(key), deep.Copy(row))
		}
	}
	return nil
}

// index implements chain.Index.
type index map[string][]string

func (x index) Set(key, member string, isMember bool) {
	x[key] = slices.DeleteFunc(x[key], func(other string) bool { return other == member })
	if isMember {
		x[key] = append(x[key], member)
	}
}

func (x index) Members(key string, fn func(string) error) error {
	for _, member := range slices.Sorted(slices.Values(x[key])) {
		if err := fn(member); err != nil {
			return err
		}
	}
	return nil
}

// host implements chain.Host, for listeners that take only an event and a model.
type host struct {
	fold.Host
	own *plan.Plan
}

func (host) Begin(*plan.Plan, *fold.Message) {}

func (h host) End(err error) error {
	if failed, ok := errors.AsType[*fold.Error](err); ok {
		return failure.Blame(h.own, failed.Work, failed.Err)
	}
	return err
}

// lane is an Evaluator with its source and its log.
type lane struct {
	*chain.Evaluator
	source
	t        *testing.T
	stages   plan.Chain
	registry *event.Registry
	log      []*eventlog.Event
}

// newLane evaluates the chain of the last projection.
func newLane(t *testing.T, projections ...gormproj.Definition) *lane {
	t.Helper()
	var types []event.Type
	for _, e := range []any{customerSaved{}, customerRemoved{}, orderSaved{}, orderRemoved{}, regionSaved{}} {
		types = append(types, event.Type{Name: reflect.TypeOf(e).Name(), Go: reflect.TypeOf(e)})
	}
	registry, err := event.NewRegistry(types)
	want(t, err, nil)
	var definitions []plan.Definition
	for _, p := range projections {
		definitions = append(definitions, plan.Sealed(p).Open())
	}
	plans, err := plan.Compile(&gorm.DB{Config: &gorm.Config{NamingStrategy: gormschema.NamingStrategy{}}}, registry, definitions)
	want(t, err, nil)
	own, stored := plans[len(plans)-1], source{map[string]*table{}, map[string]index{}}
	return &lane{Evaluator: chain.New(own, stored, host{own: own}), source: stored, t: t, stages: own.Chain, registry: registry}
}

// try appends an event to the log, and takes it through the chain.
func (l *lane) try(value any) error {
	l.t.Helper()
	encoded, err := l.registry.Encode(value)
	want(l.t, err, nil)
	e := &eventlog.Event{Entry: eventlog.Entry{Encoded: encoded}, Position: int64(len(l.log) + 1)}
	e.Decode(l.registry)
	l.log = append(l.log, e)
	if _, err := l.Add(e); err != nil {
		return err
	}
	return l.Run()
}

func (l *lane) apply(events ...any) {
	l.t.Helper()
	for _, e := range events {
		want(l.t, l.try(e), nil)
		l.save()
	}
}

// wantModels compares all the models of the last projection, in key order.
func wantModels[M any](l *lane, wanted ...M) {
	l.t.Helper()
	l.save()
	var got []M
	rows := l.table(l.stages.Own().Name).rows
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		got = append(got, *rows[key].(*M))
	}
	want(l.t, got, wanted)
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Fatalf("got %+v; want %+v", got, wanted)
	}
}

// The events and the models that the tests share.
type (
	customerSaved   struct{ ID, Name, Region string }
	customerRemoved struct{ ID string }
	regionSaved     struct{ ID, Manager string }
	orderRemoved    struct{ ID string }
	orderSaved      struct {
		ID, Customer string
		Amount       int64
	}

	customer struct{ ID, Name, Region string }
	order    struct {
		ID, Customer string
		Amount       int64
		Name, Region string // the customer's
	}
)

// published declares a projection that others may read, whose events have its key in their ID.
func published[M any](name string, opts ...gormproj.Option) gormproj.Definition {
	return gormproj.InMemory[M](name, append(opts, gormproj.PublishState(), gormproj.Key[any]("ID"))...)
}

var customers = published[customer]("customers",
	gormproj.On(func(e customerSaved, c *customer) { *c = customer(e) }),
	gormproj.On(func(customerRemoved, *customer) {}, gormproj.Delete()))

func orders(opts ...gormproj.Option) gormproj.Definition {
	return published[order]("orders", append(opts,
		gormproj.On(func(e orderSaved, o *order) { o.Customer, o.Amount = e.Customer, e.Amount }),
		gormproj.On(func(orderRemoved, *order) {}, gormproj.Delete()))...)
}

// withoutSite returns an error's text without the file and line of the declaration that it names.
func withoutSite(err error) string {
	return regexp.MustCompile(` at \S+\.go:\d+`).ReplaceAllString(fmt.Sprint(err), "")
}
