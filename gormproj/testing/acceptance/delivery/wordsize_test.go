package delivery_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// These tests are about the size of int, so make test-setups also runs them with GOARCH=386.

// Half of all hashes are negative as a 32-bit int.
func TestEveryKeyHasAPartition(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		const keyCount = 16
		for round, partitions := range []int{3, 5} {
			app := testapp.Start(t, d.Open(t), defaults, counter(gormproj.Partitions(partitions)))
			var events []any
			for key := range keyCount {
				events = append(events, noted{fmt.Sprint(key), round + 1})
			}
			app.Deliver(events...)
			for key := range keyCount {
				want := tally{ID: fmt.Sprint(key), Count: round + 1}
				testapp.Want(app, want.ID, want)
				latest, err := gormproj.NewRepository[tally](app.Engine).Latest(testapp.Context(t), want.ID)
				testapp.Must(t, err)
				testapp.Equal(t, latest, want)
			}
			app.MustStop()
		}
	})
}

type gauged struct {
	N     int64
	Ratio float64
}

type bucket struct {
	ID int64 `gorm:"primaryKey;autoIncrement:false"`
}

func TestAKeyExpressionDoesNotWrapAt32Bits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		expression string
		event      gauged
		want       int64
		// wideOperand is set if an operator takes an integer that does not fit in 32 bits.
		wideOperand bool
	}{
		{"N * 1000000", gauged{N: 5000}, 5_000_000_000, false},
		{"N + N", gauged{N: math.MaxInt32}, 2 * math.MaxInt32, false},
		{"-N - N", gauged{N: math.MaxInt32}, -2 * math.MaxInt32, false},
		{"int(Ratio)", gauged{Ratio: 5e9}, 5_000_000_000, false},
		{"N > 0 ? 1 : 2", gauged{N: 1 << 32}, 1, true},
		{"N * N % 7", gauged{N: 1 << 16}, 4, true},
		{"abs(N)", gauged{N: math.MinInt32}, -math.MinInt32, true},
	} {
		t.Run(c.expression, func(t *testing.T) {
			buckets := gormproj.Entity[bucket]("buckets", gormproj.Key[gauged](c.expression), gormproj.On(func(gauged, *bucket) {}))
			app := testapp.Start(t, dbtest.SQLite(t).Open(t), defaults, buckets)
			app.Append(c.event)
			err := app.Sync(testapp.Context(t))
			if c.wideOperand && strconv.IntSize == 32 {
				testapp.Mentions(t, err, "32-bit", "KeyFunc")
				return
			}
			testapp.Must(t, err)
			testapp.Want(app, c.want, bucket{c.want})
		})
	}
}
