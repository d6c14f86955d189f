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
// stall. It must give up when its context ends, and may not append events. [Engine.Sync] and [Synchronous] wait until it has returned nil.
//
// [Engine.Rebuild] of the mirror, or another [Version] of it, as after a rollback too, calls [OnReset] if there is one, and sends everything again.
//
// # Batches
//
// A batch has about 4 MiB at most, may mix tenants, and may half succeed. A key may be deleted that was never put. A new mirror
// catches up first, and then sends each row once. The context ends after Config.ListenerTimeout, and if a process dies in a
// write, another takes over after 3 s. [Engine.Pause] waits until no write is running.
//
// A row that is always refused delays the others by one back-off at most, but refusals of neighbouring keys count as an outage.
// Sync waits for such a row, and a redaction or an erasure stays owed, until it is corrected.
//
// # Limits
//
// A mirror keeps its own copies of the upstream's models. So it lacks what live-only listeners did to them before it was added or last
// rebuilt, and does not see rows that were edited by hand. If a deploy changes the type of the key, the former rows cannot be named
// in deleted, so it stalls and asks for a Rebuild with OnReset. Register refuses a model with a field that the database computes, and
// options that shape rows or set a [Policy]. Verify and RebuildKey do not apply.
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
