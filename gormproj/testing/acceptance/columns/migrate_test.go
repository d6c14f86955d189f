package columns_test

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lib/pq"
	"gorm.io/datatypes"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// ddlLog keeps the DDL that goes through GORM.
type ddlLog struct {
	logger.Interface
	mu         sync.Mutex
	statements []string
}

var ddl = regexp.MustCompile(`^(CREATE|ALTER|DROP|COMMENT) `)

func (l *ddlLog) Trace(_ context.Context, _ time.Time, describe func() (string, int64), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if statement, _ := describe(); ddl.MatchString(statement) {
		l.statements = append(l.statements, statement)
	}
}

func idle[M any]() gormproj.Definition { return gormproj.Entity[M](name, edits(func(*M) {})) }

func checkNoDDL[M any](t *testing.T, d dbtest.Database) {
	t.Helper()
	testapp.Start(t, d.Open(t), gormproj.Config{}, idle[M]()).MustStop()
	log := &ddlLog{Interface: logger.Discard}
	testapp.Start(t, d.Open(t, &gorm.Config{Logger: log}), gormproj.Config{}, idle[M]()).MustStop()
	testapp.Equal(t, log.statements, nil)
}

func TestAStartWithAnUnchangedModelRunsNoDDL(t *testing.T) {
	type part struct {
		QuirkyID string  `gorm:"primaryKey"`
		Number   int     `gorm:"primaryKey;autoIncrement:false"`
		Weight   float64 `gorm:"default:1.50"`
	}
	type quirky struct {
		ID       string    `gorm:"comment:the key"`
		Rate     float64   `gorm:"default:0.0"`
		Price    float64   `gorm:"type:decimal(20,2);default:0;not null"`
		Scaled   float64   `gorm:"precision:10;scale:2"`
		Negative int       `gorm:"default:-1;check:negative < 9"`
		Sum      int       `gorm:"default:(1+2);index"`
		Label    string    `gorm:"size:20;default:'a, b';unique;comment:a label"`
		Empty    string    `gorm:"default:''"`
		Padded   string    `gorm:"type:char(3)"`
		Flag     bool      `gorm:"default:true"`
		At       time.Time `gorm:"default:CURRENT_TIMESTAMP;precision:3"`
		Zoneless time.Time `gorm:"type:timestamp"`
		Parts    []part
	}
	type listed struct {
		ID    string
		Tags  datatypes.JSON `gorm:"default:'[]'"`
		Names pq.StringArray `gorm:"type:varchar(5)[];default:'{}'"`
	}
	t.Parallel()
	t.Run("lists", func(t *testing.T) { checkNoDDL[listed](t, dbtest.Postgres(t)) })
	t.Run("defaults", func(t *testing.T) { dbtest.Each(t, checkNoDDL[quirky]) })
	t.Run("types", func(t *testing.T) { dbtest.Each(t, checkNoDDL[portable]) })
}

func TestAChangedModelKeepsTheAppsObjects(t *testing.T) {
	t.Parallel()
	type line struct {
		AccountID string `gorm:"primaryKey"`
		Number    int    `gorm:"primaryKey;autoIncrement:false"`
	}
	type account struct {
		ID    string
		Rate  float64 `gorm:"default:0.0"`
		Limit int
		Lines []line `gorm:"constraint:OnDelete:CASCADE"`
	}
	first := gormproj.Entity[account](name, edits(func(a *account) { a.Lines = []line{{Number: 1}} }))
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		app := testapp.Start(t, db, gormproj.Config{}, first)
		app.Deliver(step{"a", 0})
		app.MustStop()
		exec(t, db, "CREATE INDEX by_rate ON accounts (rate)", "CREATE VIEW rates AS SELECT id, rate FROM accounts", "CREATE TABLE audit (id text)")
		if d.Name == "sqlite" {
			exec(t, db, "CREATE TRIGGER audited AFTER INSERT ON accounts BEGIN INSERT INTO audit VALUES (new.id); END")
		} else {
			exec(t, db, "CREATE FUNCTION audited() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (new.id); RETURN new; END'",
				"CREATE TRIGGER audited AFTER INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION audited()")
		}
		testapp.Start(t, db, gormproj.Config{}, first).MustStop()

		type account struct {
			ID    string
			Rate  float64 `gorm:"default:0.0"`
			Limit int     `gorm:"default:7;check:small,\"limit\" < 100"`
			Owner *string `gorm:"index;unique"`
			Lines []line  `gorm:"constraint:OnDelete:CASCADE"`
		}
		db = d.Open(t)
		app = testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[account](name, edits(func(*account) {}), gormproj.ManualRebuild()))
		app.Deliver(step{"b", 0})
		testapp.Want(app, "a", account{ID: "a", Lines: []line{{"a", 1}}})
		testapp.Equal(t, pluck(t, db, "SELECT id FROM rates ORDER BY id"), []string{"a", "b"})
		testapp.Equal(t, pluck(t, db, "SELECT id FROM audit"), []string{"b"})
		testapp.Equal(t, pluck(t, db, `INSERT INTO accounts (id) VALUES ('c') RETURNING "limit"`), []string{"7"})
		testapp.Equal(t, db.Migrator().HasIndex(&account{}, "by_rate"), true)
		testapp.Equal(t, db.Migrator().HasIndex(&account{}, "Owner"), true)
		testapp.Equal(t, db.Migrator().HasConstraint(&account{}, "small"), true)
		if db.Exec("INSERT INTO lines VALUES ('nobody', 1)").Error == nil {
			t.Error("the foreign key is no longer enforced")
		}
	})
}

