package gormproj

import (
	"errors"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
)

// From keeps one M for each of another projection's models U, under the same key, and removes
// it with the U. U's projection must have [PublishState].
//
// Whenever anything that it uses changes, the M is made afresh: by [Init], by fill, and then by each
// [Join] and [Collect] as declared. [DeleteWhen] hides it for as long as its condition holds.
// The projection can have no listener, no [Group], no declared key, and no unique index but its key.
//
// Nor can it have a BeforeCreate or BeforeUpdate hook. A model that comes out as it was, after BeforeSave, is not written or published.
// CreatedAt and UpdatedAt are automatic unless a function sets them, or an upstream is a table without [KeepHistory].
//
// # Changes that are passed over
//
// A change that fails is passed over once the same upstream model has changed again, or a later change makes the model. Until then the
// model stays as it was. Under [Skip] the letter stays too, until it is retried or the projection is rebuilt. Downstreams, rebuilds, Verify and
// History get no state for a change whose function fails, but do get one that only the table refuses.
//
// To find a cure, a halted projection folds ahead, for at most a fifth of the time, in a transaction that it rolls back. On SQLite that takes
// the write lock if the models outgrow Config.CacheBytes, or an upstream has retried a skipped event further on.
func From[U, M any](fill func(U, *M)) Option {
	from := plan.FromDeclaration{Site: site(), Upstream: reflect.TypeFor[U](), Model: reflect.TypeFor[M]()}
	if fill != nil {
		from.Fill = func(source, model any) { fill(*source.(*U), model.(*M)) }
	}
	return Option{func(d *plan.Definition) {
		d.FromDeclarations, d.Functions = append(d.FromDeclarations, from), append(d.Functions, fill)
	}}
}

// Collect keeps fields of M in step with those of another projection's models U that refer to it.
// U's projection must have [PublishState]. The reference is a key expression on U, as for
// [Key], which gives one key of M, several, or nil.
//
// fill gets the members that meet q.Where, in q's order and then their key's, at most q.Limit and perhaps none.
// It runs after every event that reaches an M, and whenever those members change. It must be pure, and
// unless it stands beside [From] it must assign its fields even if there are no members. It never creates an M.
//
// With a Limit, a change takes time by that. Without one it takes time by the members, and fails beyond 100,000.
//
// A fill that adds to its fields fails, if that shows in the first 64 fills that change a model. q cannot use a field that the database computes.
//
// Without a Limit, a catch-up fills a large model once for many changes, and UpdatedAt then moves whenever a fill runs. It does not where
// something could tell:
//
//   - a downstream with listeners, or any other that a repair would rebuild;
//   - the projection's GORM hooks, its listeners on other models, or a listener that gets this one;
//   - its [DeleteWhen], unless that is beside From and the model has no timestamps;
//   - its timestamps, for a change that comes through a relation with a Join declared after it.
func Collect[U, M any](reference string, q Query, fill func([]U, *M)) Option {
	collect := plan.CollectDeclaration{Site: site(), Reference: reference, Upstream: reflect.TypeFor[U](), Model: reflect.TypeFor[M]()}
	collect.Bind = func(member *shape.Shape) (query.Query, error) {
		if q.After != "" {
			return query.Query{}, errors.New("its query has After, which is for pages: remove it")
		}
		return q.bindForAll(member)
	}
	if fill != nil {
		collect.Fill = func(members []any, model any) { fill(valuesOf[U](members), model.(*M)) }
	}
	return Option{func(d *plan.Definition) {
		declared := collect
		declared.AfterJoins = len(d.JoinDeclarations)
		d.CollectDeclarations, d.Functions = append(d.CollectDeclarations, declared), append(d.Functions, fill)
	}}
}

// valuesOf returns nil if there are no pointers.
func valuesOf[T any](pointers []any) (values []T) {
	values = slices.Grow(values, len(pointers))
	for _, pointer := range pointers {
		values = append(values, *pointer.(*T))
	}
	return values
}

