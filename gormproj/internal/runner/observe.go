package runner

import (
	"context"
	"time"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/fold"
)

// Meter counts this process's work. It must be quick, and safe for concurrent use.
type Meter interface {
	// Applied tells of a transaction that has committed.
	Applied(projection string, lane book.Lane, events int, took time.Duration)
	// Failed tells of an attempt at an event, with a *fold.Failure, or else of trouble.
	Failed(projection string, lane book.Lane, err error)
}

// Observer watches an engine. Either part may be nil.
type Observer struct {
	Meter  Meter
	Tracer fold.Tracer
}

// Tracer returns nil unless events are traced.
func (e *Env) Tracer() fold.Tracer {
	if o := e.Observer.Load(); o != nil {
		return o.Tracer
	}
	return nil
}

func (p *Projection) meterApplied(lane book.Lane, events int, began time.Time) {
	if o := p.env.Observer.Load(); o != nil && o.Meter != nil && events > 0 {
		o.Meter.Applied(p.Name, lane, events, time.Since(began))
	}
}

func (p *Projection) meterFailed(lane book.Lane, err error) {
	if o := p.env.Observer.Load(); o != nil && o.Meter != nil {
		o.Meter.Failed(p.Name, lane, err)
	}
}

// announce logs a change once tx has committed. ctx lets the app's handler add who asked for it.
func (p *Projection) announce(ctx context.Context, tx *database.Tx, message string, attributes ...any) {
	tx.Defer(database.Func(func() { p.logger.InfoContext(ctx, message, attributes...) }))
}
