package tenants_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// command runs the command line with typed as its input, checks its exit code, and returns all that it said.
func (p process) command(code int, typed string, args ...string) string {
	p.t.Helper()
	var said strings.Builder
	cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return p.Engine, nil }, Stdin: strings.NewReader(typed), Stdout: &said, Stderr: &said}
	if got := cli.Run(p.ctx, args); got != code {
		p.t.Fatalf("%q: exit code %d, want %d\n%s", args, got, code, &said)
	}
	return said.String()
}

func TestTheCommandLineWorksForOneTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").customers())
		seedAwkward(p)
		wantSecrets(t, "dead-letters", p.command(0, "", "dead-letters", "customers"), awkward...)
		wantSecrets(t, "events", p.command(0, "", "events", "-limit", "100"), awkward...)
		confined := process{p.App, t, p.as("a")}
		wantSecrets(t, "events", confined.command(0, "", "events"), "a")
		wantSecrets(t, "dead-letters", p.command(0, "", "dead-letters", "customers", "-tenant", "a"), "a")
		p.command(3, "", "discard", "customers", p.letters(p.as("a"), "customers")[0].ID, "-tenant", "A")
		p.command(2, "", "dead-letters", "customers", "-tenant", "")
		p.command(2, "", "rebuild", "customers", "-tenant", "a")
		testapp.Mentions(t, errors.New(p.command(1, "", "rebuild", "customers", "-key", "c1")), "whole key", "-tenant")

		exec(t, p.DB, "UPDATE customers SET name = ''")
		p.command(0, "", "rebuild", "customers", "-key", "c1", "-tenant", "a")
		p.command(0, "", "rebuild", "customers", "-key", `["ab","c1"]`)
		wantSecrets(t, "rebuild", shown(all[Customer](p.everyone(), p)), "a", "ab")
	})
}

func TestTheCommandLineErasesOnlyAfterAConfirmation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").projections()...)
		seed(p, marker)
		p.MustSync()
		for _, typed := range []string{"", "y\n", "marker\n"} {
			testapp.Mentions(t, errors.New(p.command(1, typed, "erase-tenant", marker)), "nothing was erased")
		}
		testapp.Equal(t, len(p.rowsOf(marker).Invoices), 2)
		testapp.Mentions(t, errors.New(p.command(0, marker+"\r\n", "erase-tenant", marker)), "Erased.")
		testapp.Equal(t, p.tablesWith(marker), nil)
		testapp.Equal(t, strings.Fields(p.command(0, "", "erase-tenant", marker, "-yes", "-json")), []string{"{", `"stale":`, "[]", "}"})
	})
}
