package natsbridge

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/shard"
)

// subset is the events that an ingester takes.
type subset struct {
	names []string // sorted; nil for all
	shard shard.Shard
}

func (s subset) hasName(name string) bool {
	_, named := slices.BinarySearch(s.names, name)
	return named || s.names == nil
}

// alwaysHas reports whether the event is taken whatever the projections need.
func (s subset) alwaysHas(r *record) bool {
	_, taken := s.shard.Place(r.Aggregate, false)
	return taken && s.hasName(r.Name)
}

// place returns those of the arrivals that the shard takes, each with its Placement.
func (s subset) place(ctx context.Context, tx *database.Tx, arrivals []eventlog.Arrival) ([]eventlog.Arrival, error) {
	if s.shard.Count == 1 {
		return arrivals, nil
	}
	var names []string
	for _, a := range arrivals {
		if a.Aggregate != nil {
			names = append(names, a.Name)
		}
	}
	everywhere, err := shard.Propose(ctx, tx, names, false)
	if err != nil {
		return nil, err
	}
	placed := arrivals[:0]
	for _, a := range arrivals {
		if placement, taken := s.shard.Place(a.Aggregate, everywhere[a.Name]); taken {
			a.Placement = placement
			placed = append(placed, a)
		}
	}
	return placed, nil
}
