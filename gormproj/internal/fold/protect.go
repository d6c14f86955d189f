package fold

import (
	"errors"
	"fmt"
	"reflect"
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
		switch runtime.FuncForPC(pc - 1).Entry() {
		case liveOnlyEntry:
			return true, true
		case protectEntry:
			return true, false
		}
	}
	return false, false
}

var protectEntry, liveOnlyEntry = reflect.ValueOf(Protect).Pointer(), reflect.ValueOf(callLiveOnly).Pointer()

// callLiveOnly exists so that OnStack can find its frame.
//
//go:noinline
func callLiveOnly(step plan.Step, call *listener.Call) error { return step.Call(call) }

// Invoke calls a step's listener.
func Invoke(step plan.Step, call *listener.Call) error {
	if step.LiveOnly() {
		return callLiveOnly(step, call)
	}
	return step.Call(call)
}
