package stores_test

import (
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type address struct{ City string }

type account struct {
	ID       string
	Owner    string `proj:"index"`
	Balance  int64  `proj:"index"`
	Tier     uint8
	Rate     float64
	Active   bool
	Opened   time.Time
	Nickname *string
	Branch   sql.NullString `proj:"index"`
	Address  address        `gorm:"embedded"`
	Tags     []string       `gorm:"serializer:json"`
}

const (
	id       gormproj.Field = "ID"
	owner    gormproj.Field = "Owner"
	balance  gormproj.Field = "Balance"
	tier     gormproj.Field = "Tier"
	rate     gormproj.Field = "Rate"
	active   gormproj.Field = "Active"
	opened   gormproj.Field = "Opened"
	nickname gormproj.Field = "Nickname"
	branch   gormproj.Field = "Branch"
	city     gormproj.Field = "Address.City"
	tags     gormproj.Field = "Tags"
)

func day(n int) time.Time { return time.Date(2024, time.March, n, 0, 0, 0, 0, time.UTC) }

// accounts have one-letter keys, so that a result can be spelled as a word.
func accounts() []account {
	north := sql.NullString{String: "north", Valid: true}
	return []account{
		{"a", "ann", 100, 1, 0.5, true, day(1), new("x"), north, address{"Oslo"}, []string{"vip"}},
		{"b", "Ann", -5, 2, 1.5, false, day(2), nil, sql.NullString{}, address{"Rome"}, nil},
		{"c", "bob", 100, 2, 0.1, true, day(3), new(""), sql.NullString{Valid: true}, address{"Oslo"}, nil},
		{"d", "a%_", 0, 3, 0, false, day(4), nil, north, address{}, nil},
		{"e", "ann", 250, 1, 2, true, day(5), new("y"), sql.NullString{}, address{"Åre"}, nil},
	}
}

func putAccounts(app *testapp.App, models ...account) {
	var events []any
	for _, m := range slices.Backward(models) {
		events = append(events, put[string, account]{m.ID, m})
	}
	app.Deliver(events...)
}

func bank(t *testing.T, s store, d dbtest.Database) (*testapp.App, *gormproj.Repository[account]) {
	t.Helper()
	app := start(t, d, mirror[string, account](s, "accounts"))
	putAccounts(app, accounts()...)
	return app, gormproj.NewRepository[account](app.Engine)
}

// spell joins the keys of a result, or gives its error.
func spell(models []account, err error) string {
	if err != nil {
		return err.Error()
	}
	var word strings.Builder
	for _, m := range models {
		word.WriteString(m.ID)
	}
	return word.String()
}

func collect[M any](all iter.Seq2[M, error]) (models []M, err error) {
	for m, err := range all {
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

func by(sorts ...gormproj.Sort) []gormproj.Sort { return sorts }

func TestGetReturnsWhatWasStored(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app, repo := bank(t, s, d)
		for _, want := range accounts() {
			testapp.Want(app, want.ID, want)
		}
		testapp.WantAbsent[account](app, "A")
		app.Deliver(drop[string, account]{"a"})
		testapp.WantAbsent[account](app, "a")
		testapp.Equal(t, spell(repo.Find(t.Context(), gormproj.Query{Where: owner.Eq("ann")})), "e")
		_, err := repo.Get(t.Context(), 7)
		testapp.Mentions(t, err, "int", "string")
	})
}

func TestPredicates(t *testing.T) {
	cases := map[string]struct {
		where gormproj.Predicate
		want  string
	}{
		"zero":               {gormproj.Predicate{}, "abcde"},
		"eq":                 {owner.Eq("ann"), "ae"},
		"eq key":             {id.Eq("c"), "c"},
		"eq nil":             {nickname.Eq(nil), "bd"},
		"eq pointer":         {nickname.Eq(new("x")), "a"},
		"empty is not null":  {branch.Eq(""), "c"},
		"eq invalid wrapper": {branch.Eq(sql.NullString{}), "be"},
		"eq bool":            {active.Eq(false), "bd"},
		"eq in another zone": {opened.Eq(day(2).In(time.FixedZone("", 3600))), "b"},
		"eq embedded":        {city.Eq("Oslo"), "ac"},
		"eq quotes":          {owner.Eq(`' OR ''='`), ""},
		"ne includes nulls":  {nickname.Ne("x"), "bcde"},
		"lt":                 {balance.Lt(0), "b"},
		"le":                 {balance.Le(0), "bd"},
		"gt":                 {rate.Gt(0.5), "be"},
		"ge":                 {opened.Ge(day(4)), "de"},
		"int for a float":    {rate.Ge(2), "e"},
		"lt leaves nulls":    {nickname.Lt("y"), "ac"},
		"lt by bytes":        {owner.Lt("a"), "b"},
		"in":                 {tier.In(1, 3), "ade"},
		"in slice":           {owner.In([]string{"bob", "ann", "bob"}), "ace"},
		"in nothing":         {owner.In(), ""},
		"in with nil":        {branch.In("north", nil), "abde"},
		"prefix":             {owner.HasPrefix("an"), "ae"},
		"prefix percent":     {owner.HasPrefix("a%"), "d"},
		"prefix underscore":  {owner.HasPrefix("_"), ""},
		"prefix empty":       {nickname.HasPrefix(""), "ace"},
		"null":               {branch.IsNull(), "be"},
		"not":                {gormproj.Not(branch.Gt("m")), "bce"},
		"and":                {gormproj.And(balance.Eq(100), tier.Eq(2)), "c"},
		"or":                 {gormproj.Or(balance.Gt(100), tier.Eq(3)), "de"},
		"and of nothing":     {gormproj.And(), "abcde"},
		"or of nothing":      {gormproj.Or(), ""},
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		for name, c := range cases {
			if got := spell(repo.Find(t.Context(), gormproj.Query{Where: c.where})); got != c.want {
				t.Errorf("%s: found %q, want %q", name, got, c.want)
			}
			if got, err := repo.Count(t.Context(), c.where); err != nil || got != int64(len(c.want)) {
				t.Errorf("%s: counted %d, %v; want %d", name, got, err, len(c.want))
			}
		}
	})
}

