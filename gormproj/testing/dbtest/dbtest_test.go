package dbtest

import (
	"slices"
	"testing"

	"gorm.io/gorm"
)

func TestMain(m *testing.M) { Main(m) }

type note struct{ ID int }

func TestPoolsShareADatabaseAndTestsDoNot(t *testing.T) {
	for name, create := range map[string]func(testing.TB) Database{"sqlite": SQLite, "postgres": Postgres} {
		t.Run(name, func(t *testing.T) {
			d := create(t)
			if err := d.Open(t).AutoMigrate(&note{}); err != nil {
				t.Fatal(err)
			}
			if !d.Open(t, &gorm.Config{PrepareStmt: true}).Migrator().HasTable(&note{}) {
				t.Error("a second pool does not see the table")
			}
			if create(t).Open(t).Migrator().HasTable(&note{}) {
				t.Error("a second database sees the table")
			}
		})
	}
}

func TestEachNamesTheDialect(t *testing.T) {
	Each(t, func(t *testing.T, d Database) {
		if got := d.Open(t).Name(); got != d.Name {
			t.Errorf("opened %s, want %s", got, d.Name)
		}
	})
}

func TestASampleHasOneStoreOfEachTest(t *testing.T) {
	for _, test := range []string{"TestA/", "TestB/", "TestC/"} {
		sampled := slices.DeleteFunc([]string{"entity", "json", "memory"}, func(store string) bool { return !inFirstThird(test + store) })
		if len(sampled) != 1 {
			t.Errorf("%s has the stores %q, want one", test, sampled)
		}
	}
}

func TestASessionKeepsNothingOfAClosedPool(t *testing.T) {
	d := Postgres(t)
	for range 3 {
		t.Run("pool", func(t *testing.T) {
			if err := d.Open(t).Exec("CREATE TEMPORARY TABLE leftover (id int)").Error; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSchemaIsDropped(t *testing.T) {
	observer := Postgres(t).Open(t)
	var schema string
	t.Run("owner", func(t *testing.T) {
		Postgres(t).Open(t).Raw("SELECT current_schema()").Scan(&schema)
	})
	var left int64
	err := observer.Table("pg_namespace").Where("nspname = ?", schema).Count(&left).Error
	if err != nil || schema == "" || left != 0 {
		t.Errorf("schema %q: %d left, error %v", schema, left, err)
	}
}

func TestWithSearchPath(t *testing.T) {
	for dsn, want := range map[string]string{
		"host=::1 password=a:b":             "host=::1 password=a:b search_path=s",
		"postgres://u@h/db":                 "postgres://u@h/db?search_path=s",
		"postgres://u@h/db?sslmode=disable": "postgres://u@h/db?search_path=s&sslmode=disable",
	} {
		if got := (Database{DSN: dsn}).With("search_path", "s").DSN; got != want {
			t.Errorf("With on %q = %q, want %q", dsn, got, want)
		}
	}
}
