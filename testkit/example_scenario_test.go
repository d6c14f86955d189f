package testkit_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/projections/projections/testkit"
)

// The first Then holds. The second is wrong, to show a failure.
func ExampleFor() {
	t := &printingT{} // in a test, its *testing.T
	defer t.end()

	testkit.For[Balance](t, balances).
		Given(Deposited{Account: "a-1", Amount: 100}).
		When(Deposited{Account: "a-1", Amount: 20}).
		Then("a-1", Balance{ID: "a-1", Total: 120}).
		When(Closed{Account: "a-1"}).
		Then("a-1", Balance{ID: "a-1"})
	// Output: testkit: testkit_test.Balance a-1 is absent, want {ID:a-1 Total:0}
}

// printingT stands in for the test that an example lacks.
type printingT struct {
	testing.TB

	cleanups []func()
}

func (*printingT) Helper()                           {}
func (*printingT) Context() context.Context          { return context.Background() }
func (*printingT) Output() io.Writer                 { return os.Stdout }
func (*printingT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (*printingT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (t *printingT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *printingT) TempDir() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *printingT) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