func TestOrderPutsNullsFirstAndBreaksTiesByKey(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		for want, order := range map[string][]gormproj.Sort{
			"edcba": by(id.Desc()),
			"bdaec": by(owner.Asc()),
			"eacdb": by(balance.Desc()),
			"bdcae": by(nickname.Asc()),
			"adcbe": by(branch.Desc()),
			"dacbe": by(city.Asc()),
			"ecadb": by(active.Desc(), opened.Desc()),
		} {
			testapp.Equal(t, spell(repo.Find(t.Context(), gormproj.Query{OrderBy: order})), want)
			testapp.Equal(t, spell(repo.Find(t.Context(), gormproj.Query{OrderBy: order, Limit: 2})), want[:2])
		}
	})
}

func TestPagesDoNotShiftWhenModelsComeAndGo(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app, repo := bank(t, s, d)
		q := gormproj.Query{OrderBy: by(balance.Desc()), Limit: 2}
		first, err := repo.Page(t.Context(), q)
		testapp.Equal(t, spell(first.Items, err), "ea")

		app.Deliver(drop[string, account]{"a"}, drop[string, account]{"e"})
		putAccounts(app, account{ID: "f", Balance: 900}, account{ID: "g", Balance: 50})
		q.After = first.Next
		second, err := repo.Page(t.Context(), q)
		testapp.Equal(t, spell(second.Items, err), "cg")
		q.After = second.Next
		last, err := repo.Page(t.Context(), q)
		testapp.Equal(t, spell(last.Items, err), "db")
		testapp.Equal(t, last.Next, "")

		_, err = repo.Page(t.Context(), gormproj.Query{OrderBy: by(balance.Asc()), After: first.Next})
		testapp.Mentions(t, err, "After", "order")
	})
}

func TestAllStreamsAcrossPages(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, mirror[string, account](s, "accounts"))
		models := make([]account, 300)
		for i := range models {
			models[i] = account{ID: fmt.Sprintf("%03d ", i), Balance: int64(i / 7), Rate: float64(i / 7)}
		}
		putAccounts(app, models...)
		repo := gormproj.NewRepository[account](app.Engine)
		for _, order := range [][]gormproj.Sort{nil, by(balance.Asc()), by(rate.Asc())} {
			testapp.Equal(t, spell(collect(repo.All(t.Context(), gormproj.Query{OrderBy: order}))), spell(models, nil))
			testapp.Equal(t, spell(collect(repo.All(t.Context(), gormproj.Query{OrderBy: order, Limit: 270}))), spell(models[:270], nil))
		}
		for m, err := range repo.All(t.Context(), gormproj.Query{}) {
			testapp.Must(t, err)
			app.Deliver(drop[string, account]{m.ID}) // the loop's body may write
			break
		}
		testapp.WantAbsent[account](app, models[0].ID)
	})
}

func TestQueryMistakesAreNamed(t *testing.T) {
	cases := []struct {
		query gormproj.Query
		want  []string
	}{
		{gormproj.Query{Where: gormproj.Field("Colour").Eq(1)}, []string{"Colour", "account", "Balance"}},
		{gormproj.Query{OrderBy: by(gormproj.Field("balance desc").Asc())}, []string{"balance desc"}},
		{gormproj.Query{Where: gormproj.Not(balance.Eq("ten"))}, []string{"Balance", "string", "int64"}},
		{gormproj.Query{Where: balance.Gt(1.5)}, []string{"Balance", "float64"}},
		{gormproj.Query{Where: tier.In(1, 256)}, []string{"Tier", "256"}},
		{gormproj.Query{Where: tier.Eq(-1)}, []string{"Tier", "-1"}},
		{gormproj.Query{Where: rate.Eq(int64(1<<53 + 1))}, []string{"Rate", "9007199254740993"}},
		{gormproj.Query{Where: balance.HasPrefix("1")}, []string{"Balance", "prefix"}},
		{gormproj.Query{Where: nickname.Lt(nil)}, []string{"Nickname", "IsNull"}},
		{gormproj.Query{Where: owner.Eq("a\x00")}, []string{"Owner", "NUL"}},
		{gormproj.Query{Where: tags.Eq("vip")}, []string{"Tags", "compared"}},
		{gormproj.Query{Limit: -1}, []string{"limit", "-1"}},
		{gormproj.Query{After: "junk"}, []string{"After"}},
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		for _, c := range cases {
			_, err := repo.Find(t.Context(), c.query)
			testapp.Mentions(t, err, c.want...)
			_, err = collect(repo.All(t.Context(), c.query))
			testapp.Mentions(t, err, c.want...)
		}
		_, err := repo.Count(t.Context(), cases[0].query.Where)
		testapp.Mentions(t, err, cases[0].want...)
	})
}
