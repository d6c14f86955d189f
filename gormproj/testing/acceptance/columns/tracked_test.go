package columns_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/lib/pq"
	"gorm.io/datatypes"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The tests in this file check that a downstream gets a tracked table's row as GORM's First gives it.

func TestTrackedColumnsOfEveryType(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) { checkTracked[portable](t, db, portableSamples(zoneOf(t))) })
}

func TestTrackedColumnsOfPostgreSQLsOwnTypes(t *testing.T) {
	t.Parallel()
	eachPostgres(t, func(t *testing.T, db *gorm.DB) {
		exec(t, db, specialTypesSQL...)
		checkTracked[special](t, db, specialSamples(zoneOf(t)))
	})
}

// bySQL is a sample that SQL puts in the column, as GORM would not.
type bySQL string

// hashed does not read back what it writes, as a password does not.
type hashed string

func (h hashed) Value() (driver.Value, error) {
	return fmt.Sprintf("%x", sha256.Sum224([]byte(h))), nil
}

func (h *hashed) Scan(value any) error {
	*h = hashed(scanText(value))
	return nil
}

// languageSerializer writes in lower case, and has a default for NULL.
type languageSerializer struct{}

func init() { schema.RegisterSerializer("language", languageSerializer{}) }

func (languageSerializer) Value(_ context.Context, _ *schema.Field, _ reflect.Value, value any) (any, error) {
	return strings.ToLower(value.(string)), nil
}

func (languageSerializer) Scan(ctx context.Context, f *schema.Field, model reflect.Value, value any) error {
	if value == nil {
		value = "en"
	}
	f.ReflectValueOf(ctx, model).SetString(scanText(value))
	return nil
}

var negativeZero = math.Copysign(0, -1)

func TestTrackedAwkwardValues(t *testing.T) {
	type awkward struct {
		ID       string
		Text     string
		Pointer  *string
		Bytes    []byte
		Integer  int64
		Flag     *bool
		Float    float64
		Single   float32 `gorm:"type:real"`
		Instant  time.Time
		NullTime sql.NullTime
		Day      datatypes.Date
		JSON     datatypes.JSON
		Raw      json.RawMessage `gorm:"type:json"`
		Loose    map[string]any  `gorm:"serializer:json"`
		List     []int64         `gorm:"serializer:json"`
		Anything any             `gorm:"serializer:json;type:text"`
		Sealed   sealed
		Lowered  valueOnly
		Trimmed  scanOnly
		Hashed   hashed
		Language string `gorm:"serializer:language"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		samples := map[string][]any{
			"Text":    {`"`, `""`, `'`, `\`, `\\"\`, `\u0041`, `a,b) (c`, " ", "NULL", "X'00'", "\x01\b\f\t\r\n\x7f", "é\u2028😀\ufffd", `{"a": [1]}`, "1e3"},
			"Pointer": {new("")},
			"Bytes":   {[]byte(`"\,)`), []byte("{}"), bySQL("''")},
			"Integer": {int64(math.MinInt64), int64(math.MaxInt64), bySQL("NULL")},
			"Flag":    {new(false), new(true)},
			"Float":   {negativeZero, math.Inf(1), math.Inf(-1), math.Nextafter(0.3, 1), math.SmallestNonzeroFloat64, 1e15, float64(1<<53 + 2), 1e19},
			"Single":  {float32(math.MaxFloat32), float32(1) / 3},
			"Instant": {
				time.Now(), time.Now().In(saoPaulo), odd.Add(321), odd.In(time.FixedZone("NPT", 5*3600+45*60)), odd.In(time.FixedZone("+0545", 5*3600+45*60)),
				time.Date(1969, 12, 31, 23, 59, 59, 999999999, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 1, time.UTC),
				bySQL("CURRENT_TIMESTAMP"), bySQL("'2024-03-10'"), bySQL("'2024-03-10T01:02:03.5Z'"), bySQL("'2024-03-10 01:02'"),
			},
			"NullTime": {sql.NullTime{Valid: true}, sql.NullTime{Time: time.Now(), Valid: true}},
			"Day":      {bySQL("'2024-03-10'"), bySQL("'2024-03-10 12:30:00'"), bySQL("NULL")},
			"JSON":     {bySQL("NULL"), bySQL("'null'"), bySQL(`'"null"'`)},
			"Raw":      {bySQL("NULL"), json.RawMessage("null"), json.RawMessage(`{"nul": "\u0000",  "nul": 1}`)},
			"Loose":    {bySQL("NULL"), bySQL("'null'"), bySQL("'{}'"), bySQL("''"), bySQL(`'{"nul": "\u0000", "lost": "\ufffd"}'`)},
			"List":     {bySQL("'[]'"), bySQL("'[9007199254740993]'")},
			"Anything": {bySQL("'false'"), bySQL(`'""'`)},
			"Sealed":   {bySQL("NULL")},
			"Hashed":   {hashed("secret")},
			"Language": {"cs", bySQL("NULL"), bySQL("'CS'")},
			"Lowered":  {bySQL("'Kim'")},
		}
		if db.Name() == "sqlite" { // any column holds any value
			for field, values := range map[string][]any{
				"Text":    {"a\x00b", "\x00", "\xff\xc3(", "\xed\xa0\x80\\\xe2", bySQL("X'ff00'"), bySQL("json('[1]')")},
				"Bytes":   {bySQL("'text'"), bySQL("12")},
				"Integer": {bySQL("'12'"), bySQL("3.0")},
				"Flag":    {bySQL("'true'")},
				"Trimmed": {scanOnly("\xff")},
			} {
				samples[field] = append(samples[field], values...)
			}
		}
		if db.Name() == "sqlite" && (dbtest.SQLiteDriver == "mattn" || dbtest.SQLiteDriver == "ncruces") { // the others take no number for a time
			samples["Instant"] = append(samples["Instant"], bySQL("1710032523"), bySQL("1710032523456"))
		}
		checkTracked[awkward](t, db, samples)
	})
}

