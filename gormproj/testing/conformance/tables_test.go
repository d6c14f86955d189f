package conformance

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func takesAnyNumberOfRows(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (word {text}, n bigint, data {bytes}, PRIMARY KEY (word, n)){clustered}")
	columns := []dialect.Column{{Name: "word", Type: "text"}, {Name: "n", Type: "bigint"}, {Name: "data", Type: dialect.BytesType}}
	table := dialect.Table{Name: "samples", Columns: columns, Key: columns[:2]}
	upsert := func(values ...any) {
		s.must(s.atomically(func(tx dialect.Querier) error { return s.dialect.Upsert(s.ctx, tx, table, values) }))
	}
	match := func(columns []dialect.Column, values ...any) (data [][]byte) {
		for condition, args := range s.dialect.Match(columns, values) {
			data = append(data, selectAll[[]byte](s, s.db, "SELECT data FROM samples WHERE "+condition, args...)...)
		}
		return data
	}

	const word, rows = `'a", {b}\ NULL $1 ?`, 11_000 // more than one statement takes
	var values, keys []any
	for n := range int64(rows) {
		values, keys = append(values, word, n, nil), append(keys, word, n)
	}
	upsert(values...)
	upsert()
	upsert(word, int64(1), []byte{0, 0xff, '\\'}, "other", int64(1), []byte("new"))

	testapp.Equal(s, len(match(table.Key, keys...)), rows)
	testapp.Equal(s, match(table.Key, word, int64(1)), [][]byte{{0, 0xff, '\\'}})
	testapp.Equal(s, match(columns[:1], "other", "absent"), [][]byte{[]byte("new")})
	testapp.Equal(s, match(table.Key), nil)
}

func followsAGrowingTable(s *subject) {
	if s.dialect.OneWriter() {
		s.Skip("SQLite plans without regard to a table's size")
	}
	s.exec(s.db, "CREATE TABLE samples (id bigint PRIMARY KEY)", "INSERT INTO samples VALUES (1)", "ANALYZE samples")
	s.must(s.atomically(func(tx dialect.Querier) error {
		scanned := func() int {
			for condition, args := range s.dialect.Match([]dialect.Column{{Name: "id", Type: "bigint"}}, []any{int64(0), int64(1)}) {
				testapp.Equal(s, selectAll[int](s, tx, "SELECT id FROM samples WHERE "+condition, args...), []int{1})
			}
			return selectAll[int](s, tx, "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relid = 'samples'::regclass")[0]
		}
		var before int
		for range 10 { // after which PostgreSQL may keep a plan
			before = scanned()
		}
		s.exec(tx, "INSERT INTO samples SELECT generate_series(2, 20000)")
		testapp.Equal(s, scanned(), before)
		return nil
	}))
}

func agreesOnCollation(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (word text)", "INSERT INTO samples VALUES ('a'), ('Z')")
	collates, err := s.dialect.Collates(s.ctx, s.db)
	s.must(err)
	testapp.Equal(s, collates, s.columns("samples", "word")[0].Collate)
	if !collates {
		testapp.Equal(s, selectAll[string](s, s.db, "SELECT word FROM samples ORDER BY word"), []string{"Z", "a"})
	}
}

func findsUsableIndexes(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (n bigint)", "CREATE TABLE others (n bigint)", "INSERT INTO samples VALUES (1), (1)",
		"CREATE INDEX own ON samples (n)", "CREATE INDEX elsewhere ON others (n)")
	_, err := s.db.ExecContext(s.ctx, "CREATE UNIQUE INDEX CONCURRENTLY failed ON samples (n)")
	testapp.Equal(s, err != nil, true)
	for name, want := range map[string]bool{"own": true, "elsewhere": false, "failed": false} {
		has, err := s.dialect.HasIndex(s.ctx, s.db, "samples", name)
		s.must(err)
		testapp.Equal(s, has, want)
	}
}

func needsAUniqueKey(s *subject) {
	s.exec(s.db, "CREATE TABLE samples (id bigint PRIMARY KEY, n bigint)")
	for key, works := range map[string]bool{"id": true, "n": false} {
		columns := s.columns("samples", key)
		err := s.dialect.CheckUpsert(s.ctx, s.db, dialect.Table{Name: "samples", Columns: columns, Key: columns})
		testapp.Equal(s, err == nil, works)
	}
	testapp.Equal(s, selectAll[int](s, s.db, "SELECT count(*) FROM samples"), []int{0})
}

