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
// number. If the projection has listeners too, that cannot be done, and the event fails.
//
// A group's model goes with its last member, unless it is global or the projection has listeners too.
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
