package stores_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// A burst of dead letters is repaired before the database has statistics on them.
func TestADeadLetterIsFoundByItsIDWithoutStatistics(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, openTapped(t, d), gormproj.Config{}, peopleV2)
		pool, err := app.DB.DB()
		testapp.Must(t, err)
		var last atomic.Pointer[statement]
		err = app.Retry(context.WithValue(t.Context(), tap{}, &last), "people", "1-unknown")
		testapp.Equal(t, errors.Is(err, gormproj.ErrNotFound), true)

		update := &statement{sql: "UPDATE gormproj_dead_letters SET attempts = 2 WHERE projection = 'people' AND lane = 'live' AND id = '1'"}
		unique := map[string]string{"postgres": "gormproj_dead_letters_projection_lane_id_key", "sqlite": "autoindex_gormproj_dead_letters"}[d.Name]
		for _, sent := range []*statement{last.Load(), update} {
			if plan := explain(t, pool, d, sent); !strings.Contains(plan, unique) {
				t.Errorf("%s\ndoes not use %s:\n%s", sent.sql, unique, plan)
			}
		}
	})
}
