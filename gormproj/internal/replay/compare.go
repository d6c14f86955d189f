package replay

import (
	"context"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// Verification is how the live models compare with a replay.
type Verification struct {
	Checked, Differing int
	Differences        []Difference
}

// Difference holds two pointers to a key's model. One that is absent is nil.
type Difference struct {
	Key            string
	Live, Replayed any
	// Damage, if set, is what is wrong with the live row itself.
	Damage string
}

const maxDifferences = 1000

// add counts a difference, and keeps the first ones.
func (v *Verification) add(d Difference) {
	v.Differing++
	if v.Differing <= maxDifferences {
		v.Differences = append(v.Differences, d)
	}
}

// comparison compares the live models with those of the verify lane.
type comparison struct {
	ctx        context.Context
	projection *projection.Projection
	// suspects are the keys that differed at first sight, perhaps only because the live lane had moved on.
	suspects map[string]bool
	result   Verification
}

func (c *comparison) findSuspects() error {
	db, live := c.projection.Env.DB, c.projection.Store(state.Live)
	err := live.Pages(c.ctx, db, func(rows []store.Row) error {
		c.result.Checked += len(rows)
		var readable []string
		for _, row := range rows {
			if row.Model == nil { // its key cannot be read, so there can be no second look
				c.result.add(Difference{Key: row.Key, Damage: row.Damage.Error()})
				continue
			}
			readable = append(readable, row.Key)
		}
		return c.eachDifference(db, readable, func(d Difference) { c.suspects[d.Key] = true })
	})
	if err != nil {
		return err
	}
	return c.projection.Store(state.Verify).Pages(c.ctx, db, func(rows []store.Row) error {
		missing, err := store.Missing(c.ctx, db, live, rows)
		for _, key := range missing {
			c.suspects[key] = true
			c.result.Checked++
		}
		return err
	})
}

// confirmSuspects needs both lanes to stand still, at the same position.
func (c *comparison) confirmSuspects(tx *database.Tx) error {
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(c.suspects)), maxDifferences) {
		if err := c.eachDifference(tx, chunk, c.result.add); err != nil {
			return err
		}
	}
	c.result.Checked = max(c.result.Checked, c.result.Differing)
	return nil
}

func (c *comparison) eachDifference(q dialect.Querier, modelKeys []string, fn func(Difference)) error {
	live, err := c.rowsByKey(q, state.Live, modelKeys)
	if err != nil {
		return err
	}
	replayed, err := c.rowsByKey(q, state.Verify, modelKeys)
	if err != nil {
		return err
	}
	for _, key := range modelKeys {
		d := Difference{Key: key, Live: live[key].Model, Replayed: replayed[key].Model}
		if damage := live[key].Damage; damage != nil {
			d.Damage = damage.Error()
		}
		if d.Damage != "" || !deep.Equal(d.Live, d.Replayed) {
			fn(d)
		}
	}
	return nil
}

// rowsByKey returns a lane's rows, without the values that the database computes.
func (c *comparison) rowsByKey(q dialect.Querier, lane state.Lane, modelKeys []string) (map[string]store.Row, error) {
	rows, err := store.Inspect(c.ctx, q, c.projection.Store(lane), modelKeys)
	byKey := make(map[string]store.Row, len(rows))
	for _, row := range rows {
		if row.Model != nil {
			c.projection.Plan.Shape.ForgetComputed(row.Model)
			byKey[row.Key] = row
		}
	}
	return byKey, err
}
