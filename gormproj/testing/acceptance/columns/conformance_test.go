package columns_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/lib/pq"
	"github.com/shopspring/decimal"
	"gorm.io/datatypes"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type nested struct {
	Zebra int
	Raw   json.RawMessage
}

// portable has the columns that both databases can create.
type portable struct {
	ID string

	Date       datatypes.Date
	NullDate   *datatypes.Date
	Clock      datatypes.Time
	JSON       datatypes.JSON
	JSONMap    datatypes.JSONMap
	JSONType   datatypes.JSONType[nested]
	JSONSlice  datatypes.JSONSlice[string]
	URL        *datatypes.URL
	TypesUUID  datatypes.UUID
	BinUUID    datatypes.BinUUID
	UUID       uuid.UUID     `gorm:"type:uuid"`
	NullUUID   uuid.NullUUID `gorm:"type:uuid"`
	UUIDString *string       `gorm:"type:uuid"`

	Decimal      decimal.Decimal     `gorm:"type:decimal(20,2)"`
	FreeDecimal  decimal.Decimal     `gorm:"type:numeric"`
	NullDecimal  decimal.NullDecimal `gorm:"type:decimal(20,2)"`
	TextDecimal  decimal.Decimal
	Float        float64
	Rounded      float64 `gorm:"type:decimal(20,2)"`
	Real         float64 `gorm:"type:real"`
	Single       float32
	NumberString *string `gorm:"type:decimal(20,2)"`

	Padded  string `gorm:"type:char(5)"`
	Limited string `gorm:"size:5"`
	Text    string
	Bytes   []byte

	NullString sql.NullString
	NullInt    sql.NullInt32
	NullFloat  sql.NullFloat64 `gorm:"type:decimal(20,2)"`
	NullBool   sql.NullBool
	NullTime   sql.NullTime
	NullOf     sql.Null[int16]
	TypesNull  datatypes.NullString
	Instant    time.Time
	Coarse     time.Time `gorm:"precision:2"`
	Zoneless   time.Time `gorm:"type:timestamp"`

	Serialized nested         `gorm:"serializer:json;type:jsonb"`
	Loose      map[string]any `gorm:"serializer:json;type:jsonb"`
	Gob        []string       `gorm:"serializer:gob;type:bytes"`

	Sealed        sealed
	SealedPointer *sealed
	SealedInSQL   *sealedInSQL
	AllThree      allThree
	Salted        salted
	ValueOnly     valueOnly
	GormValueOnly gormValueOnly
	ScanOnly      scanOnly
}

const upperUUID = "6BA7B810-9DAD-11D1-80B4-00C04FD430C8"

func portableSamples(zone *time.Location) map[string][]any {
	id, money := uuid.MustParse(upperUUID), decimal.RequireFromString
	unordered := json.RawMessage(`{"bb":1.0, "c":[1e2,"<é>\n"], "a":null}`)
	return map[string][]any{
		"Date":          {datatypes.Date(tenthMarch), datatypes.Date(odd.In(saoPaulo))},
		"NullDate":      {new(datatypes.Date(tenthMarch))},
		"Clock":         {datatypes.NewTime(1, 2, 3, 0), datatypes.NewTime(23, 59, 59, 0)},
		"JSON":          {datatypes.JSON(`{"b":1,"a":2}`), datatypes.JSON(unordered), datatypes.JSON("null")},
		"JSONMap":       {datatypes.JSONMap{"b": 1e21, "a": []int{1}}},
		"JSONType":      {datatypes.NewJSONType(nested{1, unordered})},
		"JSONSlice":     {datatypes.JSONSlice[string]{"b", "a"}},
		"URL":           {&datatypes.URL{Scheme: "file", Path: "/a b", User: url.User("kim")}},
		"TypesUUID":     {datatypes.UUID(id)},
		"BinUUID":       {datatypes.BinUUID(id)},
		"UUID":          {id},
		"NullUUID":      {uuid.NullUUID{UUID: id, Valid: true}, uuid.NullUUID{UUID: id}},
		"UUIDString":    {new(upperUUID)},
		"Decimal":       {money("0.5"), money("-1.005"), money("100"), money("1234567890123.91")},
		"FreeDecimal":   {money("0.50"), money("1e3"), money("33.3333333333333")},
		"NullDecimal":   {decimal.NewNullDecimal(money("0.125"))},
		"TextDecimal":   {money("1.10")},
		"Float":         {0.1, math.MaxFloat64, 1e-300},
		"Rounded":       {0.004, 0.005, 2.675, -0.004, 3.0},
		"Real":          {0.1},
		"Single":        {float32(0.1)},
		"NumberString":  {new("007.5"), new("12")},
		"Padded":        {"é", "abcde", "abcde  "},
		"Limited":       {"ab ", "abcd   "},
		"Text":          {"2024-03-10T00:00:00+01:00", "2024-03-10 00:00:00"},
		"Bytes":         {[]byte{}, []byte{0, 0xff}},
		"NullString":    {sql.NullString{Valid: true}, sql.NullString{String: "stale"}},
		"NullInt":       {sql.NullInt32{Int32: -1, Valid: true}},
		"NullFloat":     {sql.NullFloat64{Float64: 1.239, Valid: true}},
		"NullBool":      {sql.NullBool{Bool: true, Valid: true}},
		"NullTime":      {sql.NullTime{Time: odd, Valid: true}},
		"NullOf":        {sql.Null[int16]{V: -1, Valid: true}, sql.Null[int16]{V: 7}},
		"TypesNull":     {datatypes.NewNull("kim")},
		"Instant":       {odd},
		"Coarse":        {odd, time.Date(1999, 1, 1, 0, 0, 0, 5e6, time.UTC), time.Date(2001, 1, 1, 0, 0, 0, 5e6, time.UTC)},
		"Zoneless":      {odd.In(zone)},
		"Serialized":    {nested{1, unordered}},
		"Loose":         {map[string]any{"n": 1}},
		"Gob":           {[]string{"a"}},
		"Sealed":        {sealed("secret")},
		"SealedPointer": {new(sealed("secret"))},
		"SealedInSQL":   {&sealedInSQL{"secret"}},
		"AllThree":      {allThree("secret")},
		"Salted":        {salted("secret")},
		"ValueOnly":     {valueOnly("Kim")},
		"GormValueOnly": {gormValueOnly("Kim")},
		"ScanOnly":      {scanOnly("kim")},
	}
}

