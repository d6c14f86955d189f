package main

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/testkit"
)

const sampleTurnover = `
Turnover by year
  Year  Postings    Credits     Debits    Net flow
  1998         3  21,500.10      14.60   21,485.50
  1999         2       0.29  12,000.00  -11,999.71
`

func TestImportIsAllOrNothingAndOnlyOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, _ *gorm.DB, flags []string) {
		bad := filepath.Join(t.TempDir(), "bad.csv")
		must(t, os.WriteFile(bad, []byte(testdata(t, "ledger.csv")+"16;1;990230;PRIJEM;;1.00;1.00\n"), 0o600))
		_, err := execute(t, append(flags, "import", bad)...)
		if err == nil || !strings.Contains(err.Error(), "bad.csv: line 7, column 3 (date)") {
			t.Errorf("got %v, want the file, line and column", err)
		}

		args := append([]string{"import", "testdata/ledger.csv"}, flags...)
		wantOutput(t, "Postings read: 5, of which new: 5.\n"+sampleTurnover, args...)
		wantOutput(t, "Postings read: 5, of which new: 0.\n"+sampleTurnover, args...)
	})
}

func TestImportNotifiesNoOne(t *testing.T) {
	t.Parallel()
	files, err := readFiles("testdata/ledger.csv")
	must(t, err)
	must(t, withBank(t.Context(), testkit.SQLite(t), fixedClock, func(b bank) error {
		err := importFiles(t.Context(), b, files, io.Discard)
		if sent := b.Mailer.Sent(); len(sent) > 0 {
			t.Errorf("sent %v", sent)
		}
		return err
	}))
}

// realLedger returns the path of the Czech bank data that Petr Berka and Marta Sochorova prepared
// for the PKDD'99 Discovery Challenge, up to 1994-03-30. See docs/testing.md.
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

func TestRealLedger(t *testing.T) {
	path := realLedger(t)
	closing := closingBalances(t, path)

	eachDatabase(t, func(t *testing.T, db *gorm.DB, flags []string) {
		for _, added := range []string{"46,997", "0"} {
			out, err := execute(t, append(flags, "import", path)...)
			must(t, err)
			want := `^Postings read: 46,997, of which new: ` + added + `\.(?s:.*)\n  1993 +28,205 .* 36,575,946\.10\n`
			if !regexp.MustCompile(want).MatchString(out) {
				t.Errorf("want output matching %s\ngot:\n%s", want, out)
			}
		}

		var summaries []AccountSummary
		must(t, db.Find(&summaries).Error)
		if len(summaries) != 1229 {
			t.Errorf("%d accounts, want 1229", len(summaries))
		}
		// The bank rounds balances apart from amounts, and a day's rows are in no order.
		for _, s := range summaries {
			agrees := func(banks Money) bool { return max(banks-s.Balance, s.Balance-banks) <= 1_00 }
			if !slices.ContainsFunc(closing[s.ID], agrees) {
				t.Errorf("account %s has %v; on its last day the bank has %v", s.ID, s.Balance, closing[s.ID])
			}
		}

		dir := filepath.Dir(path)
		wantOutput(t, realRegions, append(flags, "import", filepath.Join(dir, "account.asc"), filepath.Join(dir, "district.asc"))...)
	})
}

const realRegions = `Accounts read: 4,500, of which new or changed: 4,500.
Districts read: 77, of which new or changed: 77.

Accounts by region
  Region           Accounts       Balance
  Prague                554  5,041,804.10
  central Bohemia       574  4,994,493.10
  east Bohemia          544  4,631,366.70
  north Bohemia         457  3,818,183.70
  north Moravia         793  7,888,264.70
  south Bohemia         370  2,607,033.30
  south Moravia         778  6,416,000.30
  west Bohemia          430  3,899,616.90
`

// closingBalances returns the bank's own balances on each account's last day.
// It shares no code with the importer.
func closingBalances(t *testing.T, path string) map[AccountID][]Money {
	data, err := os.ReadFile(path)
	must(t, err)
	r := csv.NewReader(strings.NewReader(string(data)))
	r.Comma = ';'
	rows, err := r.ReadAll()
	must(t, err)

	lastDay, balances := map[AccountID]string{}, map[AccountID][]Money{}
	for _, row := range rows[1:] {
		account, date := AccountID(row[1]), row[2]
		hundredths, err := strconv.ParseInt(strings.Replace(row[6], ".", "", 1), 10, 64)
		must(t, err)
		if date > lastDay[account] {
			lastDay[account], balances[account] = date, nil
		}
		if date == lastDay[account] {
			balances[account] = append(balances[account], Money(hundredths))
		}
	}
	return balances
}
