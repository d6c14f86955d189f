package admin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// openTerminal returns both ends of a pseudo-terminal.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	testapp.Must(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	testapp.Must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	testapp.Must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	testapp.Must(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	return keyboard, terminal
}

func TestCLIAsksBeforeDiscardingAtATerminal(t *testing.T) {
	w := startConsole(t, dbtest.SQLite(t), gormproj.Skip)
	w.Deliver(paid{"a", 1, "first"}, paid{"b", 1, "second"})
	letters := w.letters("").Letters
	keyboard, terminal := openTerminal(t)
	w.cli.Stdin = terminal
	answer := func(typed string) {
		_, err := keyboard.WriteString(typed + "\n")
		testapp.Must(t, err)
	}

	answer("")
	w.want(1, "discard balances "+letters[0].ID, `"Memo":"first"`, "Discard it? [y/N]", "nothing was discarded")
	testapp.Equal(t, w.StatusOf("balances").Skipped, 2)
	w.want(3, "discard balances none", "not found")

	answer("y")
	asked := w.cli
	asked.Stdout, asked.Stderr = new(strings.Builder), new(strings.Builder)
	testapp.Equal(t, asked.Run(testapp.Context(t), []string{"discard", "balances", letters[0].ID}), 0)
	w.want(0, "discard -yes balances "+letters[1].ID, "Discarded.")
	testapp.Equal(t, w.StatusOf("balances").Skipped, 0)
}
