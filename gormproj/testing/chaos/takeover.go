//go:build linux

package main

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/projections/projections/gormproj"
)

// timeTakeover sends SIGKILL or SIGSTOP to a worker while it holds the probe's checkpoint,
// and returns how long it is until another one begins the same event.
func (h *harness) timeTakeover(ctx context.Context, s syscall.Signal) (time.Duration, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, hangTimeout, errors.New("no worker takes over the probe"))
	defer cancel()
	for {
		if err := awaitReady(ctx, h.workers); err != nil {
			return 0, err
		}
		h.probes++
		if err := gormproj.Append(h.observer.db.WithContext(ctx), Probed{h.probes}); err != nil {
			return 0, err
		}
		var first hold
		for first.probe != h.probes {
			select {
			case first = <-h.holds:
			case <-ctx.Done():
				return 0, context.Cause(ctx)
			}
		}
		signalled := time.Now()
		if s == syscall.SIGSTOP {
			first.by.freeze(hangTimeout)
		} else {
			first.by.end(s)
		}
		err := h.observer.Sync(ctx, "probe")
		if first.by.wake(); err == nil && s == syscall.SIGKILL {
			err = h.replace(&h.workers[slices.Index(h.workers, first.by)])
		}
		if err != nil {
			return 0, err
		}
		for len(h.holds) > 0 {
			if next := <-h.holds; next.probe == first.probe && next.by != first.by {
				return next.at.Sub(signalled), nil
			}
		}
		// The holder had committed before the signal came, so there was nothing to take over.
	}
}
