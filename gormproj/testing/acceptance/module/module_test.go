// Package module tests what an app takes on by depending on the library.
package module

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
	"github.com/projections/projections/testkit"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// goCommand runs the go command in the library's own module.
func goCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = "../../../..", append(os.Environ(), env...), t.Output()
	output, err := cmd.Output()
	testapp.Must(t, err)
	return string(output)
}

func TestGoModAsksOnlyForWhatTheProductNeeds(t *testing.T) {
	var mod struct {
		Go, Toolchain string
		Require       []struct {
			Path     string
			Indirect bool
		}
	}
	testapp.Must(t, json.Unmarshal([]byte(goCommand(t, nil, "mod", "edit", "-json")), &mod))
	if !strings.HasSuffix(mod.Go, ".0") || mod.Toolchain != "" {
		t.Errorf("go.mod asks for go %s and toolchain %q, which would raise an app's", mod.Go, mod.Toolchain)
	}
	var used []string
	for _, cgo := range []string{"CGO_ENABLED=0", "CGO_ENABLED=1"} {
		used = append(used, strings.Fields(goCommand(t, []string{cgo}, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./..."))...)
	}
	for _, required := range mod.Require {
		if !required.Indirect && !slices.Contains(used, required.Path) {
			t.Errorf("only tests need %s: move them into gormproj/testing", required.Path)
		}
	}
}

func TestOnlyTheTestkitLinksASQLiteDriver(t *testing.T) {
	for _, cgo := range []string{"CGO_ENABLED=0", "CGO_ENABLED=1"} {
		linked := goCommand(t, []string{cgo}, "list", "-deps", "-tags", "testkit_nodriver", "./gormproj/...", "./fxmodule", "./keys", "./testkit")
		for path := range strings.Lines(linked) {
			if strings.Contains(path, "sqlite") && !strings.Contains(path, "/gormproj/internal/") {
				t.Errorf("with %s, an app links %s", cgo, path)
			}
		}
	}
}

type deposited struct {
	Account string `proj:"aggregateId"`
}

type balance struct {
	ID    string
	Total int
}

func newBalances() gormproj.Definition {
	return gormproj.Entity[balance]("balances", gormproj.On(func(_ deposited, b *balance) { b.Total++ }))
}

// TestMain looks for the goroutines.
func TestFxAndTheTestkitLeaveNoGoroutines(t *testing.T) {
	testkit.For[balance](t, newBalances()).When(deposited{"a"}).Then("a", balance{"a", 1})

	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		var engine *gormproj.Engine
		app := fxtest.New(t, fx.Supply(db), fx.Populate(&engine), fxmodule.Module,
			fxmodule.Events(gormproj.Event[deposited]("deposited")), fxmodule.Projections(newBalances))
		defer app.RequireStart().RequireStop()
		testapp.Must(t, gormproj.Append(db, deposited{"a"}))
		testapp.Must(t, engine.Sync(testapp.Context(t)))
	})
}
