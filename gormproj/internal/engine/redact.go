package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Eraser removes personal data from the log and the projections.
type Eraser struct{ *Engine }

// Redact rewrites an aggregate's events, and returns how many there are.
func (e Eraser) Redact(ctx context.Context, aggregateID any, edit func(*Record) error) (int, error) {
	if err := notInListener(ctx, "Redact"); err != nil {
		return 0, err
	}
	positions, err := e.redactLog(ctx, aggregateID, edit)
	if err != nil {
		return 0, fmt.Errorf("gormproj: redact: %w", err)
	}
	if len(positions) == 0 {
		return 0, nil
	}
	// Do not log the aggregate's ID: it may be part of the data being erased.
	e.config.Logger.InfoContext(ctx, "redacted", "events", len(positions), "first", positions[0], "last", positions[len(positions)-1])
	all, err := e.All(ctx)
	err = cmp.Or(err, e.env.Log.Refresh(ctx), e.recognise(ctx, e.Projections()...))
	for _, p := range all {
		if problem := repair.Redacted(ctx, p, positions); !errors.Is(problem, projection.ErrNotFound) {
			err = errors.Join(err, projectionError(p.Title, problem))
		}
	}
	return len(positions), err
}

// redactLog rewrites an aggregate's events in the log, and returns their positions.
func (e Eraser) redactLog(ctx context.Context, aggregateID any, edit func(*Record) error) ([]int64, error) {
	aggregate, err := e.env.Registry.Aggregate(aggregateID)
	if err != nil {
		return nil, err
	}
	scope := tenant.ScopeOf(ctx)
	only, err := scope.OneIfConfined()
	if e.hasTenants() {
		only, err = scope.OneUnlessAll()
	}
	if err != nil {
		return nil, err
	}
	positions, err := e.env.Log.Redact(ctx, eventlog.Redaction{
		Candidates: eventlog.Cursor{Candidates: new(event.CandidatesOfAny([]*event.Aggregate{aggregate})), Tenant: only},
		Wants:      func(stored *eventlog.Event) (bool, error) { return e.belongsTo(aggregate, stored) },
		Edit:       func(stored *eventlog.Event) error { return e.rewrite(stored, edit, only) },
		Finish: func(tx *database.Tx, positions []int64) error {
			_, err := state.RecordRepair(ctx, tx, state.Repair{Kind: state.Redacted, Positions: positions})
			return err
		},
	})
	if err == nil && len(positions) == 0 {
		return nil, aggregate.CheckShape()
	}
	return positions, err
}

// belongsTo decodes a stored event, and reports whether it is the aggregate's.
func (e Eraser) belongsTo(aggregate *event.Aggregate, stored *eventlog.Event) (bool, error) {
	stored.Decode(e.env.Registry)
	if stored.Type == nil {
		return false, fmt.Errorf("event %s at position %d is not registered in this process, so it cannot be rewritten", stored.Name, stored.Position)
	}
	if stored.Err != nil {
		return false, fmt.Errorf("position %d: %w", stored.Position, stored.Err)
	}
	var storedID string
	if stored.Aggregate != nil {
		storedID = *stored.Aggregate
	}
	return aggregate.Owns(stored.Type, stored.Value, storedID)
}

// rewrite lets edit change a decoded event's payload and metadata. Where tenants are in use, the event keeps its own.
func (e Eraser) rewrite(stored *eventlog.Event, edit func(*Record) error, confinedTo string) (err error) {
	r := Record{ID: stored.ID, Time: time.UnixMicro(stored.Micros).UTC(), Event: reflect.ValueOf(stored.Value).Elem().Interface()}
	r.Metadata, err = event.DecodeMetadata(stored.Metadata)
	if err != nil {
		return err
	}
	former := r.Metadata[tenant.MetadataKey]
	if err := edit(&r); err != nil {
		return err
	}
	if former != nil && r.Metadata[tenant.MetadataKey] == nil && (confinedTo != "" || e.hasTenants()) {
		kept := map[string]any{}
		maps.Copy(kept, r.Metadata)
		kept[tenant.MetadataKey], r.Metadata = former, kept
	}
	stored.Encoded, err = e.env.Registry.Encode(r.Event)
	if err != nil {
		return err
	}
	stored.Metadata, err = event.EncodeMetadata(r.Metadata)
	if err == nil && confinedTo != "" && stored.Tenant() != confinedTo {
		return errors.New("the edit gives an event to another tenant, which needs AllTenants")
	}
	return err
}
