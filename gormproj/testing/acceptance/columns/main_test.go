// Package columns_test checks that what is stored is what a listener left, whatever the column's type.
package columns_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	name        = "models"
	sessionZone = "America/Sao_Paulo"
)

var (
	prague      = time.FixedZone("", 3600)
	saoPaulo, _ = time.LoadLocation(sessionZone)
	tenthMarch  = time.Date(2024, 3, 10, 0, 0, 0, 0, prague)
	odd         = time.Date(2020, 2, 29, 23, 59, 58, 987654000, prague)
)

// step is an event that asks for the N-th edit of a script.
type step struct {
	ID string `proj:"aggregateId"`
	N  int
}

func edits[M any](script ...func(*M)) gormproj.Option {
	return gormproj.On(func(e step, m *M) { script[e.N](m) })
}

// eachPostgres runs test in the server's time zone, and in one that is not UTC.
func eachPostgres(t *testing.T, test func(*testing.T, *gorm.DB)) {
	t.Helper()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, dbtest.Postgres(t).Open(t))
	})
	t.Run("postgres with a time zone", func(t *testing.T) {
		t.Parallel()
		test(t, zonedPostgres(t))
	})
}

func zonedPostgres(t *testing.T) *gorm.DB {
	t.Helper()
	d := dbtest.Postgres(t)
	separator := " "
	if strings.Contains(d.DSN, "://") {
		separator = "&"
	}
	d.DSN += separator + "TimeZone=" + sessionZone
	return d.Open(t)
}

// each runs test on SQLite, and on PostgreSQL in a time zone that is not UTC, which is the harder case.
func each(t *testing.T, test func(*testing.T, *gorm.DB)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, dbtest.SQLite(t).Open(t))
	})
	t.Run("postgres with a time zone", func(t *testing.T) {
		t.Parallel()
		test(t, zonedPostgres(t))
	})
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}

func pluck(t *testing.T, db *gorm.DB, query string) (values []string) {
	t.Helper()
	testapp.Must(t, db.Raw(query).Scan(&values).Error)
	return values
}

func rebuild(t *testing.T, app *testapp.App) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), name))
}

func differences(t *testing.T, app *testapp.App) []gormproj.Difference {
	t.Helper()
	found, err := app.Verify(testapp.Context(t), name)
	testapp.Must(t, err)
	return found.Differences
}

func wantVerified(t *testing.T, app *testapp.App) {
	t.Helper()
	for _, d := range differences(t, app) {
		t.Errorf("Verify reports a difference: %+v", d)
	}
}

// failures returns the errors of the dead letters, by key.
func failures(t *testing.T, app *testapp.App) map[string]string {
	t.Helper()
	letters, err := app.DeadLetters(testapp.Context(t), name, gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	byKey := map[string]string{}
	for _, letter := range letters {
		byKey[letter.Key] = letter.Error
	}
	return byKey
}

func wantFailure(t *testing.T, app *testapp.App, key string, parts ...string) {
	t.Helper()
	testapp.Mentions(t, errors.New(failures(t, app)[key]), parts...)
}

// dump spells everything about a value that a listener could notice.
func dump(v reflect.Value) string {
	if v.Type().ConvertibleTo(reflect.TypeFor[time.Time]()) && v.CanInterface() {
		return fmt.Sprint(v.Convert(reflect.TypeFor[time.Time]()))
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
		return v.Elem().Type().String() + dump(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Type().Field(i).Name+":"+dump(v.Field(i)))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, dump(key)+":"+dump(value))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func scanText(value any) string {
	var text sql.NullString
	_ = text.Scan(value) // every driver value converts to text
	return text.String
}

// sealed has GormValue and Scan, as encrypted columns have.
type sealed string

func (s sealed) GormValue(context.Context, *gorm.DB) clause.Expr {
	return gorm.Expr("?", "sealed:"+string(s))
}

func (s *sealed) Scan(value any) error {
	text, found := strings.CutPrefix(scanText(value), "sealed:")
	if !found {
		return errors.New("the value is not sealed")
	}
	*s = sealed(text)
	return nil
}

// sealedInSQL leaves the sealing to the database.
type sealedInSQL struct{ Text string }

func (sealedInSQL) GormDataType() string { return "text" }

func (s sealedInSQL) GormValue(context.Context, *gorm.DB) clause.Expr {
	return gorm.Expr("'sealed:' || upper(?)", s.Text)
}

func (s *sealedInSQL) Scan(value any) error { return (*sealed)(&s.Text).Scan(value) }

// allThree has a Value that GORM does not use.
type allThree string

func (allThree) Value() (driver.Value, error) { return "unused", nil }
func (a *allThree) Scan(value any) error      { return (*sealed)(a).Scan(value) }

func (a allThree) GormValue(ctx context.Context, db *gorm.DB) clause.Expr {
	return sealed(a).GormValue(ctx, db)
}

// salted is written differently each time.
type salted string

func (s salted) Value() (driver.Value, error) {
	return fmt.Sprintf("%d:%x", rand.Int64(), string(s)), nil
}

func (s *salted) Scan(value any) error {
	_, encoded, _ := strings.Cut(scanText(value), ":")
	text, err := hex.DecodeString(encoded)
	*s = salted(text)
	return err
}

type valueOnly string

func (v valueOnly) Value() (driver.Value, error) { return strings.ToLower(string(v)), nil }

type gormValueOnly string

func (g gormValueOnly) GormValue(context.Context, *gorm.DB) clause.Expr {
	return gorm.Expr("lower(?)", string(g))
}

type scanOnly string

func (s *scanOnly) Scan(value any) error {
	*s = scanOnly(strings.TrimSpace(scanText(value)))
	return nil
}