func TestTrackedAwkwardValuesOfPostgreSQL(t *testing.T) {
	type awkward struct {
		ID       string
		Bounded  *string         `gorm:"type:int[]"`
		Floats   pq.Float64Array `gorm:"type:float8[]"`
		Blobs    pq.ByteaArray   `gorm:"type:bytea[]"`
		Span     *string         `gorm:"type:interval"`
		Days     *string         `gorm:"type:daterange"`
		Pair     *string         `gorm:"type:pair"`
		Clock    *string         `gorm:"type:timetz"`
		Bits     *string         `gorm:"type:varbit"`
		Money    *string         `gorm:"type:money"`
		XML      *string         `gorm:"type:xml"`
		Endless  *string         `gorm:"type:timestamptz"`
		Numeric  float64         `gorm:"type:numeric"`
		Instant  time.Time
		Zoneless time.Time `gorm:"type:timestamp"`
		Day      time.Time `gorm:"type:date"`
	}
	t.Parallel()
	eachPostgres(t, func(t *testing.T, db *gorm.DB) {
		exec(t, db, "CREATE TYPE pair AS (a text, b int)")
		checkTracked[awkward](t, db, map[string][]any{
			"Bounded":  {new("[0:1]={1,NULL}"), new("{{1,2},{3,4}}")},
			"Floats":   {pq.Float64Array{negativeZero, math.Nextafter(0.3, 1)}},
			"Blobs":    {pq.ByteaArray{{0, '\\'}, {}}},
			"Span":     {new("1 year -2 days 00:00:00.000001")},
			"Days":     {new("[2024-03-10,)")},
			"Pair":     {new(`("a ""b"" \\",1)`), new("(,)")},
			"Clock":    {new("01:02:03+05:45")},
			"Bits":     {new("0101")},
			"Money":    {bySQL("1234.5")},
			"XML":      {bySQL(`'<a b="c"/>'`)},
			"Endless":  {bySQL("'infinity'"), bySQL("'-infinity'")},
			"Numeric":  {bySQL("'NaN'"), bySQL("'-Infinity'"), bySQL("1.0 / 3")},
			"Instant":  {bySQL("'0044-03-15 12:00+00 BC'"), bySQL("'12345-01-01 00:00:00.000001+00'"), bySQL("'1850-01-01 12:00+00'")},
			"Zoneless": {bySQL("'2018-02-17 23:30'"), bySQL("'2018-11-04 00:30'"), bySQL("'0001-01-01'")}, // São Paulo had the first twice, and the second never
			"Day":      {bySQL("'0001-02-29 BC'")},
		})
	})
}

