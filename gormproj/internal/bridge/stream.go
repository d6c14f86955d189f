package bridge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// InboundOf returns nil unless the projection is an ingester that is registered here.
func InboundOf(p *projection.Projection) Inbound {
	if !p.Ingests() {
		return nil
	}
	return p.Plan.Bridge.(Inbound)
}

// AwaitStream returns when an ingester has taken all that its stream now holds. For other projections it returns at once.
func AwaitStream(ctx context.Context, p *projection.Projection) error {
	if !p.Ingests() {
		return nil
	}
	end, err := streamEnd(ctx, InboundOf(p))
	if IsObstacle(err) {
		return fmt.Errorf("%w: %w", projection.ErrHalted, err)
	}
	if err != nil {
		return err
	}
	return projection.Until(ctx, p, func() bool { return p.SeenApplied() == end }, func(s *state.Snapshot) (bool, error) {
		if err := projection.Halted(ctx, p, s, state.Live); err != nil { // even past the end, as the stream may have shrunk
			return false, err
		}
		return projection.Reached(ctx, p, s, end)
	})
}

// FirstEnd returns the end of the stream of an ingester that has never run, and otherwise
// null. Call it outside any transaction, as the broker may be slow.
func FirstEnd(ctx context.Context, p *projection.Projection) (sql.Null[int64], error) {
	if !p.Ingests() || p.View.Exists() {
		return sql.Null[int64]{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.Env.TakeoverAfter)
	defer cancel()
	end, err := streamEnd(ctx, InboundOf(p))
	if err != nil {
		return sql.Null[int64]{}, fmt.Errorf("its first start needs the stream: %w", err)
	}
	return sql.Null[int64]{V: end, Valid: true}, nil
}

// streamEnd asks for the end of the stream until it has that or an obstacle, or ctx ends.
func streamEnd(ctx context.Context, stream Inbound) (int64, error) {
	delays := database.Backoff()
	for {
		end, err := stream.End(ctx)
		if err == nil || IsObstacle(err) {
			return end, err
		}
		if stopped := database.Pause(ctx, delays.NextBackOff()); stopped != nil {
			return 0, errors.Join(stopped, err)
		}
	}
}
