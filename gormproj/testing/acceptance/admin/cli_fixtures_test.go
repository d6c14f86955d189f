package admin_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// console is a running server, and a command line that shares only its database and its code.
type console struct {
	*testapp.App
	t     *testing.T
	cli   admin.CLI
	fixed atomic.Bool
}

// startConsole runs "balances", which fails on an event with a Memo until it is fixed, and the others.
func startConsole(t *testing.T, d dbtest.Database, policy gormproj.Policy, others ...gormproj.Projection) *console {
	w := &console{t: t}
	all := append([]gormproj.Projection{gormproj.Entity[balance]("balances",
		gormproj.OnError(policy),
		gormproj.Listen(func(e paid, b *balance) error {
			if b.Total += e.Amount; e.Memo != "" && !w.fixed.Load() {
				return fmt.Errorf("%s: %w", e.Memo, gormproj.ErrNotFound)
			}
			return nil
		}))}, others...)
	w.App = testapp.Start(t, d.Open(t), gormproj.Config{}, all...)
	operator := testapp.New(t, d.Open(t), gormproj.Config{}, all...)
	w.cli = admin.CLI{DB: operator.DB, Engine: func() (*gormproj.Engine, error) { return operator.Engine, nil }}
	return w
}

func (w *console) want(code int, line string, parts ...string) string {
	w.t.Helper()
	return wantCommand(w.t, w.cli, code, line, parts...)
}

// wantCommand runs a command, checks its exit code and that it says each of the parts, and returns what it said.
func wantCommand(t *testing.T, cli admin.CLI, code int, line string, parts ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cli.Stdout, cli.Stderr = &stdout, &stderr
	got := cli.Run(testapp.Context(t), strings.Fields(line))
	said, silent := stdout.String(), stderr.String()
	if code != 0 && code != 4 {
		said, silent = silent, said
	}
	if got != code || silent != "" {
		t.Fatalf("%s: exit code %d, want %d\nstdout: %s\nstderr: %s", line, got, code, &stdout, &stderr)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), part) {
			t.Errorf("%s: want %q in\n%s", line, part, said)
		}
	}
	return said
}

func (w *console) letters(flags string) (page lettersPage) {
	w.t.Helper()
	testapp.Must(w.t, json.Unmarshal([]byte(w.want(0, "dead-letters balances -json "+flags)), &page))
	return page
}
