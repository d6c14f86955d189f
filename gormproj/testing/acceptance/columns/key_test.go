package columns_test

import (
	"database/sql"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/datatypes"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type counted[K any] struct {
	Key K `proj:"aggregateId"`
}

// counting starts a projection of M, whose fields are ID and Count, that skips what fails.
func counting[K, M any](t *testing.T, db *gorm.DB, cfg gormproj.Config) *testapp.App {
	t.Helper()
	cfg.Attempts, cfg.Events = 1, []gormproj.EventType{gormproj.Event[counted[K]]("counted")}
	return testapp.Start(t, db, cfg, gormproj.Entity[M](name, gormproj.OnError(gormproj.Skip), gormproj.On(func(_ counted[K], m *M) {
		count := reflect.ValueOf(m).Elem().FieldByName("Count")
		count.SetInt(count.Int() + 1)
	})))
}

// checkKey counts two events in one batch and one after a restart, and has GORM find the row.
func checkKey[M, K any](t *testing.T, key K) {
	t.Helper()
	t.Run(reflect.TypeFor[M]().Name(), func(t *testing.T) {
		sampled := dbtest.InSample(t)
		each(t, func(t *testing.T, db *gorm.DB) {
			if db.Name() == "postgres" && !sampled {
				t.Skip("with -short, this case runs only on SQLite")
			}
			app := counting[K, M](t, db, gormproj.Config{})
			app.Deliver(counted[K]{key}, counted[K]{key})
			app.MustStop()
			app = counting[K, M](t, db, gormproj.Config{})
			app.Deliver(counted[K]{key})
			testapp.Equal(t, failures(t, app), map[string]string{})
			wantVerified(t, app)
			rebuild(t, app)

			var stored M
			id := reflect.ValueOf(get[M](t, app, key)).FieldByName("ID").Interface()
			testapp.Must(t, db.First(&stored, "id = ? AND count = 3", id).Error)
			testapp.Equal(t, reflect.ValueOf(stored).Field(0).Interface(), any(key), alike)
		})
	})
}

func TestKeysOfEveryColumnType(t *testing.T) {
	type (
		byDate struct {
			ID    datatypes.Date `gorm:"primaryKey"`
			Count int
		}
		byTimestamp struct {
			ID    time.Time `gorm:"primaryKey;type:timestamp"`
			Count int
		}
		byDecimal struct {
			ID    decimal.Decimal `gorm:"primaryKey;type:decimal(20,2)"`
			Count int
		}
		byUUID struct {
			ID    uuid.UUID `gorm:"type:uuid"`
			Count int
		}
		byBinUUID struct {
			ID    datatypes.BinUUID
			Count int
		}
		byUUIDString struct {
			ID    string `gorm:"type:uuid"`
			Count int
		}
		byChar struct {
			ID    string `gorm:"type:char(3)"`
			Count int
		}
		bySealed struct {
			ID    sealed
			Count int
		}
		byGormValue struct {
			ID    gormValueOnly
			Count int
		}
		byAllThree struct {
			ID    allThree
			Count int
		}
		byScan struct {
			ID    scanOnly
			Count int
		}
		byNullString struct {
			ID    sql.NullString
			Count int
		}
	)
	t.Parallel()
	checkKey[byDate](t, datatypes.Date(tenthMarch))
	checkKey[byTimestamp](t, odd)
	checkKey[byDecimal](t, decimal.New(5, -1))
	checkKey[byUUID](t, uuid.MustParse(upperUUID))
	checkKey[byBinUUID](t, datatypes.BinUUID(uuid.MustParse(upperUUID)))
	checkKey[byUUIDString](t, strings.ToLower(upperUUID))
	checkKey[byChar](t, "CZK")
	checkKey[bySealed](t, sealed("kim"))
	checkKey[byGormValue](t, gormValueOnly("kim"))
	checkKey[byAllThree](t, allThree("kim"))
	checkKey[byScan](t, scanOnly("kim"))
	checkKey[byNullString](t, sql.NullString{String: "kim", Valid: true})
}