// zoneOf returns the time zone of a subtest's database session.
func zoneOf(t *testing.T) *time.Location {
	if strings.HasSuffix(t.Name(), "time_zone") {
		return saoPaulo
	}
	return time.UTC
}

func TestValuesAreStoredAsGORMStoresThem(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		checkConformance[portable](t, db, portableSamples(zoneOf(t)))
	})
}

// special has PostgreSQL's own types. It needs specialTypesSQL.
type special struct {
	ID       string
	Texts    pq.StringArray  `gorm:"type:text[]"`
	Padded   pq.StringArray  `gorm:"type:char(3)[]"`
	Integers pq.Int64Array   `gorm:"type:bigint[]"`
	Rounded  pq.Float64Array `gorm:"type:numeric(5,1)[]"`
	Floats   pq.Float64Array `gorm:"type:float8[]"`
	Address  *string         `gorm:"type:inet"`
	Span     *string         `gorm:"type:interval"`
	Document *string         `gorm:"type:jsonb"`
	Mood     *string         `gorm:"type:mood"`
	Cents    float64         `gorm:"type:cents"`
	Day      time.Time       `gorm:"type:date"`
	Unix     int64           `gorm:"serializer:unixtime;type:time"`
	Zoneless time.Time       `gorm:"type:timestamp"`
	Date     datatypes.Date
	Ancient  time.Time
	NaN      float64
	Large    decimal.Decimal `gorm:"type:decimal(20,2)"`
	Long     decimal.Decimal `gorm:"type:numeric"`
}

var specialTypesSQL = []string{"CREATE TYPE mood AS ENUM ('calm')", "CREATE DOMAIN cents AS numeric(10,2)"}

