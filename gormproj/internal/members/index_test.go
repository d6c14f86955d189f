package members

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/store"
)

// nodesInMap hands out copies, and refuses to insert a row twice.
type nodesInMap struct {
	store.Store
	rows map[string]any
}

func (n nodesInMap) Load(_ context.Context, _ dialect.Querier, keys []string) (rows []store.Row, err error) {
	for _, key := range keys {
		if model := n.rows[key]; model != nil {
			rows = append(rows, store.Row{Key: key, Model: deep.Copy(model)})
		}
	}
	return rows, nil
}

func (n nodesInMap) Save(_ context.Context, _ *database.Tx, rows []store.Row) error {
	for _, row := range rows {
		if row.New && n.rows[row.Key] != nil {
			return fmt.Errorf("the row %s exists", row.Key)
		}
		if delete(n.rows, row.Key); row.Model != nil {
			n.rows[row.Key] = deep.Copy(row.Model)
		}
	}
	return nil
}

func TestAnIndexIsRightWhereverAMergeIsInterrupted(t *testing.T) {
	ctx, random, nodes := t.Context(), rand.New(rand.NewPCG(1, 2)), nodesInMap{rows: map[string]any{}}
	index, want := NewIndex(nodes), map[string]map[string]bool{"a": {}, "b": {}, "c": {}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	index.Reset(true)
	interrupted := 0
	for range 60 {
		for range random.IntN(3000) {
			owner, key, present := "aaaabbc"[random.IntN(7):][:1], fmt.Sprint(random.IntN(4000)), random.IntN(3) > 0
			index.Set(owner, key, present)
			want[owner][key] = present
		}
		switch random.IntN(8) {
		case 0:
			must(index.Save(ctx, nil, Whole))
		case 1, 2, 3:
			must(index.SaveToJournal(ctx, nil))
		default:
			must(index.Save(ctx, nil, 0))
		}
		if random.IntN(5) == 0 {
			if index.Merging() {
				interrupted++
			}
			index.Reset(false)
		}
		for owner, keys := range want {
			var got []string
			must(index.Members(ctx, nil, owner, func(key string) error { got = append(got, key); return nil }))
			maps.DeleteFunc(keys, func(_ string, present bool) bool { return !present })
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(keys))) {
				t.Fatalf("%s has %d members, want %d", owner, len(got), len(keys))
			}
		}
	}
	for owner, keys := range want {
		for key := range keys {
			index.Set(owner, key, false)
		}
	}
	must(index.Merge(ctx, nil, Whole))
	if len(nodes.rows) > 0 || interrupted == 0 {
		t.Errorf("%d rows are left, after %d interrupted merges", len(nodes.rows), interrupted)
	}
}
