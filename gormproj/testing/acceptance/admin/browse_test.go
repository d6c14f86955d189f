package admin_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	spent struct {
		Account int64
		Day     time.Time
		Amount  int64
		Note    string
	}
	spending struct {
		Account int64     `gorm:"primaryKey;autoIncrement:false"`
		Day     time.Time `gorm:"primaryKey"`
		Amount  int64     `json:"amount"`
		Note    sql.NullString
		Price   decimal.Decimal `gorm:"type:text"`
	}
)

var modelStores = map[string]func(string, ...gormproj.Option) gormproj.Definition{
	"entity": gormproj.Entity[spending], "json": gormproj.JSON[spending], "memory": gormproj.InMemory[spending],
}

func day(n int) time.Time { return time.Date(1993, 2, n, 0, 0, 0, 0, time.UTC) }

// eachSpending runs a test on each store, with three days of the accounts 9, 10 and 1000.
func eachSpending(t *testing.T, test func(*testing.T, *testapp.App, []spent)) {
	for name, store := range modelStores {
		t.Run(name, func(t *testing.T) {
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				app := testapp.Start(t, d.Open(t), gormproj.Config{}, store("spending", gormproj.Key[spent]("{Account: Account, Day: Day}"),
					gormproj.On(func(e spent, s *spending) {
						s.Amount, s.Note, s.Price = e.Amount, sql.NullString{String: e.Note, Valid: e.Note != ""}, decimal.New(e.Amount, -4)
					})))
				var all []spent
				for i := range 9 {
					all = append(all, spent{[]int64{9, 10, 1000}[i/3], day(23 + i%3), int64(i%4) * 1000, []string{"", "Rent, May", " tea"}[i*2%3]})
					app.Append(all[i])
				}
				app.MustSync()
				test(t, app, all)
			})
		})
	}
}

func labelsOf(all []spent) (labels []string) {
	for _, e := range all {
		labels = append(labels, fmt.Sprint(e.Account, ", ", e.Day.Format(time.DateOnly)))
	}
	return labels
}

// pageBothWays returns the labels of all pages, and checks that going back gives the same pages.
func pageBothWays(t *testing.T, h http.Handler, params ...any) (labels []string) {
	t.Helper()
	read := func(direction, cursor string) tableAnswer {
		return get[tableAnswer](t, h, "models", append([]any{"limit", 2, direction, cursor}, params...)...)
	}
	pages := []tableAnswer{read("after", "")}
	for pages[len(pages)-1].Next != "" {
		pages = append(pages, read("after", pages[len(pages)-1].Next))
	}
	for i, page := range pages {
		labels = append(labels, page.labels()...)
		if testapp.Equal(t, page.Previous == "", i == 0); i > 0 {
			testapp.Equal(t, read("before", page.Previous), pages[i-1])
		}
	}
	return labels
}

func TestModelsArePagedBothWaysInAnyOrder(t *testing.T) {
	eachSpending(t, func(t *testing.T, app *testapp.App, all []spent) {
		for field, compare := range map[string]func(a, b spent) int{
			"":       func(spent, spent) int { return 0 },
			"amount": func(a, b spent) int { return cmp.Compare(a.Amount, b.Amount) },
			"Note":   func(a, b spent) int { return strings.Compare(a.Note, b.Note) },
			"Day":    func(a, b spent) int { return a.Day.Compare(b.Day) },
		} {
			want := labelsOf(slices.SortedStableFunc(slices.Values(all), compare))
			testapp.Equal(t, pageBothWays(t, inspectable(app), "projection", "spending", "sort", field), want)
			slices.Reverse(want)
			testapp.Equal(t, pageBothWays(t, inspectable(app), "projection", "spending", "sort", "-"+field), want)
		}
	})
}