// roundTrip stores a value in a new column of the type, and reads it back.
func (s *subject) roundTrip(columnType string, value any) (dialect.Column, any) {
	s.Helper()
	table := "t" + strings.ToLower(rand.Text())
	s.exec(s.db, "CREATE TABLE "+table+" (v "+columnType+")")
	columns := s.columns(table, "v")
	s.must(s.dialect.Upsert(s.ctx, s.db, dialect.Table{Name: table, Columns: columns}, []any{value}))
	return columns[0], selectAll[any](s, s.db, "SELECT v FROM "+table)[0]
}

func keepsValues(s *subject) {
	for columnType, value := range map[string]any{
		"{serial}": int64(math.MaxInt64), "{position}": int64(math.MaxInt64), "{text}": " 007 ", "{bytes}": []byte{0, 0xff},
		"{float}": 0.1, "{time}": time.Date(2020, 1, 2, 3, 4, 5, 678901000, time.UTC),
	} {
		column, stored := s.roundTrip(columnType, value)
		testapp.Equal(s, stored, value)
		testapp.Equal(s, s.dialect.Preserves(column, value), true)
	}
	document, _ := s.roundTrip("{json}", `{"a": 1}`)
	testapp.Equal(s, s.dialect.Preserves(document, json.RawMessage{}), true)
	number, _ := s.roundTrip("bigint", "007")
	testapp.Equal(s, s.dialect.Preserves(number, ""), false)

	absent, err := s.dialect.Columns(s.ctx, s.db, "absent")
	s.must(err)
	testapp.Equal(s, len(absent), 0)
}

// agreesWithTheDatabase uses common types. The tests in acceptance/columns try each database's own, with random values.
func agreesWithTheDatabase(s *subject) {
	for columnType, values := range map[string][]any{
		"bigint":       {"007", " 7 ", nil},
		"{text}":       {int64(7), 0.1},
		"{float}":      {int64(7), "0.1"},
		"numeric(4,2)": {"1.005", int64(7)},
		"varchar(3)":   {"ab    "},
	} {
		for _, value := range values {
			column, stored := s.roundTrip(columnType, value)
			predicted, err := s.dialect.Coerce(column, value)
			if errors.Is(err, dialect.ErrUnpredictable) {
				predicted, err = s.dialect.Evaluate(s.ctx, s.db, column, value)
			}
			s.must(err)
			testapp.Equal(s, any(predicted), stored)
		}
	}
	column, stored := s.roundTrip("{text}", "7")
	evaluated, err := s.dialect.Evaluate(s.ctx, s.db, column, dialect.Expression{SQL: "3 + 4"})
	s.must(err)
	testapp.Equal(s, any(evaluated), stored)
}

func arePartOfTheScript(s *subject) {
	for from := range database.Format {
		script, err := schema.Script(s.dialect, from) // the tests of the stored format run each
		s.must(err)
		for _, statement := range s.dialect.SchemaSteps(from) {
			testapp.Equal(s, strings.Contains(script, s.dialect.DDL(statement)), true)
		}
	}
}

func refuses(s *subject) {
	conn := s.conn()
	testapp.Mentions(s, dialect.Exec(s.ctx, conn, s.dialect.Refuse("1 = 1", "it is bolted")...), "it is bolted")
	s.exec(conn, s.dialect.Refuse("1 = 2", "it is bolted")...)
}

func locatesATable(s *subject) {
	found, current, err := s.dialect.Locate(s.ctx, s.db, "gormproj_events")
	s.must(err)
	testapp.Equal(s, found != "" && found == current, true)
	found, _, err = s.dialect.Locate(s.ctx, s.db, "absent")
	s.must(err)
	testapp.Equal(s, found, "")
}

func admitsOneTransaction(s *subject) {
	holder, end := s.begin()
	s.must(s.dialect.LockSchema(s.ctx, holder))
	testapp.Equal(s, s.blocks(func(ctx context.Context, tx *sql.Tx) error { return s.dialect.LockSchema(ctx, tx) }), true)
	end()
	s.must(s.atomically(func(tx dialect.Querier) error { return s.dialect.LockSchema(s.ctx, tx) }))
}

