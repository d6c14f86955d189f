package gormproj

import (
	"context"
	"errors"
	"iter"

	"github.com/projections/projections/gormproj/internal/shape"
)

// Wait is [Engine.Sync] for this projection and its upstreams, so a downstream that has halted does not fail it.
// Nor does it wait for a rebuild whose old rows are kept up to date.
func (r *Repository[M]) Wait(ctx context.Context) error { return r.reader.Wait(ctx) }

// Watch yields the key's model now, and again after each commit that changes it, in whichever process.
// A reader that is slow gets the newest state, and holds nobody back. The engine need not be started, but for an [InMemory] model.
//
// An absent model is yielded as an error that wraps [ErrNotFound]. The watch goes on
// after that and any other error of a read, and waits out an outage of the database. It ends with ctx.
//
// A process's watches on a projection share one poll every 250 ms, or Config.PollInterval if that is shorter, and hold no connection.
// After a commit they share one read: of the watched keys that it wrote, or of all if it was another process's.
func (r *Repository[M]) Watch(ctx context.Context, key any) iter.Seq2[M, error] {
	return func(yield func(M, error) bool) {
		err := r.reader.Watch(ctx, key, func(model any, err error) bool { return yield(modelOf[M](model, err)) })
		if err != nil {
			yield(*new(M), err)
		}
	}
}

// WatchQuery is [Repository.Watch] for the result of a query, which must have a Limit.
// Each such watch runs its query again after every commit to the projection.
func (r *Repository[M]) WatchQuery(ctx context.Context, q Query) iter.Seq2[[]M, error] {
	return func(yield func([]M, error) bool) {
		check := func(s *shape.Shape) error {
			if q.Limit <= 0 {
				return errors.New("WatchQuery needs a Limit, as it runs the query after every commit")
			}
			_, err := q.bind(ctx, s)
			return err
		}
		find := func() (any, error) {
			models, err := r.Find(ctx, q)
			return &models, err
		}
		err := r.reader.WatchQuery(ctx, check, find, func(models any, err error) bool { return yield(modelOf[[]M](models, err)) })
		if err != nil {
			yield(nil, err)
		}
	}
}
