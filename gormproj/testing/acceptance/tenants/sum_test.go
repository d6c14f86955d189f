package tenants_test

import (
	"context"
	"errors"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestSumMinAndMaxSeeOnlyTheirTenant(t *testing.T) {
	type named struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Length int    `proj:"index"`
	}
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := start(t, d, define[named](s, "named", gormproj.On(func(e CustomerSaved, n *named) { n.Length = len(e.ID) })))
		p.appendAs("a", CustomerSaved{ID: "cc"}, CustomerSaved{ID: "ccc"})
		p.appendAs("b", CustomerSaved{ID: "c"}, CustomerSaved{ID: "cccc"})
		p.MustSync()
		repo := gormproj.NewRepository[named](p.Engine)
		for want, read := range map[int]func(context.Context, *gormproj.Repository[named], gormproj.Field, gormproj.Predicate) (int, error){
			5: gormproj.Sum[int, named], 2: gormproj.Min[int, named], 3: gormproj.Max[int, named],
		} {
			got, err := read(p.as("a"), repo, "Length", gormproj.Predicate{})
			testapp.Must(t, err)
			testapp.Equal(t, got, want)
			_, err = read(p.ctx, repo, "Length", gormproj.Predicate{})
			testapp.Equal(t, errors.Is(err, gormproj.ErrNoTenant), true)
		}
	})
}