func listsForeignKeys(s *subject) {
	s.exec(s.db, "CREATE TABLE parents (a bigint, b bigint, PRIMARY KEY (a, b))", "INSERT INTO parents VALUES (1, 2)",
		`CREATE TABLE "Children" (x bigint, y bigint, FOREIGN KEY (x, y) REFERENCES parents (a, b))`)
	none, err := s.dialect.References(s.ctx, s.db, "Children", false)
	s.must(err)
	testapp.Equal(s, none, nil)

	tx, _ := s.begin()
	found, err := s.dialect.References(s.ctx, tx, "parents", true)
	s.must(err)
	testapp.Equal(s, found, []dialect.Reference{{
		Table: `"Children"`, From: []dialect.Column{{Name: "x"}, {Name: "y"}}, To: []dialect.Column{{Name: "a"}, {Name: "b"}},
	}})
	testapp.Equal(s, s.blocks(func(ctx context.Context, tx *sql.Tx) error {
		return dialect.Exec(ctx, tx, `INSERT INTO "Children" VALUES (1, 2)`)
	}), true)
}

func findsTriggers(s *subject) {
	s.exec(s.db, "CREATE TABLE parents (n bigint PRIMARY KEY)", "CREATE TABLE children (n bigint REFERENCES parents (n))")
	for table, want := range map[string]bool{"gormproj_events": true, "parents": false, "children": false, "absent": false} {
		has, err := s.dialect.HasTriggers(s.ctx, s.db, table)
		s.must(err)
		testapp.Equal(s, has, want)
	}
}

func keepsACompositeKey(s *subject) {
	type seat struct {
		Tenant string `gorm:"primaryKey"`
		ID     uint   `gorm:"primaryKey"`
	}
	s.must(s.dialect.Migrator(s.gorm).CreateTable(&seat{}))
	s.exec(s.db, "INSERT INTO seats VALUES ('acme', 1), ('globex', 1)")
	testapp.Equal(s, s.dialect.Classify(dialect.Exec(s.ctx, s.db, "INSERT INTO seats VALUES ('acme', 1)")), dialect.Refused)
}

type oldAccount struct {
	ID    int64
	Owner string `gorm:"not null"`
}

// newAccount adds a column and changes another. On SQLite, the change makes GORM copy the table.
type newAccount struct {
	ID    int64
	Owner string
	Rate  float64 `gorm:"default:0.0"`
}

func (oldAccount) TableName() string { return "accounts" }
func (newAccount) TableName() string { return "accounts" }

func migratesAndKeepsIndexes(s *subject) {
	s.must(s.dialect.AutoMigrate(s.gorm, dialect.Alter, &oldAccount{}))
	s.exec(s.db, "INSERT INTO accounts VALUES (1, 'ann')", "CREATE INDEX by_owner ON accounts (owner)", "CREATE VIEW ids AS SELECT id FROM accounts")
	s.must(s.dialect.AutoMigrate(s.gorm, dialect.Alter, &newAccount{}))

	testapp.Equal(s, selectAll[float64](s, s.db, "SELECT rate FROM accounts JOIN ids USING (id)"), []float64{0})
	testapp.Equal(s, s.gorm.Migrator().HasIndex("accounts", "by_owner"), true)
	s.exec(s.db, "INSERT INTO accounts (id) VALUES (2)") // owner may now be NULL

	s.must(s.gorm.Callback().Raw().Register("watch", func(db *gorm.DB) {
		if statement := db.Statement.SQL.String(); !strings.HasPrefix(statement, "SELECT") {
			s.Errorf("an up-to-date table got %s", statement)
		}
	}))
	s.must(s.dialect.AutoMigrate(s.gorm, dialect.Alter, &newAccount{}))
}

func leavesOtherPlansAlone(s *subject) {
	s.exec(s.db, "CREATE TABLE tiny (n {position})", "INSERT INTO tiny VALUES (1)", "ANALYZE tiny")
	tx, _ := s.begin()
	plan := func() string {
		rows, err := tx.QueryContext(s.ctx, "EXPLAIN SELECT * FROM tiny WHERE n = 1")
		s.must(err)
		defer rows.Close()
		columns, err := rows.Columns()
		s.must(err)
		targets := slices.Repeat([]any{new(any)}, len(columns))
		rows.Next()
		s.must(errors.Join(rows.Scan(targets...), rows.Err()))
		return fmt.Sprint(*targets[0].(*any))
	}
	before := plan()
	s.must(s.dialect.UsingIndexes(s.ctx, tx, func() error {
		testapp.Equal(s, strings.Contains(plan(), "Seq Scan"), false)
		return nil
	}))
	testapp.Equal(s, plan(), before)
}