func specialSamples(zone *time.Location) map[string][]any {
	return map[string][]any{
		"Texts":    {pq.StringArray{"a", "", "NULL", `b "c" \`}, pq.StringArray{}},
		"Padded":   {pq.StringArray{"a"}},
		"Integers": {pq.Int64Array{-1, 2}},
		"Rounded":  {pq.Float64Array{0.25, 1}},
		"Floats":   {pq.Float64Array{0.1, 1e30}},
		"Address":  {new("2001:DB8:0:0::1")},
		"Span":     {new("90 minutes")},
		"Document": {new(`{"b":1,"a":2,"b":3}`)},
		"Mood":     {new("calm")},
		"Cents":    {0.004, 1.239},
		"Day":      {tenthMarch, odd},
		"Unix":     {odd.Unix()},
		"Zoneless": {odd.In(zone)},
		"Date":     {datatypes.Date(tenthMarch)},
		"Ancient":  {time.Date(1, 1, 1, 0, 0, 0, 0, prague)},
		"NaN":      {math.NaN()},
		"Large":    {decimal.RequireFromString("123456789012345678.91")},
		"Long":     {decimal.RequireFromString("33.3333333333333333")},
	}
}

func TestPostgreSQLsOwnTypesAreStoredAsGORMStoresThem(t *testing.T) {
	t.Parallel()
	eachPostgres(t, func(t *testing.T, db *gorm.DB) {
		exec(t, db, specialTypesSQL...)
		checkConformance[special](t, db, specialSamples(zoneOf(t)))
	})
}

// alike compares models as their users would: times by their instant, and dates by their day.
var alike = cmp.Options{
	cmpopts.EquateNaNs(),
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Comparer(func(a, b time.Time) bool { return a.Equal(b) || a.Year() == 1 && b.Year() == 1 }),
	cmp.Transformer("day", func(d datatypes.Date) string { return time.Time(d).Format(time.DateOnly) }),
}

// fieldSet and looked are the events of checkConformance.
type (
	fieldSet struct {
		ID     string `proj:"aggregateId"`
		Field  string
		Sample int
	}
	looked struct {
		ID string `proj:"aggregateId"`
	}
)

// checkConformance gives each sample three models: one that is reloaded between its
// events, and two that stay in memory, in batches of one and in a batch of all.
func checkConformance[M any](t *testing.T, db *gorm.DB, samples map[string][]any) {
	t.Helper()
	set := func(e fieldSet, m *M) {
		reflect.ValueOf(m).Elem().FieldByName(e.Field).Set(reflect.ValueOf(samples[e.Field][e.Sample]))
	}
	var seen sightings
	p := gormproj.Entity[M](name, gormproj.On(set), gormproj.Listen(func(_ context.Context, e looked, m *M) { // which keeps it out of the samples
		_, sample, _ := strings.Cut(e.ID, "/")
		seen.add(sample, strings.Replace(dump(reflect.ValueOf(*m)), strconv.Quote(e.ID), "", 1))
	}))
	sets := func(group string) (events []fieldSet) {
		for field, values := range samples {
			if testing.Short() {
				values = values[:min(2, len(values))]
			}
			for i := range values {
				events = append(events, fieldSet{fmt.Sprintf("%s/%s/%d", group, field, i), field, i})
			}
		}
		return events
	}
	setAndLook := func(group string) (events []any) {
		for _, e := range sets(group) {
			events = append(events, e, looked{e.ID}, looked{e.ID})
		}
		return events
	}

	app := testapp.Start(t, db, gormproj.Config{BatchSize: 1}, p)
	app.Deliver(setAndLook("single")...)
	var laterLooks []any
	for _, e := range sets("reloaded") {
		app.Append(e)
		laterLooks = append(laterLooks, looked{e.ID})
	}
	app.MustSync()
	app.MustStop()
	app = testapp.Start(t, db, gormproj.Config{}, p)
	app.Deliver(append(laterLooks, setAndLook("batched")...)...)

	var oracles []M
	for _, e := range sets("oracle") {
		oracles = append(oracles, *withID(new(M), e.ID))
		set(e, &oracles[len(oracles)-1])
	}
	testapp.Must(t, db.Table("oracle").Migrator().CreateTable(new(M)))
	testapp.Must(t, db.Table("oracle").CreateInBatches(oracles, 20).Error)
	checkRows[M](t, app, 3*len(oracles))
	wantVerified(t, app)
	rebuild(t, app)
	checkRows[M](t, app, 3*len(oracles))
	seen.wantOneEach(t)
}

func withID[M any](model *M, id string) *M {
	reflect.ValueOf(model).Elem().FieldByName("ID").SetString(id)
	return model
}

// checkRows compares what GORM reads from the projection's table with what it reads from its own, and with the repository.
func checkRows[M any](t *testing.T, app *testapp.App, count int) {
	t.Helper()
	idOf := func(model M) string { return reflect.ValueOf(model).FieldByName("ID").String() }
	var created, stored []M
	testapp.Must(t, app.DB.Table("oracle").Find(&created).Error)
	testapp.Must(t, app.DB.Find(&stored).Error)
	testapp.Equal(t, len(stored), count)
	for _, row := range stored {
		id := idOf(row)
		_, sample, _ := strings.Cut(id, "/")
		want := created[slices.IndexFunc(created, func(m M) bool { return idOf(m) == "oracle/"+sample })]
		if diff := diffFields(*withID(&want, id), row); diff != "" {
			t.Errorf("%s, -created by GORM +stored:\n%s", id, diff)
		}
		if diff := diffFields(row, get[M](t, app, id)); diff != "" {
			t.Errorf("%s, -read by GORM +read by the repository:\n%s", id, diff)
		}
	}
}

// diffFields spares cmp, which is slow, the fields that are plainly equal.
func diffFields(a, b any) (diff string) {
	for field := range reflect.TypeOf(a).Fields() {
		x, y := reflect.ValueOf(a).FieldByIndex(field.Index).Interface(), reflect.ValueOf(b).FieldByIndex(field.Index).Interface()
		if !reflect.DeepEqual(x, y) && !cmp.Equal(x, y, alike) {
			diff += field.Name + ": " + cmp.Diff(x, y, alike)
		}
	}
	return diff
}

// sightings gathers, for each sample, the different states in which listeners found it.
type sightings struct {
	mu     sync.Mutex
	states map[string][]string
}

func (s *sightings) add(sample, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states == nil {
		s.states = map[string][]string{}
	}
	if !slices.Contains(s.states[sample], state) {
		s.states[sample] = append(s.states[sample], state)
	}
}

func (s *sightings) wantOneEach(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for sample, states := range s.states {
		if len(states) > 1 {
			t.Errorf("listeners found %s in %d states:\n%s", sample, len(states), cmp.Diff(states[0], states[1]))
		}
	}
}