// checkRefusedKey delivers a key that its column would alter, before and after the one that it would become.
func checkRefusedKey[M any, K ~string](t *testing.T, db *gorm.DB, table string, sound, refused K) {
	t.Helper()
	app := counting[K, M](t, db, gormproj.Config{})
	app.Deliver(counted[K]{refused})
	wantFailure(t, app, string(refused), "key")
	testapp.Equal(t, len(pluck(t, db, "SELECT id FROM "+table)), 0)

	app.Deliver(counted[K]{sound}, counted[K]{refused}, counted[K]{sound})
	wantVerified(t, app)
	testapp.Must(t, app.RebuildKey(testapp.Context(t), name, refused))
	testapp.Equal(t, pluck(t, db, "SELECT id || ' ' || count FROM "+table), []string{string(sound) + " 2"})
	exec(t, db, "INSERT INTO "+table+" VALUES ('"+strings.Repeat("0", min(32, len(sound)))+"', 9)")
	rebuild(t, app)
	testapp.Equal(t, pluck(t, db, "SELECT id || ' ' || count FROM "+table), []string{string(sound) + " 2"})
}

func TestAKeyThatItsColumnWouldAlterIsRefusedBeforeItIsStored(t *testing.T) {
	type (
		device struct {
			ID    string `gorm:"type:uuid"`
			Count int
		}
		currency struct {
			ID    string `gorm:"type:char(3)"`
			Count int
		}
		agent struct {
			ID    string `gorm:"type:numeric"`
			Count int
		}
		login struct {
			ID    valueOnly
			Count int
		}
		alias struct {
			ID    gormValueOnly
			Count int
		}
	)
	t.Parallel()
	t.Run("uuid", func(t *testing.T) {
		t.Parallel()
		checkRefusedKey[device](t, dbtest.Postgres(t).Open(t), "devices", strings.ToLower(upperUUID), upperUUID)
	})
	t.Run("char", func(t *testing.T) {
		t.Parallel()
		checkRefusedKey[currency](t, dbtest.Postgres(t).Open(t), "currencies", "CZK", "CZK ")
	})
	t.Run("numeric", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) { checkRefusedKey[agent](t, db, "agents", "7", "007") })
	})
	t.Run("Value", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) { checkRefusedKey[login, valueOnly](t, db, "logins", "kim", "Kim") })
	})
	t.Run("GormValue", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) { checkRefusedKey[alias, gormValueOnly](t, db, "aliases", "kim", "Kim") })
	})
}

func TestAKeyThatIsWrittenDifferentlyEachTimeIsRefused(t *testing.T) {
	type secret struct {
		ID    salted
		Count int
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := counting[salted, secret](t, db, gormproj.Config{})
		app.Deliver(counted[salted]{"kim"})
		wantFailure(t, app, "kim", "field ID", "same value each time")
	})
}

func TestKeysThatTheDatabaseTakesAsOneNeverOverwriteEachOther(t *testing.T) {
	type user struct {
		ID    string `gorm:"type:text COLLATE nocase"`
		Count int
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		if db.Name() == "postgres" && db.Exec("CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)").Error != nil {
			t.Skip("the server has no ICU collations")
		}
		app := counting[string, user](t, db, gormproj.Config{})
		wantRows := func() {
			t.Helper()
			testapp.Equal(t, pluck(t, db, "SELECT id || ' ' || count FROM users"), []string{"kim 2"})
		}
		app.Deliver(counted[string]{"kim"}, counted[string]{"Kim"}, counted[string]{"kim"})
		wantRows()
		testapp.Equal(t, len(failures(t, app)), 1)
		wantVerified(t, app)
		testapp.Must(t, app.RebuildKey(testapp.Context(t), name, "Kim"))
		wantRows()
		exec(t, db, "UPDATE users SET id = 'KIM'", "INSERT INTO users VALUES ('stray', 1)")
		rebuild(t, app)
		wantRows()
	})
}

func TestARowThatWasNotLoadedIsNeverOverwritten(t *testing.T) {
	type tally struct {
		ID    string
		Count int
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		// The row appears after the engine has looked for it.
		insert := sync.OnceValue(func() error { return db.Exec("INSERT INTO tallies VALUES ('a', 100)").Error })
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[tally](name, gormproj.Listen(func(e step, m *tally) error {
			m.Count++
			if e.ID != "a" {
				return nil
			}
			return insert()
		})))
		app.Deliver(step{ID: "earlier"})
		app.Deliver(step{ID: "a"})
		testapp.Want(app, "a", tally{"a", 101})
	})
}
