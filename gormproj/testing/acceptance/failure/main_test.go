package failure_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const name = "accounts"

// Posted adds its note to the trail of each account, which so shows any lost, repeated or swapped event.
type Posted struct {
	Note     string
	Accounts []string
}

func post(note string, accounts ...string) Posted { return Posted{note, accounts} }

type Account struct {
	ID    string `gorm:"primaryKey"`
	Trail string
}

var errPoison = errors.New("poisoned")

// poison is a bug that a test can fix: the listener fails on its pairs, each spelled "note@key".
type poison struct{ pairs sync.Map }

func poisoned(pairs ...string) *poison {
	p := &poison{}
	p.add(pairs...)
	return p
}

func (p *poison) add(pairs ...string) {
	for _, pair := range pairs {
		p.pairs.Store(pair, true)
	}
}

func (p *poison) heal() { p.pairs.Clear() }

func (p *poison) check(note string, key any) error {
	if _, bad := p.pairs.Load(fmt.Sprint(note, "@", key)); bad {
		return errPoison
	}
	return nil
}

// fold changes the model before it fails, so a failure that is not undone shows.
func (p *poison) fold(e Posted, a *Account) error {
	a.Trail += e.Note
	return p.check(e.Note, a.ID)
}

type store func(name string, opts ...gormproj.Option) gormproj.Definition

var (
	entity    store = gormproj.Entity[Account]
	byAccount       = gormproj.Key[Posted]("Accounts")
)

func (s store) accounts(policy gormproj.Policy, p *poison, opts ...gormproj.Option) gormproj.Definition {
	return s(name, append(opts, byAccount, gormproj.OnError(policy), gormproj.Listen(p.fold))...)
}

func eachDatabase(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

func eachStore(t *testing.T, test func(*testing.T, dbtest.Database, store)) {
	t.Parallel()
	for kind, s := range map[string]store{"entity": entity, "json": gormproj.JSON[Account], "memory": gormproj.InMemory[Account]} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) { test(t, d, s) })
		})
	}
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.Start(t, d.Open(t), gormproj.Config{}, projections...)
}

// operator is another process, which never starts.
func operator(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *testapp.App {
	t.Helper()
	return testapp.New(t, d.Open(t), gormproj.Config{}, projections...)
}

type trails map[string]string

func wantTrails(t *testing.T, app *testapp.App, want trails) {
	t.Helper()
	accounts, err := gormproj.NewRepository[Account](app.Engine).Find(testapp.Context(t), gormproj.Query{})
	testapp.Must(t, err)
	got := trails{}
	for _, a := range accounts {
		got[a.ID] = a.Trail
	}
	testapp.Equal(t, got, want)
}

func letters(t *testing.T, app *testapp.App, projection string) []gormproj.DeadLetter {
	t.Helper()
	all, err := app.DeadLetters(testapp.Context(t), projection, gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	return all
}

// wantLetters checks a projection's letters, each spelled "position@key", and returns them in that order.
func wantLetters(t *testing.T, app *testapp.App, projection string, want ...string) []gormproj.DeadLetter {
	t.Helper()
	spell := func(l gormproj.DeadLetter) string { return fmt.Sprint(l.Position, "@", l.Key) }
	all := letters(t, app, projection)
	slices.SortFunc(all, func(a, b gormproj.DeadLetter) int { return strings.Compare(spell(a), spell(b)) })
	var got []string
	for _, l := range all {
		got = append(got, spell(l))
	}
	testapp.Equal(t, got, want)
	return all
}

func retry(t *testing.T, app *testapp.App, projection string, l gormproj.DeadLetter) {
	t.Helper()
	testapp.Must(t, app.Retry(testapp.Context(t), projection, l.ID))
}

func rebuild(t *testing.T, app *testapp.App, projection string) {
	t.Helper()
	testapp.Must(t, app.Rebuild(testapp.Context(t), projection))
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}

func wantError(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v; want %v", err, target)
	}
}

func wantHalt(t *testing.T, app *testapp.App, mentions ...string) {
	t.Helper()
	err := app.Sync(testapp.Context(t))
	wantError(t, err, gormproj.ErrHalted)
	testapp.Mentions(t, err, mentions...)
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	testapp.Mentions(t, errors.New(text), parts...)
}
