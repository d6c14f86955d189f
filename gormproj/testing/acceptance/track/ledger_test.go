package track_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The tables of the Czech bank data that Petr Berka and Marta Sochorova prepared for the
// PKDD'99 Discovery Challenge, and views of them. Amounts are in hundredths of a crown.
type (
	bankDistrict struct {
		ID     int64
		Region string
	}
	bankAccount struct{ ID, DistrictID int64 }
	bankPosting struct {
		ID, AccountID, Amount int64
		Type                  string
	}

	accountBalance struct{ ID, Balance int64 }
	accountRegion  struct {
		ID, DistrictID, Balance int64
		Region                  string
	}
	regionTotal struct {
		ID                string
		Accounts, Balance int64
	}
)

func bankViews() []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Track[bankDistrict]("districts"), gormproj.Track[bankAccount]("accounts"), gormproj.Track[bankPosting]("postings"),
		gormproj.Entity[accountBalance]("balances", gormproj.PublishState(), gormproj.Key[bankPosting]("AccountID"),
			gormproj.Group(func(p bankPosting, sign int64, b *accountBalance) {
				if p.Type != "PRIJEM" { // a debit
					sign = -sign
				}
				b.Balance += sign * p.Amount
			})),
		gormproj.Entity[accountRegion]("account-regions", gormproj.PublishState(),
			gormproj.From(func(a bankAccount, r *accountRegion) { r.DistrictID = a.DistrictID }),
			gormproj.Join[bankDistrict]("DistrictID", func(d bankDistrict, r *accountRegion) { r.Region = d.Region }),
			gormproj.Join[accountBalance]("ID", func(b accountBalance, r *accountRegion) { r.Balance = b.Balance })),
		gormproj.Entity[regionTotal]("region-totals", gormproj.Key[accountRegion](`Region == "" ? nil : Region`),
			gormproj.Group(func(a accountRegion, sign int64, r *regionTotal) {
				r.Accounts += sign
				r.Balance += sign * a.Balance
			})),
	}
}

const regionsSQL = `SELECT d.region AS id, count(DISTINCT a.id) AS accounts, coalesce(sum(CASE p.type WHEN 'PRIJEM' THEN p.amount ELSE -p.amount END), 0) AS balance
	FROM bank_accounts a JOIN bank_districts d ON d.id = a.district_id LEFT JOIN bank_postings p ON p.account_id = a.id
	GROUP BY d.region ORDER BY d.region`

func TestViewsOfARealLedger(t *testing.T) {
	ledger := realLedger(t)
	number := func(text string) int64 {
		n, err := strconv.ParseInt(strings.Replace(text, ".", "", 1), 10, 64)
		testapp.Must(t, err)
		return n
	}
	districts := readRows(t, filepath.Join(filepath.Dir(ledger), "district.asc"), func(r []string) bankDistrict { return bankDistrict{number(r[0]), r[2]} })
	accounts := readRows(t, filepath.Join(filepath.Dir(ledger), "account.asc"), func(r []string) bankAccount { return bankAccount{number(r[0]), number(r[1])} })
	postings := readRows(t, ledger, func(r []string) bankPosting { return bankPosting{number(r[0]), number(r[1]), number(r[5]), r[3]} })

	d := onSQLite(t) // PostgreSQL would take twice as long
	for _, rows := range []any{districts, accounts, postings} {
		testapp.Must(d, d.db.AutoMigrate(rows))
		testapp.Must(d, d.db.CreateInBatches(rows, 1000).Error)
	}
	app := d.start(gormproj.Config{}, bankViews()...)
	app.MustSync()
	totals, err := gormproj.NewRepository[regionTotal](app.Engine).Find(d.Context(), byID)
	testapp.Must(d, err)
	testapp.Equal(d, totals, []regionTotal{
		{"Prague", 554, 5_041_804_10},
		{"central Bohemia", 574, 4_994_493_10},
		{"east Bohemia", 544, 4_631_366_70},
		{"north Bohemia", 457, 3_818_183_70},
		{"north Moravia", 793, 7_888_264_70},
		{"south Bohemia", 370, 2_607_033_30},
		{"south Moravia", 778, 6_416_000_30},
		{"west Bohemia", 430, 3_899_616_90},
	})

	d.exec("UPDATE bank_districts SET region = 'Moravia' WHERE region LIKE '% Moravia'",
		"DELETE FROM bank_districts WHERE id = 2",
		"UPDATE bank_accounts SET district_id = 1 WHERE id % 10 = 0",
		"DELETE FROM bank_accounts WHERE id % 50 = 1",
		"UPDATE bank_postings SET account_id = account_id + 1, amount = amount * 2 WHERE id % 40 = 0",
		"DELETE FROM bank_postings WHERE account_id < 100",
		"INSERT INTO bank_postings (id, account_id, amount, type) SELECT -id, id, 1500, 'VYDAJ' FROM bank_accounts WHERE district_id = 1")
	equalsSQL[regionTotal](d, app, regionsSQL)
}

// realLedger returns the path of the postings up to 1994-03-30. See docs/testing.md.
func realLedger(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("the real ledger is large")
	}
	path := os.Getenv("GORMPROJ_TEST_LEDGER")
	if path == "" && os.Getenv("CI") == "true" {
		t.Fatal(`GORMPROJ_TEST_LEDGER is not set, and CI=true forbids skipping: give the ledger's path, or "none"`)
	}
	if path == "" || path == "none" {
		t.Skip("GORMPROJ_TEST_LEDGER names no ledger file")
	}
	return path
}

// readRows parses the lines after the header.
func readRows[T any](t *testing.T, path string, parse func([]string) T) (rows []T) {
	t.Helper()
	data, err := os.ReadFile(path)
	testapp.Must(t, err)
	reader := csv.NewReader(strings.NewReader(string(data)))
	reader.Comma = ';'
	records, err := reader.ReadAll()
	testapp.Must(t, err)
	for _, record := range records[1:] {
		rows = append(rows, parse(record))
	}
	return rows
}