func TestAChangeThatAViewForbidsFailsStartupAndSaysWhy(t *testing.T) {
	t.Parallel()
	d := dbtest.Postgres(t)
	db := d.Open(t)
	{
		type account struct {
			ID   string
			Rate int
		}
		testapp.Start(t, db, gormproj.Config{}, idle[account]()).MustStop()
	}
	exec(t, db, "CREATE VIEW rates AS SELECT id, rate FROM accounts")

	type account struct {
		ID   string
		Rate string
	}
	app := testapp.New(t, d.Open(t), gormproj.Config{}, idle[account]())
	testapp.Mentions(t, app.Start(testapp.Context(t)), "table accounts", "view")
	exec(t, db, "SELECT rate + 1 FROM rates")
}

func TestANewChildLeavesItsParentsTableAlone(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		type account struct {
			ID   string
			Rate float64 `gorm:"default:0.0"`
			Code string  `gorm:"type:char(3)"`
		}
		db := d.Open(t)
		testapp.Start(t, db, gormproj.Config{}, idle[account]()).MustStop()

		type line struct {
			AccountID string `gorm:"primaryKey"`
			Product   string `gorm:"index"`
		}
		{
			type account struct {
				ID    string
				Rate  float64 `gorm:"default:0.0"`
				Code  string  `gorm:"type:char(3)"`
				Lines []line
			}
			log := &ddlLog{Interface: logger.Discard}
			testapp.Start(t, d.Open(t, &gorm.Config{Logger: log}), gormproj.Config{}, idle[account]()).MustStop()
			if len(log.statements) != 2 {
				t.Errorf("want only the child's table and its index, got %q", log.statements)
			}
		}
		if db.Exec("INSERT INTO lines VALUES ('nobody', '')").Error == nil {
			t.Error("the child has no foreign key")
		}
	})
}

// startAfter runs one model, and returns the error with which another of the same table then starts.
func startAfter[Old any](t *testing.T, d dbtest.Database, next gormproj.Definition) error {
	t.Helper()
	testapp.Start(t, d.Open(t), gormproj.Config{}, idle[Old]()).MustStop()
	return testapp.New(t, d.Open(t), gormproj.Config{}, next).Start(testapp.Context(t))
}

type (
	textKeyed struct{ ID string }
	uuidKeyed struct {
		ID string `gorm:"type:uuid"`
	}
	numberKeyed struct{ ID int64 }
)

func (textKeyed) TableName() string   { return "accounts" }
func (uuidKeyed) TableName() string   { return "accounts" }
func (numberKeyed) TableName() string { return "accounts" }

func TestAKeyThatDeclaresAnotherTypeIsRefusedUntilItsColumnIsAltered(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		err := startAfter[textKeyed](t, d, idle[uuidKeyed]())
		if d.Name == "sqlite" { // which has no such type
			testapp.Must(t, err)
			return
		}
		testapp.Mentions(t, err, "table accounts", "column id", "text", "uuid", "alter it yourself")
		if _, index, named := strings.Cut(err.Error(), "drop the index "); named { // under a linguistic collation
			exec(t, d.Open(t), "DROP INDEX "+strings.Fields(index)[0])
		}
		exec(t, d.Open(t), "ALTER TABLE accounts ALTER id TYPE uuid USING id::uuid")
		testapp.Must(t, startAfter[uuidKeyed](t, d, idle[textKeyed]())) // a rollback, too
	})
}

type selfTyped string

func (selfTyped) GormDBDataType(*gorm.DB, *schema.Field) string { return "uuid" }

func TestAKeysOwnTypeCountsBeforeItsTag(t *testing.T) {
	t.Parallel()
	type account struct {
		ID selfTyped `gorm:"type:text"`
	}
	testapp.Must(t, startAfter[account](t, dbtest.Postgres(t), idle[account]()))
	testapp.Mentions(t, startAfter[textKeyed](t, dbtest.Postgres(t), idle[account]()), "column id", "uuid")
}

func TestANumericKeyIsRefusedInAColumnThatSortsAsText(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		numbered := gormproj.Entity[numberKeyed](name, gormproj.Key[step]("N"), edits(func(*numberKeyed) {}))
		testapp.Mentions(t, startAfter[textKeyed](t, d, numbered), "table accounts", "column id", "another TableName")
	})
}
