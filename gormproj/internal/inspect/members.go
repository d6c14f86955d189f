package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// MemberSet is the models of another projection that belong to one model.
type MemberSet struct {
	Projection string `json:"projection"`
	// Kind is "totals", "collects" or "is joined by".
	Kind string `json:"kind"`
	// Limit, if set, is how many of a collection's first members its fill gets.
	Limit int `json:"limit,omitempty"`

	// holder has the index, and a store of the stage's models.
	holder *projection.Projection
	stage  *plan.Plan
	// One of these is set.
	index      string
	collection *plan.Collection
}

// MembersPage is some of a set's members, as its projection has counted them.
type MembersPage struct {
	MemberSet
	Table
	// Offset counts the members before the page, and Total all.
	Offset int `json:"offset"`
	Total  int `json:"total"`
}

func (m Models) memberSets() []MemberSet {
	of, sets := m.p.Plan, []MemberSet{}
	for _, tally := range of.Tallies {
		sets = append(sets, MemberSet{Projection: tally.Source.Title, Kind: "totals", holder: m.p, stage: tally.Source, index: tally.Index})
	}
	for _, c := range of.Collections {
		sets = append(sets, MemberSet{Projection: c.Source.Title, Kind: "collects", Limit: c.Query.Limit, holder: m.p, stage: c.Source, collection: c})
	}
	for _, downstream := range m.engine.Projections() {
		for _, join := range downstream.Plan.Joins {
			if join.Source == of {
				sets = append(sets, MemberSet{Projection: downstream.Title, Kind: "is joined by", holder: downstream, stage: downstream.Plan, index: join.Index})
			}
		}
	}
	return sets
}

// Members returns a page of one of the key's sets: a collection's in its order, and any other's by key. It takes time by the set's size.
func (m Models) Members(ctx context.Context, text string, set, offset, limit int) (page MembersPage, err error) {
	key, err := m.ParseKey(ctx, text)
	if err != nil {
		return page, err
	}
	sets := m.memberSets()
	if set >= len(sets) {
		return page, badInput("a model of %q has %d sets of members, which count from 0", m.p.Title, len(sets))
	}
	page = MembersPage{MemberSet: sets[set], Table: newTable(ctx, sets[set].stage), Offset: offset}
	var wanted []string
	var rows []store.Row
	err = atOneMoment(ctx, page.holder, func(q dialect.Querier) error {
		all, err := page.keys(ctx, q, key)
		if err != nil {
			return err
		}
		page.Total, wanted = len(all), all[min(offset, len(all)):]
		wanted = wanted[:min(limit, len(wanted))]
		rows, err = store.Inspect(ctx, q, page.holder.Stores(state.Live).Models[page.stage], wanted)
		return err
	})
	if err != nil {
		return page, err
	}
	return page, page.addAll(ctx, wanted, rows)
}

func (page *MembersPage) addAll(ctx context.Context, wanted []string, rows []store.Row) error {
	models := map[string]any{}
	for _, row := range rows {
		models[row.Key] = row.Model
	}
	for _, key := range wanted {
		if page.full() {
			break
		}
		if err := engine.AfterFind(ctx, page.holder.Env.DB, page.stage, models[key]); err != nil {
			return err
		}
		page.add(ctx, key, models[key])
	}
	return nil
}

// keys returns those of the owner's members that the context may see, in order.
func (s MemberSet) keys(ctx context.Context, q dialect.Querier, owner string) (all []string, err error) {
	records, err := s.holder.Records.Read(ctx, q)
	if err != nil {
		return nil, err
	}
	if live := records.Lanes[state.Live]; live != nil && (!live.Indexed || live.Version.Relations != s.holder.Version().Relations) {
		return nil, errOtherCode
	}
	models, evaluator, err := liveModels(ctx, s.holder, q)
	if err != nil {
		return nil, err
	}
	if s.collection != nil {
		all, err = evaluator.Collected(s.holder.Plan, s.collection, owner)
	} else {
		all, err = sortedMembers(models.Index(s.index), owner)
	}
	return slices.DeleteFunc(all, func(key string) bool { return hidden(ctx, s.stage, key) }), err
}

// sortedMembers puts shorter keys first, which sorts numbers by their value.
func sortedMembers(index chain.Index, owner string) (all []string, err error) {
	err = index.Members(owner, func(key string) error {
		all = append(all, key)
		return nil
	})
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return all, err
}
