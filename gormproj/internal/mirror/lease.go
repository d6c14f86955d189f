package mirror

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/projection"
)

// lease is the right to send. It is a time and not a row lock, as a lost connection would free that while a write is still under way.
type lease struct {
	p      *projection.Projection
	holder string
	term   time.Duration
	// progress is as it was when the lease was taken.
	progress progress
	// held is the context for the app's code. It ends before the lease does.
	held    context.Context
	expiry  *time.Timer
	cancel  context.CancelCauseFunc
	renewer sync.WaitGroup
}

var errLeaseLost = errors.New("the process could not renew its claim on the mirror in time")

// takeLease keeps renewing the lease until it is released.
func takeLease(ctx, stopping context.Context, p *projection.Projection, term time.Duration) (*lease, error) {
	l, began := &lease{p: p, holder: uuid.NewString(), term: term}, time.Now()
	err := p.Env.DB.Atomically(ctx, func(tx *database.Tx) (err error) {
		if l.progress, err = readProgress(ctx, tx, p); err != nil {
			return err
		}
		if l.progress.leased() {
			return errMustWait
		}
		l.progress.Holder, l.progress.Until = l.holder, l.progress.now+term.Microseconds()
		if taken, err := l.progress.write(ctx, tx, p); !taken {
			return cmp.Or(err, errMustWait)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	l.held, l.cancel = context.WithCancelCause(stopping)
	l.expiry = time.AfterFunc(term-time.Since(began), func() { l.cancel(errLeaseLost) })
	l.renewer.Go(func() { l.keepRenewing(ctx) })
	return l, nil
}

func (l *lease) keepRenewing(ctx context.Context) {
	for database.Pause(l.held, l.term/4) == nil {
		began := time.Now()
		err := l.p.Env.DB.Atomically(ctx, func(tx *database.Tx) error {
			return l.update(ctx, tx, func(pr *progress) { pr.Until = pr.now + l.term.Microseconds() })
		})
		if err == nil {
			l.expiry.Reset(l.term - time.Since(began))
		}
	}
}

// update changes the progress. It fails with errLeaseLost if another process has taken the lease since.
func (l *lease) update(ctx context.Context, tx *database.Tx, change func(*progress)) error {
	for { // the renewer may write in between
		pr, err := readProgress(ctx, tx, l.p)
		if err != nil {
			return err
		}
		if pr.Holder != l.holder {
			return errLeaseLost
		}
		change(&pr)
		if written, err := pr.write(ctx, tx, l.p); written || err != nil {
			return err
		}
	}
}

// release ends the lease, with a last change to the progress.
func (l *lease) release(ctx context.Context, change func(*progress)) error {
	l.cancel(nil)
	l.expiry.Stop()
	l.renewer.Wait()
	return l.p.Env.DB.Atomically(ctx, func(tx *database.Tx) error {
		return l.update(ctx, tx, func(pr *progress) {
			pr.Holder, pr.Until = "", 0
			change(pr)
		})
	})
}
