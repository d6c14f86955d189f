package model_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Each projection needs a model type of its own, and is named after that type's tag.
type (
	shared1   struct{}
	shared2   struct{}
	shared3   struct{}
	shared4   struct{}
	tenanted1 struct{}
	tenanted2 struct{}
	tenanted3 struct{}
)

var modelTypes = []modelType{
	typed[shared[shared1]]{}, typed[shared[shared2]]{}, typed[shared[shared3]]{}, typed[shared[shared4]]{}, typed[weighed]{},
	typed[tenanted[tenanted1]]{}, typed[tenanted[tenanted2]]{}, typed[tenanted[tenanted3]]{},
}

// relateTo calls relate with the upstream's model type, which Go must know at compile time.
func relateTo[M model[M]](c code, up *spec) relations {
	return map[string]func(code, *spec) relations{
		"shared1": relate[shared[shared1], M], "shared2": relate[shared[shared2], M], "shared3": relate[shared[shared3], M],
		"shared4": relate[shared[shared4], M], "floats": relate[weighed, M], "tenanted1": relate[tenanted[tenanted1], M],
		"tenanted2": relate[tenanted[tenanted2], M], "tenanted3": relate[tenanted[tenanted3], M],
	}[up.name](c, up)
}

type (
	shared[Tag any] struct {
		ID string
		Fields
	}
	tenanted[Tag any] struct {
		ID     string `gorm:"primaryKey"`
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		Fields
	}
	// weighed is a type apart, as the engine repairs a total with floats in another way.
	weighed struct {
		ID string
		Fields
		Weight float64
	}
)

// model converts to and from a row.
type model[M any] interface {
	TableName() string
	row() row
	from(row) M
}

func (shared[Tag]) TableName() string      { return reflect.TypeFor[Tag]().Name() }
func (m shared[Tag]) row() row             { return row{Key: key{ID: m.ID}, Fields: m.Fields} }
func (shared[Tag]) from(r row) shared[Tag] { return shared[Tag]{r.Key.ID, r.Fields} }

func (tenanted[Tag]) TableName() string { return reflect.TypeFor[Tag]().Name() }
func (m tenanted[Tag]) row() row        { return row{Key: key{m.Tenant, m.ID}, Fields: m.Fields} }
func (tenanted[Tag]) from(r row) tenanted[Tag] {
	return tenanted[Tag]{r.Key.ID, r.Key.Tenant, r.Fields}
}

func (weighed) TableName() string  { return "floats" }
func (m weighed) row() row         { return row{key{ID: m.ID}, m.Fields, m.Weight} }
func (weighed) from(r row) weighed { return weighed{r.Key.ID, r.Fields, r.Weight} }

// modelType is all that depends on a projection's model type.
type modelType interface {
	name() string
	tenanted() bool
	weighs() bool
	define(c code, opts ...gormproj.Option) gormproj.Definition
	repository(*gormproj.Engine) repository
}

type typed[M model[M]] struct{}

func (typed[M]) name() string   { return (*new(M)).TableName() }
func (typed[M]) tenanted() bool { return hasField[M]("Tenant") }
func (typed[M]) weighs() bool   { return hasField[M]("Weight") }

func hasField[M any](name string) bool {
	_, has := reflect.TypeFor[M]().FieldByName(name)
	return has
}

var errFault = errors.New("the code has a fault")

// code is a projection as one process has it. It keeps a copy of the spec, as a deploy changes that.
type code struct {
	spec
	faults  *sync.Map // from an event's position to its *fault, until that is healed
	outside *outside  // of a mirror
}

// failure quotes what the code was working on, with any markers in it.
func (c code) failure(at site, position int64, id string, quoted any) error {
	found, _ := c.faults.Load(position)
	if f, _ := found.(*fault); f.strikes(c.name, at, id) {
		return fmt.Errorf("%w, at %v", errFault, quoted)
	}
	return nil
}

// change edits a model as a row. It fails only afterwards, to show that a failure leaves nothing behind.
func change[M model[M]](c code, m *M, at site, position int64, edit func(*row)) error {
	r := (*m).row()
	edit(&r)
	*m = (*m).from(r)
	return c.failure(at, position, r.Key.ID, r)
}

// orPanic is for the functions that cannot return an error.
func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