// Join keeps fields of M in step with another projection's model U, as a left join would.
// U's projection must have [PublishState]. The reference is a key expression on M, as for
// [Key], which gives one key of U, or nil.
//
// fill runs after every event that reaches an M, and whenever the U that it refers to
// appears, changes or is deleted. It must be pure, and assign rather than accumulate. Several
// joins run as declared, so a reference may use a field that an earlier one filled.
//
// V is U, a struct with some of U's fields, or a pointer to either. Where there is no U it is
// the zero value. A change to U that leaves V equal costs nothing, so take only what you need.
//
// The reference counts as its column stores it, so a uuid column finds its model in either letter case. No index of yours is needed. An M that
// the fill leaves unchanged is not written or published. If the upstream has more than about 5 MiB of models, a new reference
// costs a query when its model is not cached.
//
// All the models that refer to a changed U are updated in one transaction, which on SQLite holds the write lock. It uses bounded memory,
// but a further downstream with a From, Join, Collect or Lookup holds all that the event touches.
func Join[U, V, M any](reference string, fill func(V, *M)) Option {
	join := plan.JoinDeclaration{Reference: referenceTo[U, V](reference, site()), Model: reflect.TypeFor[M]()}
	if fill != nil {
		join.Fill = func(view, model any) { fill(listener.View[V](view), model.(*M)) }
	}
	return Option{func(d *plan.Definition) {
		d.JoinDeclarations, d.Functions = append(d.JoinDeclarations, join), append(d.Functions, fill)
	}}
}

// Lookup is [On] for a listener that also gets another projection's model U, as it stood at
// the event. Later changes to U do not reach the model. The reference is a key expression on
// the event, and V is as for [Join].
//
// Where there is no U, a pointer V is nil, and for any other the event fails with [ErrNotFound].
// A retry still uses the U of the event's time, so discard such a letter. A lookup of a parked U fails until that is retried.
func Lookup[U, E, V, M any](reference string, fold func(E, V, *M), opts ...ListenerOption) Option {
	return withListener(listener.LookingUp(fold, referenceTo[U, V](reference, site())), opts)
}

func referenceTo[U, V any](expression, site string) listener.Reference {
	return listener.Reference{Upstream: reflect.TypeFor[U](), View: reflect.TypeFor[V](), Expression: expression, Site: site}
}

// Group keeps totals over another projection's models U, as GROUP BY would. U's projection
// must have [PublishState]. [Key], [KeyFunc] or [Global] says which groups a U belongs to.
//
// When a U changes, tally gets its former state with sign -1 in its former groups, and its
// new state with sign +1 in its new ones. Where that would not undo the former tally, as for a
// maximum or a sum of floats, the model is made afresh from its members, which takes time by their
// number. If the projection has listeners or GORM hooks too, that cannot be done, and the event fails. Floats are added up
// afresh at every change in a group of up to 64 members, and in a larger one often enough that they do not drift.
//
// A group's model goes with its last member, unless it is global or the projection has listeners too.
// So [Delete], [Cascade] and [DeleteWhen] are refused beside a Group, as is a key from [KeyWith].
func Group[U, M any](tally func(state U, sign int64, m *M)) Option {
	at := site()
	signed := func(sign int64) *listener.Listener {
		if tally == nil {
			return listener.Typed[U, M](nil, at)
		}
		return listener.Typed(func(state U, m *M) { tally(state, sign, m) }, at)
	}
	group := plan.GroupDeclaration{Retract: signed(-1), Add: signed(+1)}
	return Option{func(d *plan.Definition) {
		d.GroupDeclarations, d.Functions = append(d.GroupDeclarations, group), append(d.Functions, tally)
	}}
}

// DeleteWhen removes a model for which gone is true, once an event's listeners and fills are done with it.
// Beside [From], the model comes back as soon as gone is false.
func DeleteWhen[M any](gone func(M) bool) Option {
	condition := plan.Condition{Label: "DeleteWhen at " + site(), Model: reflect.TypeFor[M]()}
	if gone != nil {
		condition.Holds = func(model any) bool { return gone(*model.(*M)) }
	}
	return Option{func(d *plan.Definition) {
		d.DeleteWhen, d.Functions = append(d.DeleteWhen, condition), append(d.Functions, gone)
	}}
}

// Cascade makes a listener on an upstream's model act as [Delete] when it gets a deleted model's last state.
func Cascade() ListenerOption {
	return ListenerOption{func(l *listener.Listener) { l.Cascade = true }}
}
