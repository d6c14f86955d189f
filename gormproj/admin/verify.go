package admin

import (
	"context"
	"sync"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// verifications lets the requests for one projection's verification share it, as a second would end the first.
type verifications struct {
	mu      sync.Mutex
	running map[string]*verification
}

type verification struct {
	waiting int
	cancel  context.CancelFunc
	done    chan struct{}
	result  gormproj.Verification
	err     error
}

// share joins or starts a verification, which stops once nobody waits for it.
func (vs *verifications) share(ctx context.Context, e *gormproj.Engine, name string) (gormproj.Verification, error) {
	if tenant.ScopeOf(ctx).Confined() {
		return e.Verify(ctx, name) // which refuses
	}
	v := vs.join(ctx, e, name)
	defer vs.leave(name, v)
	select {
	case <-v.done:
		return v.result, v.err
	case <-ctx.Done():
		return gormproj.Verification{}, context.Cause(ctx)
	}
}

func (vs *verifications) join(ctx context.Context, e *gormproj.Engine, name string) *verification {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.running == nil {
		vs.running = map[string]*verification{}
	}
	v := vs.running[name]
	if v == nil {
		v = &verification{done: make(chan struct{})}
		ctx, v.cancel = context.WithCancel(context.WithoutCancel(ctx))
		vs.running[name] = v
		go func() {
			defer close(v.done)
			v.result, v.err = e.Verify(ctx, name)
		}()
	}
	v.waiting++
	return v
}

func (vs *verifications) leave(name string, v *verification) {
	vs.mu.Lock()
	v.waiting--
	last := v.waiting == 0
	if last {
		delete(vs.running, name)
	}
	vs.mu.Unlock()
	if last {
		v.cancel()
		<-v.done
	}
}
