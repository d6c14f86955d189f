package fold

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// panicked is a panic in the app's code, or its call of runtime.Goexit.
type panicked struct {
	value any
	stack string
}

var errGoexit = errors.New("runtime.Goexit was called, as by t.Fatal")

func (p panicked) Error() string { return fmt.Sprint("panic: ", p.value) }

func (p panicked) Unwrap() error {
	err, _ := p.value.(error)
	return err
}

// protect runs the app's code, and turns a panic into an error.
// It is also the mark by which Caller knows that code from the stack.
//
//go:noinline
func protect(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicked{value, string(debug.Stack())}
		}
	}()
	return fn()
}

// isolate is protect for code that may also call Goexit. That cannot be stopped, so fn gets a goroutine of its own.
func isolate(fn func() error) error {
	result := make(chan error, 1)
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = panicked{errGoexit, string(debug.Stack())}
			}
			result <- err
		}()
		err = protect(fn)
		returned = true
	}()
	return <-result
}

// Protect runs app code that is no listener, such as a reset hook, under the same rules.
func Protect(fn func() error) error {
	if err := isolate(fn); err != nil {
		return &Failure{Err: err}
	}
	return nil
}
