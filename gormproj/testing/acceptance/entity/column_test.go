package entity_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestZeroValuesAreStoredDespiteDefaults(t *testing.T) {
	type setting struct {
		ID      string
		Enabled bool     `gorm:"default:true"`
		Limit   int      `gorm:"default:5"`
		Label   string   `gorm:"default:none"`
		Drawn   int      `gorm:"default:(1+2)"`
		Note    *string  `gorm:"default:none"`
		Tags    []string `gorm:"serializer:json;default:'[]'"`
	}
	states := []setting{
		{ID: "a", Tags: []string{"x"}},
		{"a", true, 1, "one", 1, new("note"), []string{"y", "z"}},
		{ID: "a"},
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[setting](name,
			gormproj.On(func(e step, s *setting) { *s = states[e.N] })))
		for n, want := range states {
			app.Deliver(step{"a", n})
			wantRow(t, app, "a", want)
		}
		rebuild(t, app)
		wantRow(t, app, "a", setting{ID: "a"})
	})
}

// shout is stored in capitals, so a reloaded one differs from the one that a listener set.
type shout struct{ Text string }

func (s shout) Value() (driver.Value, error) { return strings.ToUpper(s.Text), nil }
func (shout) GormDataType() string           { return "string" }

func (s *shout) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	s.Text = text.String
	return err
}

type address struct{ City string }

type profile struct {
	ID       string
	Renamed  string         `gorm:"column:alias"`
	Home     address        `gorm:"embedded;embeddedPrefix:home_"`
	Scores   map[string]int `gorm:"serializer:json"`
	Work     address        `gorm:"serializer:gob;type:bytes"`
	Epoch    int64          `gorm:"serializer:unixtime;type:timestamp"`
	Motto    shout
	Optional *shout
	Age      sql.NullInt64
	Blob     []byte
	Small    float32
	Large    float64
}

func TestSerializersAndValuersAreHonoured(t *testing.T) {
	want := profile{
		"a", "al", address{"Brno"}, map[string]int{"x": 1}, address{"Praha"}, noon.Unix(),
		shout{"HI"}, nil, sql.NullInt64{Valid: true}, []byte{0, 255}, 0.1, math.Pi,
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(p *profile) { *p = want }))
		app.Deliver(step{"a", 0})
		wantRow(t, app, "a", want)
		var raw []string
		testapp.Must(t, db.Raw("SELECT alias || home_city || scores || motto FROM profiles").Scan(&raw).Error)
		testapp.Equal(t, raw, []string{`alBrno{"x":1}HI`})
		rebuild(t, app)
		wantRow(t, app, "a", want)
	})
}

// checkKeptEqualsReloaded compares the model that a second event finds in one batch, after a restart and in a rebuild.
func checkKeptEqualsReloaded[M any](t *testing.T, set func(*M)) {
	t.Helper()
	each(t, func(t *testing.T, db *gorm.DB) {
		seen := make(chan M, 8)
		// With a context, the listener is left out of the samples by which builds are compared.
		p := gormproj.Entity[M](name, gormproj.On(func(removed, *M) {}, gormproj.Delete()), gormproj.Listen(func(_ context.Context, e step, m *M) {
			if e.N == 0 {
				set(m)
			} else {
				seen <- *m
			}
		}))
		app := testapp.Start(t, db, gormproj.Config{}, p)
		app.Deliver(step{"a", 0})
		app.MustStop()
		app = testapp.Start(t, db, gormproj.Config{}, p)
		app.Deliver(step{"a", 1})
		reloaded := testapp.Receive(t, seen)
		exactly := cmp.Options{
			cmp.Comparer(func(a, b time.Time) bool { return a.String() == b.String() }),
			cmp.AllowUnexported(reloaded),
		}
		app.Deliver(removed{"a"}, step{"a", 0}, step{"a", 1})
		testapp.Equal(t, testapp.Receive(t, seen), reloaded, exactly)
		rebuild(t, app)
		testapp.Equal(t, testapp.Receive(t, seen), reloaded, exactly)
	})
}

