package tenants_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	osexec "os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// marker is the name of the tenant that is erased, and is in all its events.
const marker = "MARKER"

func seed(p process, tenant string) {
	p.appendAs(tenant,
		CustomerSaved{ID: tenant + "1", Name: tenant, Region: tenant}, Invoiced{tenant + "1", tenant + "1", "eur", tenant, 5},
		CustomerSaved{ID: tenant + "2", Name: tenant, Poisoned: true}, Invoiced{tenant + "2", tenant + "2", "eur", tenant, 7})
}

// tablesWith returns the tables in which any value contains the text.
func (p process) tablesWith(text string) (holders []string) {
	p.t.Helper()
	tables, err := p.DB.Migrator().GetTables()
	testapp.Must(p.t, err)
	for _, table := range tables {
		var found []map[string]any
		testapp.Must(p.t, p.DB.Table(table).Find(&found).Error)
		if strings.Contains(fmt.Sprintf("%s", found), text) {
			holders = append(holders, table)
		}
	}
	slices.Sort(holders)
	return holders
}

func (p process) mustErase(tenant string, wantStale ...string) {
	p.t.Helper()
	stale, err := p.EraseTenant(p.ctx, tenant)
	testapp.Must(p.t, err)
	testapp.Equal(p.t, stale, wantStale)
}

func TestErasureLeavesNothingAndTouchesNobodyElse(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p, other := start(t, d, allIn(s).projections()...), start(t, d, allIn(s).projections()...)
		p.Append(RateSet{"eur", 2})
		seed(p, marker)
		seed(p, "kept")
		p.MustSync()
		other.MustSync()
		kept := p.rowsOf("kept")
		testapp.Equal(t, kept.Sales, []Sales{{"kept", "kept", 10}})
		testapp.Must(t, p.Pause(p.ctx, "sales"))
		seed(p, marker) // which one projection has yet to apply

		p.mustErase(marker)
		testapp.Equal(t, p.tablesWith(marker), nil)
		testapp.Must(t, p.Resume(p.ctx, "sales"))
		p.MustSync()
		testapp.Until(t, "the other process has forgotten", func() bool { return !strings.Contains(shown(other.rowsOf(marker)), marker) })
		testapp.Equal(t, p.rowsOf(marker), p.rowsOf("nobody"))
		testapp.Equal(t, p.rowsOf("kept"), kept)
		testapp.Equal(t, len(p.letters(p.everyone(), "customers")), 1)
		testapp.Equal(t, all[Turnover](p.ctx, p), []Turnover{{"turnover", 12}})
		p.mustErase(marker)

		for _, name := range []string{"currencies", "customers", "activity"} {
			testapp.Must(t, p.Rebuild(p.ctx, name))
		}
		testapp.Equal(t, p.rowsOf("kept"), kept)
		testapp.Equal(t, all[Turnover](p.ctx, p), []Turnover{{"turnover", 12}})

		p.appendAs(marker, Invoiced{marker + "1", marker + "1", "eur", "afresh", 1})
		p.Deliver(RateSet{"eur", 3})
		testapp.Equal(t, p.rowsOf(marker).Invoices, []Invoice{{
			Tenant: marker, ID: marker + "1", CustomerID: marker + "1", CurrencyID: "eur", Amount: 1, Rate: 3, Lines: []Line{{Number: 1, Item: "afresh"}},
		}}, anyStore)
	})
}

func TestAnErasureStaysOwedUntilAProcessRunsTheProjection(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").customers())
		seed(p, marker)
		p.MustSync()
		for _, call := range []struct {
			ctx    context.Context
			tenant string
		}{{p.ctx, ""}, {p.as("another"), marker}} {
			_, err := p.EraseTenant(call.ctx, call.tenant)
			wantError(t, err, gormproj.ErrNoTenant)
		}
		testapp.Equal(t, len(all[Customer](p.as(marker), p)), 1)
		p.MustStop()

		operator := start(t, d)
		for range 2 {
			_, err := operator.EraseTenant(p.ctx, marker)
			testapp.Mentions(t, err, `"customers"`, "no process runs it")
		}
		testapp.Mentions(t, errors.New(operator.command(4, "", "status")), "customers: an erasure is owed", "no process runs it")

		p = start(t, d, allIn("entity").customers())
		operator.mustErase(marker)
		testapp.Equal(t, p.tablesWith(marker), nil)
		testapp.Equal(t, p.StatusOf("customers").Erasure, "")
	})
}

const dsnVariable, stepsVariable = "TENANTS_TEST_DSN", "TENANTS_TEST_STEPS"

func eraseUntilKilled() {
	kind, dsn, _ := strings.Cut(os.Getenv(dsnVariable), " ")
	db, err := gorm.Open(map[string]func(string) gorm.Dialector{"sqlite": sqlite.Open, "postgres": postgres.Open}[kind](dsn))
	if err != nil {
		log.Fatal(err)
	}
	engine, err := gormproj.New(db, config)
	if err != nil {
		log.Fatal(err)
	}
	steps, _ := strconv.ParseInt(os.Getenv(stepsVariable), 10, 64)
	ctx := testapp.AfterUses(context.Background(), steps, testapp.KillSelf)
	if err := engine.Register(allIn("entity").projections()...); err != nil {
		log.Fatal(err)
	}
	if _, err := engine.EraseTenant(ctx, marker); err != nil {
		log.Fatal(err)
	}
}

func TestAnErasureThatIsKilledBesideTrafficIsFinishedByTheNext(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, allIn("entity").projections()...)
		seed(p, marker)
		p.MustSync()
		invoices, killedHalfway := 0, false
		for steps := 32; !killedHalfway; steps += steps / 2 {
			child := osexec.CommandContext(p.ctx, os.Args[0])
			child.Env = append(os.Environ(), fmt.Sprint(dsnVariable, "=", d.Name, " ", d.DSN), fmt.Sprint(stepsVariable, "=", steps))
			child.Stderr = t.Output()
			testapp.Must(t, child.Start())
			p.appendAs("kept", Invoiced{ID: "i", Amount: 1})
			invoices++
			testapp.Mentions(t, child.Wait(), "killed")
			holders := p.tablesWith(marker)
			killedHalfway = !slices.Contains(holders, "gormproj_events")
		}

		erased := make(chan struct{})
		var traffic sync.WaitGroup
		traffic.Go(func() {
			for {
				select {
				case <-erased:
					return
				default:
					if err := gormproj.Append(p.DB.WithContext(p.as("kept")), Invoiced{ID: "i", Amount: 1}); err != nil {
						t.Error(err)
					}
					invoices++
					_ = p.Sync(p.ctx, "customers")
				}
			}
		})
		stale, err := p.EraseTenant(p.ctx, marker)
		close(erased)
		traffic.Wait()
		testapp.Must(t, err)
		testapp.Equal(t, stale, nil)
		testapp.Equal(t, p.tablesWith(marker), nil)
		p.MustSync()
		testapp.Equal(t, p.rowsOf("kept").Invoices[0].Amount, int64(invoices))
		testapp.Equal(t, all[Turnover](p.ctx, p), []Turnover{{"turnover", int64(invoices)}})
	})
}
