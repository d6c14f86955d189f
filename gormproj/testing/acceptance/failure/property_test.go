package failure_test

import (
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func retryAll(t *testing.T, app *testapp.App, projection string) {
	t.Helper()
	for left := letters(t, app, projection); len(left) > 0; left = letters(t, app, projection) {
		retry(t, app, projection, left[0])
	}
}

func TestParkedWorkEndsEqualToAPlainFold(t *testing.T) {
	keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), 1, 3, rapid.ID)
	fanOuts := rapid.SliceOfN(keys, 10, 20)
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		bug := poisoned()
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, s.accounts(gormproj.Park, bug, gormproj.Partitions(2)))
		plain := trails{}
		for seed := range 4 {
			var events []any
			flowing, held := maps.Clone(plain), map[string]bool{}
			dice := rapid.SliceOfN(rapid.IntRange(0, 7), 60, 60).Example(seed)
			for i, accounts := range fanOuts.Example(seed) {
				note := fmt.Sprintf("%d.%d ", seed, i)
				events = append(events, post(note, accounts...))
				for j, key := range accounts {
					if dice[3*i+j] == 3 {
						bug.add(note + "@" + key)
						held[key] = true
					}
					if plain[key] += note; !held[key] {
						flowing[key] += note
					}
				}
			}
			app.Deliver(events...)
			if seed%2 == 1 {
				rebuild(t, app, name)
			}
			wantTrails(t, app, flowing)
			testapp.Equal(t, app.StatusOf(name).Parked > 0, len(held) > 0)
			bug.heal()
			retryAll(t, app, name)
			wantTrails(t, app, plain)
		}
	})
}
