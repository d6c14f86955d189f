package gormproj

import (
	"context"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/plan"
)

// Mirror defines a projection that keeps something outside, such as a search index or a cache, equal to
// the rows of another projection, whose model is M. That projection must have [PublishState].
//
// It starts with all the rows, and then follows every event, repair and deploy by sending what differs. write gets
// the latest states, at most 500 at a time. A key is in put or in deleted, never both, and a deleted model has only its key.
//
// write must be idempotent: after an error or a crash its keys are sent again, and an error that lasts shows as a
// stall. It must give up when its context ends, and may not append events. [Engine.Sync] waits until it has returned nil.
//
// [Engine.Rebuild] of the mirror, or a higher [Version], calls [OnReset] if there is one, and sends everything again.
func Mirror[M any](name string, write func(ctx context.Context, put, deleted []M) error, opts ...Option) Definition {
	declare := Option{func(d *plan.Definition) {
		d.Mirror, d.Reset = &plan.MirrorDeclaration{Upstream: reflect.TypeFor[M](), Reset: d.Reset}, nil
		if write != nil {
			d.Mirror.Write = func(ctx context.Context, put, deleted []any) error {
				return write(ctx, valuesOf[M](put), valuesOf[M](deleted))
			}
		}
	}}
	return newDefinition(name, site(), plan.Mirror, nil, append(slices.Clip(opts), declare))
}
