package stores_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// SQLite compares times as text, which each driver spells its own way, with no trailing zeros.
func TestTimesWithinASecondKeepTheirOrder(t *testing.T) {
	type moment struct {
		ID string
		At time.Time `proj:"index"`
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		a := start(t, d, mirror[string, moment](s, "moments"))
		noon := time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)
		var moments []moment
		for i, micros := range []time.Duration{0, 1, 100_000, 100_001, 120_000, 1_000_000} {
			m := moment{fmt.Sprint(9 - i), noon.Add(micros * time.Microsecond)}
			moments = append(moments, m)
			a.Deliver(put[string, moment]{m.ID, m})
		}

		const at = gormproj.Field("At")
		repository := gormproj.NewRepository[moment](a.Engine)
		for i, m := range moments {
			q := gormproj.Query{Where: at.Ge(m.At), OrderBy: []gormproj.Sort{at.Asc()}, Limit: 1}
			var got []moment
			for more := true; more; more = q.After != "" {
				page, err := repository.Page(t.Context(), q)
				testapp.Must(t, err)
				got, q.After = append(got, page.Items...), page.Next
			}
			testapp.Equal(t, got, moments[i:])

			if s == entity { // the app's own queries spell times as the driver does
				var found moment
				testapp.Must(t, a.DB.Take(&found, "at = ?", m.At).Error)
				testapp.Equal(t, found.ID, m.ID)
			}
		}
	})
}

// Some SQLite drivers turn text that looks like a time into one, and read an empty blob as nil.
func TestValuesComeBackFromEveryDriverAsTheyWere(t *testing.T) {
	type receipt struct {
		ID     string
		Issued string `gorm:"type:varchar(40)"`
		Seal   []byte
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		a := start(t, d, mirror[string, receipt](s, "receipts"))
		want := receipt{"2024-05-01T12:00:00+02:00", "2024-05-01T12:00:00.123456789+02:00", []byte{}}
		a.Deliver(put[string, receipt]{want.ID, want})
		testapp.Want(a, want.ID, want)
	})
}