func (typed[M]) define(c code, opts ...gormproj.Option) gormproj.Definition {
	opts = append(opts, gormproj.OnError(c.policy), gormproj.Version(c.version))
	when := func(has bool, opt gormproj.Option) {
		if has {
			opts = append(opts, opt)
		}
	}
	when(c.hasModels() && !c.tenanted && !c.unmarked, gormproj.Shared())
	when(c.manual, gormproj.ManualRebuild())
	when(c.title != c.name, gormproj.RenamedFrom(c.name))
	if c.isMirror() {
		when(c.resets, gormproj.OnReset(c.outside.reset))
		return gormproj.Mirror(c.title, func(ctx context.Context, put, deleted []M) error {
			return c.outside.write(ctx, rowsOf(put), rowsOf(deleted))
		}, opts...)
	}
	when(c.publishes, gormproj.PublishState())
	when(c.keying == global, gormproj.Global())
	when(c.keying != global && slices.Contains(c.hears, spreading), gormproj.Key[spread]("IDs"))
	when(len(c.looksUp) > 0, gormproj.Key[bought]("IDs"))
	when(c.deletesWhen, gormproj.DeleteWhen(func(m M) bool { return gone(m.row()) }))
	when(c.hasModels(), gormproj.Init(onLine(c.line, func(id string) M { return (*new(M)).from(c.newRow(key{ID: id})) })))
	var liveOnly gormproj.ListenerOption
	if c.flashesLiveOnly {
		liveOnly = gormproj.IgnoreOnRebuild()
	}
	opts = slices.Concat(opts, hear[posted, M](c, posting), hear[priced, M](c, pricing), hear[flashed, M](c, flashing, liveOnly),
		hear[spread, M](c, spreading), hear[closed, M](c, closing, gormproj.Delete()))

	for _, up := range c.above() {
		r, follows, totals := relateTo[M](c, up), slices.Contains(c.follows, up), slices.Contains(c.totals, up)
		when(c.keying != global && (totals || follows && c.merges()), r.key)
		when(follows && c.hasModels(), r.listen)
		when(follows && c.notifies, r.notify)
		when(totals, r.group)
		when(slices.Contains(c.madeFrom, up), r.from)
		when(slices.Contains(c.looksUp, up), r.lookup)
	}
	for i := range 2 {
		if i < len(c.joins) {
			opts = append(opts, relateTo[M](c, c.joins[i]).joins[i])
		}
		if i < len(c.collects) {
			opts = append(opts, relateTo[M](c, c.collects[i]).collect(i))
		}
	}

	return map[store]func(string, ...gormproj.Option) gormproj.Definition{
		entityStore: gormproj.Entity[M], jsonStore: gormproj.JSON[M], memoryStore: gormproj.InMemory[M], noStore: gormproj.Effects,
	}[c.store](c.title, opts...)
}

func rowsOf[M model[M]](models []M) (rows []row) {
	for _, m := range models {
		rows = append(rows, m.row())
	}
	return rows
}

// hear returns the listeners for one kind of event, if the projection has any.
func hear[E interface{ facts() Facts }, M model[M]](c code, k kind, opts ...gormproj.ListenerOption) (listeners []gormproj.Option) {
	if !slices.Contains(c.hears, k) {
		return nil
	}
	if c.hasModels() {
		listeners = append(listeners, gormproj.On(func(e E, m *M) {
			orPanic(change(c, m, inListener, e.facts().N, func(r *row) { c.onEvent(e.facts(), r) }))
		}, opts...))
	}
	if c.notifies {
		listeners = append(listeners, gormproj.Listen(func(e E, tx *gorm.DB) error {
			f, id := e.facts(), reflect.ValueOf(e).FieldByName("ID").String()
			return c.notify(tx, c.keyOf(f.Tenant, id), "the log", f.N, eventMark(f), e)
		}, gormproj.IgnoreOnRebuild()))
	}
	return listeners
}

// notify writes in the event's transaction, and so exactly once.
func (c code) notify(tx *gorm.DB, k key, source string, position int64, mark string, heard any) error {
	if err := tx.Create(new(newEffect(&c.spec, k, source, position, mark))).Error; err != nil {
		return err
	}
	return c.failure(inListener, position, k.ID, heard)
}

// relations are the options that a projection may have for one upstream.
type relations struct {
	key, listen, notify, group, lookup, from gormproj.Option
	joins                                    [2]gormproj.Option
	collect                                  func(i int) gormproj.Option
}

