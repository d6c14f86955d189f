package fold

import (
	"context"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Inside is the context of a listener while it runs.
type Inside struct {
	context.Context
	Tx   *database.Tx
	Plan *plan.Plan

	event    *eventlog.Event
	liveOnly bool
	left     atomic.Bool
}

type insideKey struct{}

// Value implements context.Context.
func (i *Inside) Value(key any) any {
	switch key.(type) {
	case insideKey:
		return i
	case event.ContextKey:
		return event.Carried{Cause: &event.Cause{ID: i.event.ID, Metadata: i.event.Metadata}}
	}
	return i.Context.Value(key)
}

func (v *visit) enter(liveOnly bool) *Inside {
	if v.cancel == nil {
		v.began = time.Now()
		v.listening, v.cancel = context.WithTimeout(v.listening, v.Timeout)
	}
	return &Inside{Context: v.listening, Tx: v.tx, Plan: v.Plan, event: v.message.event, liveOnly: liveOnly}
}

func (i *Inside) leave() { i.left.Store(true) }

// Within returns the running listener that ctx comes from, or nil.
func Within(ctx context.Context) *Inside {
	if i, ok := ctx.Value(insideKey{}).(*Inside); ok && !i.left.Load() {
		return i
	}
	return nil
}

// Caller reports whether a listener is the caller and, if so, whether rebuilds skip it.
// One that takes no context, or passes on another, is found on the goroutine's stack.
func Caller(ctx context.Context) (inListener, liveOnly bool) {
	if inside := Within(ctx); inside != nil {
		return true, inside.liveOnly
	}
	var callers [64]uintptr
	for _, pc := range callers[:runtime.Callers(2, callers[:])] {
		switch runtime.FuncForPC(pc - 1).Entry() {
		case liveOnlyEntry:
			return true, true
		case protectEntry:
			return true, false
		}
	}
	return false, false
}

var protectEntry, liveOnlyEntry = reflect.ValueOf(protect).Pointer(), reflect.ValueOf(callLiveOnly).Pointer()

// callLiveOnly leaves its mark on the stack.
//
//go:noinline
func callLiveOnly(step plan.Step, call *listener.Call) error { return step.Call(call) }
