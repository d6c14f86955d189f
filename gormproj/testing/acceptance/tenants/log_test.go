package tenants_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestErasingTheLogsLastEventLosesNoOtherTenants(t *testing.T) {
	type Count struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		Events int64
	}
	erasures := int64(400)
	if testing.Short() {
		erasures = 30
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Count]("counts", gormproj.Global(), gormproj.On(func(_ Voided, c *Count) { c.Events++ })))
		other := process{testapp.New(t, d.Open(t), config), t, p.ctx}
		for range erasures {
			p.appendAs("leaving", Voided{ID: "i"})
			p.MustSync()
			var group errgroup.Group
			group.Go(func() error {
				_, err := p.EraseTenant(p.ctx, "leaving")
				return err
			})
			other.appendAs("staying", Voided{ID: "i"})
			other.MustSync()
			testapp.Must(t, group.Wait())
		}
		p.MustSync()
		testapp.Equal(t, all[Count](p.everyone(), p), []Count{{"staying", erasures}})
		testapp.Equal(t, p.StatusOf("counts").Position, 2*erasures)
	})
}

func TestATenantIsFoundAndErasedWhateverItsName(t *testing.T) {
	var random strings.Builder // too long for an index, even compressed
	for range 400 {
		random.WriteString(rand.Text())
	}
	long := strings.Repeat("Общество с ограниченной ответственностью ", 3)
	names := []string{long + "А", long + "Б", "a&b \"c\"\u2028\\", "nul\x00", "nul", random.String()}
	test := func(t *testing.T, d dbtest.Database) {
		p := start(t, d)
		for _, name := range names {
			p.appendAs(name, Voided{ID: "i"})
		}
		for i, name := range names {
			own, err := collect(p.Events(p.as(name), gormproj.EventQuery{}))
			testapp.Must(t, err)
			testapp.Equal(t, len(own), 1)
			testapp.Equal[any](t, own[0].Metadata["tenant-id"], name)
			_, err = p.EraseTenant(p.ctx, name)
			testapp.Must(t, err)
			left, err := collect(p.Events(p.everyone(), gormproj.EventQuery{}))
			testapp.Must(t, err)
			testapp.Equal(t, len(left), len(names)-i-1)
		}
	}
	eachDatabase(t, test)
	for _, encoding := range []string{"SQL_ASCII", "LATIN1"} {
		t.Run(encoding, func(t *testing.T) {
			test(t, dbtest.PostgresIn(t, encoding))
		})
	}
}
