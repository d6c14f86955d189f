package supervisor

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// adoptSoftDeletion checks models that were made while an upstream's soft-deleted models counted as present, as they
// did in format 2. If there are any, a replay starts again, and live delivery
// halts. It is not rebuilt unasked, as that would lose what published events did.
func adoptSoftDeletion(c *projection.Change) error {
	p := c.Projection
	for name, lane := range c.Lanes {
		if lane.Authors != nil || !p.Runs(c.Snapshot, name) {
			continue
		}
		upstream, err := miscountedUpstream(c, name)
		if err != nil {
			return err
		}
		lane.Version = p.Version()
		if upstream == "" {
			continue
		}
		if err := c.LockCheckpoints(); err != nil {
			return err
		}
		if name == state.Live {
			c.Diverge(fmt.Sprintf("its rows were made while the soft-deleted models or children of %q counted as present: rebuild it, or resume it if its rows do not depend on those", upstream))
		} else if err := c.RestartReplay(name); err != nil {
			return err
		}
	}
	return nil
}

// miscountedUpstream names an upstream with a soft-deleted model or child that the lane has taken to be present, or returns "".
func miscountedUpstream(c *projection.Change, lane state.Lane) (string, error) {
	p := c.Projection
	was, is := c.Lanes[lane].Version.SoftDeleting, p.Version().SoftDeleting
	for _, stage := range p.Plan.Chain {
		if !slices.Contains(is, stage.Name) || slices.Contains(was, stage.Name) {
			continue
		}
		found := false
		err := p.Stores(lane).Models[stage].Pages(c.Ctx, c.Tx, func(rows []store.Row) error {
			found = found || slices.ContainsFunc(rows, func(row store.Row) bool { return stage.Shape.HasSoftDeleted(row.Model) })
			return nil
		})
		if found || err != nil {
			return stage.Title, err
		}
	}
	return "", nil
}