func relate[U model[U], M model[M]](c code, up *spec) (r relations) {
	stateOf := func(u U, md gormproj.Metadata, d gormproj.Delivery) state {
		return state{md["n"].(int64), u.row(), d.Deleted}
	}
	rowOf := func(u *U) *row {
		if u == nil {
			return nil
		}
		return new((*u).row())
	}
	orNil := func(field string) string { return fmt.Sprintf("%s == %q ? nil : %[1]s", field, nothing) }
	var cascade gormproj.ListenerOption
	if c.cascades {
		cascade = gormproj.Cascade()
	}

	r.key = gormproj.KeyFunc(func(u U) []string { return c.idsOfState(u.row()) })
	r.listen = gormproj.Listen(func(u U, m *M, md gormproj.Metadata, d gormproj.Delivery) error {
		st := stateOf(u, md, d)
		clerk, _ := md["clerk"].(string)
		return change(c, m, inListener, st.N, func(r *row) { c.onState(up, st, clerk, r) })
	}, cascade)
	r.notify = gormproj.Listen(func(u U, tx *gorm.DB, md gormproj.Metadata, d gormproj.Delivery) error {
		st := stateOf(u, md, d)
		return c.notify(tx, st.Row.Key, up.name, st.N, c.stateMark(up, st), st)
	}, gormproj.IgnoreOnRebuild())
	r.group = gormproj.Group(func(u U, sign int64, m *M) {
		orPanic(change(c, m, inTally, u.row().Flaw, func(r *row) { c.tally(u.row(), sign, r) }))
	})
	r.lookup = gormproj.Lookup[U](orNil("Ref"), func(e bought, u *U, m *M) {
		orPanic(change(c, m, inListener, e.N, func(r *row) { c.onLookup(e.Facts, rowOf(u), r) }))
	})
	r.joins[0] = gormproj.Join[U](orNil("Ref"), func(v *view, m *M) {
		var flaw int64
		if v != nil {
			flaw = v.Flaw
		}
		orPanic(change(c, m, inFill, flaw, func(r *row) { fillFirst(v, r) }))
	})
	r.joins[1] = gormproj.Join[U](orNil("Via"), func(u *U, m *M) {
		orPanic(change(c, m, inFill, 0, func(r *row) { fillSecond(rowOf(u), r) }))
	})
	r.from = gormproj.From(func(u U, m *M) {
		orPanic(change(c, m, inFill, u.row().Flaw, func(r *row) { c.fillFrom(u.row(), r) }))
	})
	r.collect = func(i int) gormproj.Option {
		return gormproj.Collect(c.listings[i].reference(c.name), c.listings[i].query(), func(us []U, m *M) {
			members := rowsOf(us)
			orPanic(change(c, m, inFill, 0, func(r *row) { c.fillCollection(i, members, r) }))
			for _, member := range members {
				orPanic(c.failure(inFill, member.Flaw, (*m).row().Key.ID, member))
			}
		})
	}
	return r
}

// repository reads a projection's models as rows.
type repository struct {
	wait    func(context.Context) error
	rows    func(context.Context) (map[key]row, error)
	latest  func(context.Context, key) (row, error)
	at      func(context.Context, key, time.Time) (row, error)
	history func(context.Context, key) ([]state, []time.Time, error)
}

func (typed[M]) repository(e *gormproj.Engine) repository {
	models := gormproj.NewRepository[M](e)
	return repository{
		wait: models.Wait,
		rows: func(ctx context.Context) (map[key]row, error) {
			found, err := models.Find(gormproj.AllTenants(ctx), gormproj.Query{})
			rows := map[key]row{}
			for _, m := range found {
				rows[m.row().Key] = m.row()
			}
			return rows, err
		},
		latest: func(ctx context.Context, k key) (row, error) {
			m, err := models.Latest(withTenant(ctx, k.Tenant), k.ID)
			return m.row(), err
		},
		at: func(ctx context.Context, k key, t time.Time) (row, error) {
			m, err := models.At(withTenant(ctx, k.Tenant), k.ID, t)
			return m.row(), err
		},
		history: func(ctx context.Context, k key) (states []state, times []time.Time, _ error) {
			for c, err := range models.History(withTenant(ctx, k.Tenant), k.ID) {
				if err != nil {
					return nil, nil, err
				}
				states, times = append(states, state{c.Position, c.Model.row(), c.Deleted}), append(times, c.Time)
			}
			return states, times, nil
		},
	}
}

func withTenant(ctx context.Context, tenant string) context.Context {
	if tenant == "" {
		return gormproj.AllTenants(ctx)
	}
	return gormproj.WithTenant(ctx, tenant)
}
