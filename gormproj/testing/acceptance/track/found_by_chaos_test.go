package track_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAnIntakeOnASlowDatabaseRecoversFromOneLongStep(t *testing.T) {
	d := onPostgres(t)
	d.seed(1000)
	schema, err := gormproj.SchemaSQL(d.db)
	testapp.Must(t, err)
	d.exec(schema, "CREATE SEQUENCE steps",
		`CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_sleep(CASE nextval('steps') WHEN 1 THEN 0.4 ELSE 0.03 END); RETURN NULL; END $$`,
		`CREATE TRIGGER delay AFTER UPDATE ON gormproj_tracks FOR EACH ROW WHEN (NEW.state::text LIKE '%"after"%') EXECUTE FUNCTION delay()`)
	d.start(gormproj.Config{}, gormproj.Track[slimTicket]("tickets")).MustSync()
	if steps := d.count("SELECT last_value FROM steps"); steps < 2 || steps > 100 {
		t.Errorf("1,000 rows took %d steps, want about 10", steps)
	}
}
