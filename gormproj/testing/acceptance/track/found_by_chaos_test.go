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

func TestASoftDeletionIsLoggedOnce(t *testing.T) {
	each(t, func(d desk) {
		d.seed(2)
		d.start(gormproj.Config{}, tables(gormproj.KeepHistory())...).MustSync()
		d.exec("UPDATE tickets SET deleted_at = '2020-01-01' WHERE id = 1",
			"INSERT INTO tickets (id) VALUES (2) ON CONFLICT (id) DO UPDATE SET deleted_at = '2020-01-01'",
			"UPDATE tickets SET notes = 'not tracked'", "UPDATE tickets SET id = 3 WHERE id = 1", "DELETE FROM tickets")
		testapp.Equal(d, d.logged("tickets"), 4)
	})
}
