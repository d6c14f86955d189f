package fold

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Panic is a panic in the app's code, or its call of runtime.Goexit.
type Panic struct {
	Value any
	Stack string
}

var errGoexit = errors.New("runtime.Goexit was called, as by t.Fatal")

func (p Panic) Error() string { return fmt.Sprint("panic: ", p.Value) }

func (p Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Protect runs the app's code, and turns a panic into a Panic. OnStack looks for its frame, so it is never inlined.
//
//go:noinline
func Protect(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Panic{value, string(debug.Stack())}
		}
	}()
	return fn()
}

// ProtectFromGoexit is Protect for code that may also call Goexit. That cannot be stopped, so fn gets a goroutine of its own.
func ProtectFromGoexit(fn func() error) error {
	result := make(chan error, 1)
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = Panic{errGoexit, string(debug.Stack())}
			}
			result <- err
		}()
		err = Protect(fn)
		returned = true
	}()
	return <-result
}

// OnStack reports whether the caller runs inside a listener and, if so, whether rebuilds skip that listener.
// It looks at the goroutine's stack, as a listener need not take a context or pass it on.
func OnStack() (inListener, liveOnly bool) {
	var callers [64]uintptr
	for _, pc := range callers[:runtime.Callers(2, callers[:])] {
		switch pc {
		case inLiveOnly:
			return true, true
		case inProtect:
			return true, false
		}
	}
	return false, false
}

// These are the addresses to which a listener returns. Every Append looks for them, and finding each frame's function would be slow.
var inProtect, inLiveOnly = returnAddresses()

func returnAddresses() (inProtect, inLiveOnly uintptr) {
	caller := func() uintptr {
		var pc [1]uintptr
		runtime.Callers(3, pc[:])
		return pc[0]
	}
	_ = Protect(func() error { inProtect = caller(); return nil })
	_ = callLiveOnly(func() error { inLiveOnly = caller(); return nil })
	return inProtect, inLiveOnly
}

// callLiveOnly exists so that OnStack can find its frame.
//
//go:noinline
func callLiveOnly(listen func() error) error { return listen() }

// Invoke calls a step's listener.
func Invoke(step plan.Step, call *listener.Call) error {
	if step.LiveOnly() {
		return callLiveOnly(func() error { return step.Call(call) })
	}
	return step.Call(call)
}