func TestFiltersTakeValuesAsPeopleTypeThem(t *testing.T) {
	eachSpending(t, func(t *testing.T, app *testapp.App, all []spent) {
		h := inspectable(app)
		for filter, holds := range map[string]func(spent) bool{
			"Amount >= 2,000":                 func(e spent) bool { return e.Amount >= 2000 },
			"account=10 ":                     func(e spent) bool { return e.Account == 10 },
			"Day < 1993-02-24":                func(e spent) bool { return e.Day.Before(day(24)) },
			"Day = 1993-02-24 00:00:00 UTC":   func(e spent) bool { return e.Day.Equal(day(24)) },
			"Day > 1993-02-24T01:00:00+01:00": func(e spent) bool { return e.Day.After(day(24)) },
			"Note = Rent, May":                func(e spent) bool { return e.Note == "Rent, May" },
			`Note != " tea"`:                  func(e spent) bool { return e.Note != " tea" },
			"Note CONTAINS rent":              func(e spent) bool { return e.Note == "Rent, May" },
			"Note starts with Re":             func(e spent) bool { return e.Note == "Rent, May" },
			"Note is null":                    func(e spent) bool { return e.Note == "" },
			"Note is not null":                func(e spent) bool { return e.Note != "" },
			"Price = 0.1":                     func(e spent) bool { return e.Amount == 1000 },
			"Note = '; DROP TABLE spendings":  func(spent) bool { return false },
		} {
			want := labelsOf(slices.DeleteFunc(slices.Clone(all), func(e spent) bool { return !holds(e) }))
			testapp.Equal(t, map[string][]string{filter: pageBothWays(t, h, "projection", "spending", "where", filter)}, map[string][]string{filter: want})
		}
		testapp.Equal(t, pageBothWays(t, h, "projection", "spending", "where", "Account = 9", "where", "Amount > 0"), labelsOf(all[1:3]))
		for filter, advice := range map[string]string{
			"Amount = 1,5": "type a whole number", "Day = 24.2.1993": "such as 2024-05-31", "Cost = 1": "there are Account, Day", "Amount": "is no filter", "Price > 1": "equality",
		} {
			wantFailure(t, h, http.MethodGet, route("models", "projection", "spending", "where", filter), http.StatusBadRequest, advice)
		}
		cursor := get[tableAnswer](t, h, "models", "projection", "spending", "limit", 1).Next
		wantFailure(t, h, http.MethodGet, route("models", "projection", "spending", "sort", "Note", "after", cursor), http.StatusBadRequest, "another order")
	})
}

func TestACompositeKeyIsTypedWithoutItsEncoding(t *testing.T) {
	eachSpending(t, func(t *testing.T, app *testapp.App, _ []spent) {
		const stored = `["1000","1993-02-24T00:00:00.000000Z"]`
		h := inspectable(app)
		for _, typed := range []string{stored, "1000,1993-02-24", " 1000 , 1993-02-24 ", `["1,000","1993-02-24"]`, `[1000, "1993-02-24T01:00:00+01:00"]`} {
			found := get[explanation](t, h, "model", "projection", "spending", "key", typed)
			testapp.Equal(t, fmt.Sprint(found.Key, len(found.History), found.Compared, found.Drift == nil), stored+"1 true true")
		}
		wantFailure(t, h, http.MethodGet, "model?projection=spending&key=1000", http.StatusBadRequest, "2 parts", "Account,Day")
		wantFailure(t, h, http.MethodGet, "model?projection=spending&key=1000,Feb", http.StatusBadRequest, "Day as a date")
		mustPost(t, h, "rebuild-key?projection=spending&key=1000,1993-02-24")
	})
}

func TestSpacesAroundAKeyCountOnlyIfItHasThem(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"a", 1, ""}, paid{"b", 1, ""}, paid{"b ", 2, ""}, paid{"c", 1, ""}, paid{"c ", 1, "bad"})
	for typed, want := range map[string]string{"a ": "a", "b ": "b ", "c ": "c ", " none ": "none"} {
		testapp.Equal(t, get[explanation](t, inspectable(b.App), "model", "projection", "balances", "key", typed).Key, want)
	}
}

