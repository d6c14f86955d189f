package testapp

import (
	"context"
	"os"
	"sync/atomic"
)

// AfterUses returns a context that calls fn once its Done has been called so many times. As each
// statement calls that, fn interrupts a call at about the same point on any machine.
func AfterUses(ctx context.Context, uses int64, fn func()) context.Context {
	c := &countdown{Context: ctx, fn: fn}
	c.left.Store(uses)
	return c
}

type countdown struct {
	context.Context //nolint:containedctx // it is one
	fn              func()
	left            atomic.Int64
}

func (c *countdown) Done() <-chan struct{} {
	left := c.left.Add(-1)
	if left == 0 {
		c.fn()
	}
	return c.Context.Done()
}

// KillSelf ends the process as a crash would. It does not return.
func KillSelf() {
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
	select {}
}
