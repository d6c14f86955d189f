package projection

import (
	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
)

// home is where a projection's models live: in the database, or in this process.
type home interface {
	// live returns the store of the projection's own live models, and private any other.
	live(p *Projection) store.Store
	private(p *Projection, lane state.Lane, name string, of *shape.Shape) store.Store
	// dropReplay deletes all of a replay's models.
	dropReplay(c *Change, lane state.Lane) error
}

type inDatabase struct{}

func (inDatabase) live(p *Projection) store.Store {
	if p.Plan.Kind == plan.JSON {
		return store.JSON(p.Env.DB, p.Plan.Shape)
	}
	if p.Tracks() {
		return store.NewTracked(p.Env.DB, p.Plan.Shape)
	}
	return store.Entity(p.Env.DB, p.Plan.Shape)
}

func (inDatabase) private(p *Projection, lane state.Lane, name string, of *shape.Shape) store.Store {
	return store.NewCopies(p.Env.DB, of, p.Name, string(lane), name)
}

// dropReplay needs no plan.
func (inDatabase) dropReplay(c *Change, lane state.Lane) error {
	return store.DropCopies(c.Ctx, c.Tx, c.Projection.Name, string(lane))
}

type inMemory struct{}

func (inMemory) live(p *Projection) store.Store { return store.NewMemory(p.Plan.Shape) }

func (inMemory) private(_ *Projection, _ state.Lane, _ string, of *shape.Shape) store.Store {
	return store.NewMemory(of)
}

func (inMemory) dropReplay(c *Change, lane state.Lane) error { return c.clearModels(lane) }

// Stores are those of one lane.
type Stores struct {
	// Models has a store for each stage that has models. The chain names the others.
	Models           map[*plan.Plan]store.Store
	Records, Indexes map[string]store.Store
	// All are in the same order in every lane.
	All []store.Store
	// Compared, if set, is the stage whose store acts only on what differs from a row's Stored.
	Compared *plan.Plan
}

func (p *Projection) newStores(lane state.Lane) Stores {
	s := Stores{Models: map[*plan.Plan]store.Store{}, Records: map[string]store.Store{}, Indexes: map[string]store.Store{}}
	add := func(one store.Store) store.Store {
		s.All = append(s.All, one)
		return one
	}
	for _, stage := range p.Plan.Chain {
		switch {
		case stage.Shape == nil:
		case lane == state.Live && stage == p.Plan:
			s.Models[stage] = add(p.home.live(p))
		case stage == p.Plan.Mirrored:
			s.Models[stage] = add(p.mirroredCopies(lane))
		default:
			s.Models[stage] = add(p.home.private(p, lane, stage.Name, stage.Shape))
		}
	}
	switch own := p.Plan; {
	case lane != state.Live:
	case own.Mirrored != nil:
		s.Compared = own.Mirrored
	case own.Shape != nil && len(own.Shape.Children) > 0:
		s.Compared = own
	}
	for _, records := range chain.RecordsOf(p.Plan.Chain) {
		s.Records[records.Name] = add(p.home.private(p, lane, records.Name, records.Shape))
	}
	for _, name := range p.Plan.Chain.Indexes() {
		s.Indexes[name] = add(p.home.private(p, lane, name, members.Shape))
	}
	return s
}

// mirroredCopies has one name for any upstream, so that a cutover finds what differs even from another's rows.
func (p *Projection) mirroredCopies(lane state.Lane) *store.Copies {
	copies := store.NewCopies(p.Env.DB, p.Plan.Mirrored.Shape, p.Name, string(lane), "\x00mirrored")
	if lane == state.Live {
		copies.Unsent = p.Unsent()
	}
	return copies
}

// Unsent returns the keys that a mirror owes. The projection need not be registered.
func (p *Projection) Unsent() *store.Unsent {
	return store.NewUnsent(p.Env.DB, p.Name, string(state.Live))
}