func TestATrackedTableIsListedInTheOrderOfItsOwnKeyWithoutItsSecrets(t *testing.T) {
	type user struct {
		Login     string `gorm:"primaryKey"`
		Token     uuid.UUID
		Password  string `json:"-"`
		Seen      time.Time
		Credit    decimal.Decimal `gorm:"type:decimal(20,2)"`
		DeletedAt gorm.DeletedAt
	}
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		db, token := d.Open(t), uuid.New()
		testapp.Must(t, db.AutoMigrate(&user{}))
		logins := []string{"b", "A", "_x", "a", "Z", "é", "B"}
		for i, login := range logins {
			seen := day(24).Add(time.Duration(i) * time.Microsecond).In(time.FixedZone("", 7200*(1-i%3)))
			testapp.Must(t, db.Create(&user{Login: login, Password: "hunter2", Seen: seen, Credit: decimal.RequireFromString("9.50")}).Error)
		}
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Track[user]("users"))
		testapp.Must(t, db.Delete(&user{Login: "Z"}).Error)
		testapp.Must(t, db.Model(&user{Login: "a"}).Update("Token", token).Error)
		app.MustSync()
		h := inspectable(app)

		var indexed []string
		testapp.Must(t, db.Raw("SELECT login FROM users ORDER BY login").Scan(&indexed).Error)
		testapp.Equal(t, pageBothWays(t, h, "projection", "users"), indexed)
		testapp.Equal(t, pageBothWays(t, h, "projection", "users", "where", "Token = "+strings.ToUpper(token.String())), []string{"a"})
		testapp.Equal(t, pageBothWays(t, h, "projection", "users", "sort", "Seen"), logins)
		testapp.Equal(t, pageBothWays(t, h, "projection", "users", "where", "Seen = 1993-02-24"), logins[:1])
		later, err := gormproj.NewRepository[user](app.Engine).Count(t.Context(), gormproj.Field("Seen").Gt(day(24).Add(4*time.Microsecond)))
		testapp.Must(t, err)
		testapp.Equal(t, later, 2)
		for _, login := range indexed {
			row := get[explanation](t, h, "model", "projection", "users", "key", login)
			testapp.Equal(t, []bool{row.Compared, row.Drift == nil, strings.HasPrefix(row.HistoryError, "the log keeps only the latest rows")}, []bool{true, true, true})
		}
		testapp.Equal(t, strings.Contains(wantCommand(t, commandLine(app), 0, "models users -json"), "hunter2"), false)
		wantFailure(t, h, http.MethodGet, route("models", "projection", "users", "where", "Password starts with h"), http.StatusBadRequest, "no field")
	})
}

func TestCLIListsModelsAndMembers(t *testing.T) {
	app, _ := startRegions(t, dbtest.SQLite(t).Open(t))
	cli := commandLine(app)
	first := wantCommand(t, cli, 0, "models accounts -where Balance>20 -sort -Balance -limit 2", `KEY District Region Balance a25 2 "south" 25 a24 1 "north" 24 There are more`)
	wantCommand(t, cli, 0, "models accounts -where Balance>20 -sort -Balance -limit 2 -after "+first[strings.LastIndex(first, " "):], "a23", "a22", "-before")
	wantCommand(t, cli, 0, "models accounts -where Balance>100", "No models.")
	wantCommand(t, cli, 1, "models accounts -sort Cost", "there are ID, District")
	wantCommand(t, cli, 0, "model accounts a25", "joins districts 2", "is counted in regions south")
	wantCommand(t, cli, 0, "model regions north", "totals accounts (members -set 0)")
	wantCommand(t, cli, 0, "members regions north -limit 2 -after 9", "Members: 24", "a10", "a11", "-after 11")
	wantCommand(t, cli, 0, "events -position 52", "applied accounts: a25", "applied regions: south")
	wantCommand(t, cli, 0, "events -aggregate a1", "search for the aggregate id a1", "model accounts a1")
}

func TestSpacesAroundAKeysPartsCountOnlyIfItHasThem(t *testing.T) {
	type memo struct {
		Account string `gorm:"primaryKey"`
		Memo    string `gorm:"primaryKey"`
	}
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{},
		gormproj.Entity[memo]("memos", gormproj.Key[paid]("{Account: Account, Memo: Memo}"), gormproj.On(func(paid, *memo) {})))
	app.Deliver(paid{"a", 1, "x"}, paid{"a ", 1, "x"})
	for typed, want := range map[string]string{`["a ","x"]`: `["a ","x"]`, `[" a","x "]`: `["a","x"]`} {
		testapp.Equal(t, get[explanation](t, inspectable(app), "model", "projection", "memos", "key", typed).Key, want)
	}
}
