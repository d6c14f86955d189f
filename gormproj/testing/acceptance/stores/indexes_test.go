package stores_test

import (
	"strings"
	"testing"

	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// A burst of dead letters is repaired before the database has statistics on them.
func TestADeadLetterIsFoundByItsIDWithoutStatistics(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		pool, err := start(t, d, peopleV2).DB.DB()
		testapp.Must(t, err)
		const byID = "SELECT seq FROM gormproj_dead_letters WHERE projection = 'people' AND lane = 'live' AND id = '1'"
		for _, query := range []string{byID, byID + " AND verdict IN ('parked', 'skipped')"} {
			plan := explain(t, pool, d, &statement{sql: query})
			if !strings.Contains(plan, "projection_lane_id_key") && !strings.Contains(plan, "autoindex") {
				t.Errorf("%s\ndoes not use the unique index:\n%s", query, plan)
			}
		}
	})
}