func TestAModelKeptInMemoryEqualsAReloadedOne(t *testing.T) {
	t.Parallel()
	odd := noon.Add(123456789).In(time.FixedZone("", 5*3600))
	t.Run("times", func(t *testing.T) {
		type model struct {
			ID       string
			At, Zero time.Time
			Pointer  *time.Time
			Null     sql.NullTime
			InJSON   []time.Time `gorm:"serializer:json"`
		}
		checkKeptEqualsReloaded(t, func(m *model) {
			m.At, m.Pointer, m.Null, m.InJSON = odd, new(odd), sql.NullTime{Time: odd, Valid: true}, []time.Time{odd}
		})
	})
	t.Run("fields that are not stored", func(t *testing.T) {
		type model struct {
			ID      string
			Ignored int `gorm:"-"`
			hidden  int `gorm:"-"`
		}
		checkKeptEqualsReloaded(t, func(m *model) { m.Ignored, m.hidden = 1, 2 })
	})
	t.Run("lossy conversions", func(t *testing.T) {
		type model struct {
			ID    string
			Motto shout
			Loose map[string]any `gorm:"serializer:json"`
			Empty []byte
			Small float32
		}
		checkKeptEqualsReloaded(t, func(m *model) {
			m.Motto, m.Loose, m.Empty, m.Small = shout{"hi"}, map[string]any{"n": 1}, []byte{}, 0.1
		})
	})
	t.Run("values behind NULL", func(t *testing.T) {
		type model struct {
			ID      string
			Invalid sql.NullString
			Pointer *sql.NullInt64
			Bytes   *[]byte
		}
		checkKeptEqualsReloaded(t, func(m *model) {
			m.Invalid, m.Pointer, m.Bytes = sql.NullString{String: "stale"}, &sql.NullInt64{}, new([]byte)
		})
	})
	t.Run("serialized field behind a nil pointer", func(t *testing.T) {
		type tagged struct {
			Tags []string `gorm:"serializer:json"`
		}
		type model struct {
			ID    string
			Unset *tagged `gorm:"embedded"`
		}
		checkKeptEqualsReloaded(t, func(*model) {})
	})
	t.Run("embedded pointers", func(t *testing.T) {
		type extra struct{ Note *string }
		type model struct {
			ID    string
			Unset *address `gorm:"embedded;embeddedPrefix:unset_"`
			Zero  *address `gorm:"embedded;embeddedPrefix:zero_"`
			Nulls *extra   `gorm:"embedded"`
		}
		checkKeptEqualsReloaded(t, func(m *model) { m.Zero, m.Nulls = &address{}, &extra{} })
	})
}

func TestAwkwardValuesAreStoredExactlyOrRefused(t *testing.T) {
	type sample struct {
		ID    string
		Text  string
		Big   uint64
		Float float64
		List  []string `gorm:"serializer:json"`
	}
	samples := []sample{
		{Text: "a\x00b"}, {Text: "\xff"}, {Big: 1 << 63}, {Float: math.NaN()}, {Float: math.Inf(1)}, {Big: math.MaxInt64},
		{List: []string{"\xff"}}, {List: []string{"\x00"}},
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, gormproj.Entity[sample](name, gormproj.OnError(gormproj.Skip),
			gormproj.On(func(e step, s *sample) { *s, s.ID = samples[e.N], e.ID })))
		for n := range samples {
			app.Append(step{fmt.Sprint(n), n})
		}
		app.MustSync()
		letters, err := app.DeadLetters(testapp.Context(t), name, gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		refused := map[string]bool{}
		for _, letter := range letters {
			refused[letter.Key] = true
		}
		if !refused["2"] || refused["5"] {
			t.Errorf("refused %v; want the integer above the signed range, and not the largest within it", refused)
		}
		for n, want := range samples {
			if want.ID = fmt.Sprint(n); refused[want.ID] {
				testapp.WantAbsent[sample](app, want.ID)
			} else {
				testapp.Want(app, want.ID, want, cmp.Comparer(func(a, b float64) bool { return fmt.Sprint(a) == fmt.Sprint(b) }))
			}
		}
	})
}

func TestAutomaticTimestampsTakeTheEventsTime(t *testing.T) {
	type stamped struct {
		ID                   string
		CreatedAt, UpdatedAt time.Time
		Seconds              int64 `gorm:"autoCreateTime"`
		Millis               int64 `gorm:"autoUpdateTime:milli"`
		Nanos                int64 `gorm:"autoUpdateTime:nano"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(*stamped) {}))
		later := noon.Add(time.Hour + time.Microsecond)
		for _, at := range []time.Time{noon, later} {
			testapp.Must(t, gormproj.Import(db, gormproj.Record{ID: at.String(), Time: at.In(time.FixedZone("", -3600)), Event: step{"a", 0}}))
			app.MustSync()
			wantRow(t, app, "a", stamped{"a", noon, at, noon.Unix(), at.UnixMilli(), at.UnixNano()})
		}
		rebuild(t, app)
		wantRow(t, app, "a", stamped{"a", noon, later, noon.Unix(), later.UnixMilli(), later.UnixNano()})
	})
}