func TestTrackedFloatsKeepEveryBit(t *testing.T) {
	type floats struct {
		ID         string
		A, B, C, D float64 `gorm:"type:float"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		random, samples := rand.New(rand.NewPCG(1, 2)), map[string][]any{}
		maxExponent := 300
		if !spellsExtremeFloats(t, db) {
			maxExponent = 75
		}
		magnitude := func() float64 { return math.Pow10(random.IntN(2*maxExponent) - maxExponent) }
		for range 40 {
			samples["A"] = append(samples["A"], random.Float64()*magnitude())
			samples["B"] = append(samples["B"], random.NormFloat64())
			samples["C"] = append(samples["C"], float64(random.IntN(1e9))/100)
			samples["D"] = append(samples["D"], -float64(random.IntN(1e6))*magnitude())
		}
		checkTracked[floats](t, db, samples)
	})
}

// spellsExtremeFloats is false for an old SQLite, such as 3.45. That may misspell the last
// digit of a number above 1e110 or below 1e-80, so the log has a neighbour of that number.
func spellsExtremeFloats(t *testing.T, db *gorm.DB) bool {
	t.Helper()
	if db.Name() != "sqlite" {
		return true
	}
	const extreme = 3.323872551222104e+202
	var spelled float64
	testapp.Must(t, db.Raw("SELECT quote(?)", extreme).Row().Scan(&spelled))
	return spelled == extreme
}

type (
	postal struct {
		Street string
		Floor  *int
	}
	// Audit is exported, as GORM ignores an embedded struct that is not.
	Audit struct{ By string }

	// laidOut has fields that are not one plain column each.
	laidOut struct {
		ID string
		Audit
		Home     postal                  `gorm:"embedded;embeddedPrefix:home_"`
		Work     *postal                 `gorm:"embedded;embeddedPrefix:work_"`
		Spare    *struct{ Floor *int }   `gorm:"embedded;embeddedPrefix:spare_"`
		Name     *struct{ First string } `gorm:"embedded"`
		Odd      string                  `gorm:"column:it's (100%), é:$1"`
		Keyword  string                  `gorm:"column:Select"`
		Net      int64
		Gross    int64    `gorm:"->;type:bigint GENERATED ALWAYS AS (net * 2) STORED"`
		Origin   string   `gorm:"->;default:import"`
		Password string   `gorm:"->:false;<-"`
		Label    string   `gorm:"-"`
		Words    []string `gorm:"-"`
	}
)

func (l *laidOut) AfterFind(*gorm.DB) error {
	l.Label, l.By = fmt.Sprint(l.By, " pays ", l.Gross), l.By+"!"
	l.Words = strings.Fields(l.Label)
	return nil
}

func TestTrackedFieldsThatAreNotPlainColumns(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		checkTracked[laidOut](t, db, map[string][]any{
			"By":       {"Kim"},
			"Home":     {postal{"High Street", new(0)}},
			"Work":     {&postal{}, &postal{Floor: new(3)}},
			"Odd":      {"odd"},
			"Keyword":  {"word"},
			"Net":      {int64(21)},
			"Origin":   {bySQL("'branch'")},
			"Password": {"secret"},
		})
	})
}

func TestTrackedSecretsStaySealedInTheCopies(t *testing.T) {
	type secret struct {
		ID   string
		Text salted
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		checkTracked[secret](t, db, map[string][]any{"Text": {salted("swordfish")}})
		tables, err := db.Migrator().GetTables()
		testapp.Must(t, err)
		for _, table := range tables {
			if strings.Contains(testapp.Contents(t, db, table), "swordfish") {
				t.Errorf("table %s has the secret in plain text", table)
			}
		}
	})
}

// deletedFlag is like the type of gorm.io/plugin/soft_delete: 0 for a row that is present.
type deletedFlag uint

func (deletedFlag) QueryClauses(f *schema.Field) []clause.Interface {
	return []clause.Interface{clause.Where{Exprs: []clause.Expression{clause.Eq{Column: clause.Column{Table: clause.CurrentTable, Name: f.DBName}, Value: 0}}}}
}

func TestTrackedRowsThatAreSoftDeleted(t *testing.T) {
	type (
		modelled struct{ gorm.Model }
		flagged  struct {
			ID      string
			Deleted deletedFlag
		}
	)
	t.Run("gorm.Model", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) {
			checkTracked[modelled](t, db, map[string][]any{"CreatedAt": {odd, time.Time{}}, "DeletedAt": {gorm.DeletedAt{Time: odd, Valid: true}}})
		})
	})
	t.Run("an integer", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) {
			checkTracked[flagged](t, db, map[string][]any{"Deleted": {deletedFlag(0), deletedFlag(1), deletedFlag(odd.Unix())}})
		})
	})
}

// oddSettings change how PostgreSQL spells values, and where it looks for names.
const oddSettings = `SET LOCAL TimeZone = 'Asia/Kathmandu'; SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL IntervalStyle = 'sql_standard';
	SET LOCAL bytea_output = 'escape'; SET LOCAL extra_float_digits = -15; SET LOCAL search_path = ''`

// A ref names a row of the table under test, by a key of either type. Its view, a referrer, joins that row.
type (
	ref struct {
		ID     string
		Number uint
	}
	referrer ref
)

// checkTracked gives each sample a row, and follows that to a downstream in each of the ways that it can take.
// T's key is a string or an integer named ID.
func checkTracked[T any](t *testing.T, db *gorm.DB, samples map[string][]any) {
	t.Helper()
	table := newSampleTable[T](t, db, samples)
	testapp.Must(t, db.AutoMigrate(&ref{}))
	reference := "ID"
	if table.schema.PrioritizedPrimaryField.DataType != schema.String {
		reference = "Number"
	}
	var direct, joined arrivals[T]
	projections := []gormproj.Projection{
		gormproj.Track[T]("table"),
		gormproj.Track[ref]("refs"),
		gormproj.Effects("direct", gormproj.Listen(direct.add), gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })),
		gormproj.Entity[referrer]("joined",
			gormproj.From(func(from ref, r *referrer) { r.Number = from.Number }),
			gormproj.Join[T](reference, func(row *T, _ *referrer) {
				if row != nil {
					joined.add(*row)
				}
			})),
	}

	takenIn := table.insert(1000)
	app := testapp.Start(t, db, gormproj.Config{}, projections...)
	app.MustSync()
	testapp.Must(t, app.Rebuild(testapp.Context(t), "direct")) // to which the rows that existed are history
	table.compare("taken in", takenIn, direct.take())

	logged := table.insert(2000)
	app.MustSync()
	live := direct.take()
	table.compare("logged", logged, live)

	if db.Name() == "postgres" {
		moved := table.move(takenIn, 3000, oddSettings)
		app.MustSync()
		table.compare("logged under other settings", moved, direct.take())
	}

	// After a restart, the join has only its stored copies to fill a new model from.
	app.MustStop()
	app = testapp.Start(t, db, gormproj.Config{}, projections...)
	testapp.Must(t, db.Exec("INSERT INTO refs SELECT id, CAST(id AS int) FROM "+table.schema.Table).Error)
	app.MustSync()
	copies := joined.take()
	table.compare("copied", logged, copies)
	for id, row := range live {
		if diff := cmp.Diff(dump(reflect.ValueOf(row)), dump(reflect.ValueOf(copies[id]))); diff != "" {
			t.Errorf("%s, -logged +copied:\n%s", logged[id], diff)
		}
	}

	found, err := app.Verify(testapp.Context(t), "table")
	testapp.Must(t, err)
	testapp.Equal(t, len(found.Differences), 0)
}

// sample is what a row was given in one field.
type sample struct {
	field string
	index int
	value any
}

func (s sample) String() string { return fmt.Sprintf("sample %d of %s", s.index, s.field) }

// sampleTable is the app's table of T. Its methods take and return the rows' samples, by id.
type sampleTable[T any] struct {
	t       *testing.T
	db      *gorm.DB
	schema  *schema.Schema
	samples map[string][]any
}

func newSampleTable[T any](t *testing.T, db *gorm.DB, samples map[string][]any) sampleTable[T] {
	t.Helper()
	statement := &gorm.Statement{DB: db}
	testapp.Must(t, statement.Parse(new(T)))
	testapp.Must(t, db.Migrator().CreateTable(new(T)))
	return sampleTable[T]{t, db, statement.Schema, samples}
}

// insert adds a row for each sample, with ids from first on.
func (s sampleTable[T]) insert(first int) map[string]sample {
	s.t.Helper()
	inserted := map[string]sample{}
	var rows []T
	var updates []string
	for _, field := range slices.Sorted(maps.Keys(s.samples)) {
		for i, value := range s.samples[field] {
			id, row := fmt.Sprint(first+len(rows)), reflect.ValueOf(new(T)).Elem()
			testapp.Must(s.t, s.schema.PrioritizedPrimaryField.Set(s.t.Context(), row, id))
			if _, isSQL := value.(bySQL); isSQL {
				updates = append(updates, fmt.Sprintf("UPDATE %s SET %s = %s WHERE id = '%s'", s.schema.Table, s.schema.LookUpField(field).DBName, value, id))
			} else {
				row.FieldByName(field).Set(reflect.ValueOf(value))
			}
			rows, inserted[id] = append(rows, row.Interface().(T)), sample{field, i, value}
		}
	}
	testapp.Must(s.t, s.db.CreateInBatches(rows, 20).Error)
	for i, row := range rows { // GORM has set the automatic timestamps
		id := fmt.Sprint(first + i)
		given := inserted[id]
		given.value = reflect.ValueOf(row).FieldByName(given.field).Interface()
		inserted[id] = given
	}
	exec(s.t, s.db, updates...)
	return inserted
}

// move changes the first digit of the rows' ids to that of first, in a transaction with the settings.
func (s sampleTable[T]) move(rows map[string]sample, first int, settings string) map[string]sample {
	s.t.Helper()
	digit, moved := fmt.Sprint(first)[:1], map[string]sample{}
	statements := []string{settings}
	table := pluck(s.t, s.db, "SELECT current_schema()")[0] + "." + s.schema.Table
	for id, given := range rows {
		moved[digit+id[1:]] = given
		statements = append(statements, fmt.Sprintf("UPDATE %s SET id = '%s' WHERE id = '%s'", table, digit+id[1:], id))
	}
	testapp.Must(s.t, s.db.Transaction(func(tx *gorm.DB) error { return tx.Exec(strings.Join(statements, "; ")).Error }))
	return moved
}

// compare checks that what has arrived of the rows is what First gives.
func (s sampleTable[T]) compare(how string, rows map[string]sample, arrived map[string]T) {
	s.t.Helper()
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		var want T
		read := s.db.First(&want, "id = ?", id)
		got, hasArrived := arrived[id]
		switch {
		case dbtest.SQLiteDriver == "modernc" && strings.Contains(fmt.Sprint(read.Error), "string into type *time.Time"):
			// That driver cannot read what it writes for a zone without a name, but the library can.
			if diff := cmp.Diff(rows[id].value, reflect.ValueOf(got).FieldByName(rows[id].field).Interface(), exactly); diff != "" {
				s.t.Errorf("%s, -written +%s:\n%s", rows[id], how, diff)
			}
		case read.Error != nil && !errors.Is(read.Error, gorm.ErrRecordNotFound):
			s.t.Errorf("%s: First: %v", rows[id], read.Error)
		case hasArrived != (read.Error == nil):
			s.t.Errorf("%s, %s: arrived is %t, and First gives the error %v", rows[id], how, hasArrived, read.Error)
		case dump(reflect.ValueOf(want)) != dump(reflect.ValueOf(got)): // cmp is slow
			if diff := cmp.Diff(want, got, exactly); diff != "" {
				s.t.Errorf("%s, -First +%s:\n%s", rows[id], how, diff)
			}
		}
	}
}

// exactly is stricter than alike: it tells -0 from 0, and the times of the year 1 from each other.
var exactly = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b float64) bool { return fmt.Sprint(a) == fmt.Sprint(b) }),
	// Raw JSON inside a field that is itself JSON arrives as encoding/json would write it again.
	cmp.Transformer("compact", func(n nested) string {
		text, err := json.Marshal(n)
		return fmt.Sprint(string(text), err)
	}),
	cmp.Comparer(func(a, b []byte) bool { // glebarez/sqlite reads an empty blob as it does NULL
		return bytes.Equal(a, b) && ((a == nil) == (b == nil) || dbtest.SQLiteDriver == "glebarez")
	}),
	cmp.Transformer("day", func(d datatypes.Date) string { return time.Time(d).Format(time.DateOnly) }),
}

// arrivals has the latest state of each row that a downstream got, by id.
type arrivals[T any] struct {
	mu   sync.Mutex
	rows map[string]T
}

func (a *arrivals[T]) add(row T) {
	if testapp.Sampling() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rows == nil {
		a.rows = map[string]T{}
	}
	a.rows[fmt.Sprint(reflect.ValueOf(row).FieldByName("ID"))] = row
}

func (a *arrivals[T]) take() (rows map[string]T) {
	a.mu.Lock()
	defer a.mu.Unlock()
	rows, a.rows = a.rows, nil
	return rows
}
