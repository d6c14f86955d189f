package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"

	"github.com/projections/projections/testkit"
)

const (
	ledgerFile, accountsFile, districtsFile = "testdata/ledger.csv", "testdata/accounts.csv", "testdata/districts.csv"

	sampleRegions = `
Accounts by region
  Region       Accounts   Balance
  North               2  1,485.69
  South Coast         2  8,000.10
`
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestRegionTotals(t *testing.T) {
	t.Parallel()
	testkit.For[RegionTotal](t, Districts{}, AccountRegions{}, RegionTotals{}).
		Given(MoneyDeposited{Account: ada, Amount: 100_00}, AccountAssigned{Account: ben, District: "1"}).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}).
		Then(unknownRegion, RegionTotal{Region: unknownRegion, Accounts: 2, Balance: 100_00}).
		When(DistrictDescribed{District: "1", Region: "North"}).
		Then("North", RegionTotal{Region: "North", Accounts: 1, Balance: 30_00}).
		When(MoneyWithdrawn{Account: ben, Amount: 30_00}, AccountClosed{Account: ben}).
		ThenAbsent("North").
		When(AccountOpened{Account: ben}).
		Then("North", RegionTotal{Region: "North", Accounts: 1})
}

func TestTheFilesMayComeInAnyOrder(t *testing.T) {
	t.Parallel()
	for name, calls := range map[string][][]string{
		"postings last":  {{districtsFile}, {accountsFile}, {ledgerFile}},
		"districts last": {{ledgerFile, accountsFile}, {districtsFile}},
		"accounts last":  {{districtsFile, ledgerFile, accountsFile}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *gorm.DB, flags []string) {
				skipPostgresIfShort(t, db)
				var out string
				for _, files := range calls {
					var err error
					out, err = execute(t, slices.Concat([]string{"import"}, files, flags)...)
					must(t, err)
				}
				if !strings.HasSuffix(out, sampleRegions) {
					t.Errorf("got:\n%s\nwant it to end with:%s", out, sampleRegions)
				}
			})
		})
	}
}

func TestADistrictMovesWithItsTotals(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, flags []string) {
		skipPostgresIfShort(t, db)
		command := append(flags, "import")
		wantOutput(t, `Postings read: 5, of which new: 5.
Accounts read: 4, of which new or changed: 4.
Districts read: 4, of which new or changed: 4.
`+sampleTurnover+sampleRegions, append(command, accountsFile, ledgerFile, districtsFile)...)

		moved := writeFile(t, strings.Replace(testdata(t, "districts.csv"), "South Coast", "North", 1))
		if _, err := execute(t, append(command, moved, "missing.csv")...); err == nil {
			t.Error("a missing file was imported")
		}
		wantOutput(t, `Districts read: 4, of which new or changed: 1.

Accounts by region
  Region       Accounts   Balance
  North               3  9,485.79
  South Coast         1      0.00
`, append(command, moved)...)
		wantOutput(t, "Districts read: 4, of which new or changed: 1.\n"+sampleRegions, append(command, districtsFile)...)
		wantOutput(t, "Accounts read: 4, of which new or changed: 0.\nDistricts read: 4, of which new or changed: 0.\n"+sampleRegions,
			append(command, districtsFile, accountsFile)...)

		var logged int64
		must(t, db.Table("gormproj_events").Count(&logged).Error)
		if logged != 5+4+4+2 {
			t.Errorf("the log has %d events, want one for each row and each move", logged)
		}
	})
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	accounts := contents{Accounts: []AccountAssigned{{Account: "1204", District: "7"}}}
	districts := contents{Districts: []DistrictDescribed{{District: "7", Name: "Písek", Region: "south Bohemia"}}}
	for text, want := range map[string]contents{
		"Accounts\n\nDistrict ID,Account ID\r\n7.0,\"1,204\"\r\n":   accounts,
		"account_id;district_id\n1204;07\nTotal;7\n":                accounts,
		"\ufeffa1\ta2\ta3\n7\t Písek \tsouth\u00a0 Bohemia\n\t\t\n": districts,
		"A1;A2;A3;A4\n7;Písek;south Bohemia;70699\n;Celkem:;;70699": districts,
	} {
		got, err := parseFile([]byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestListMistakesAreLocated(t *testing.T) {
	const accounts, districts = "account_id;district_id\n1;1\n", "A1;A2;A3\n1;Old Ford;North\n"
	for text, want := range map[string]string{
		accounts + "1;2":                                `line 3, column 1 (account_id): found "1": line 2 has the same id; give each account its own`,
		accounts + "2;":                                 `line 3, column 2 (district_id)`,
		accounts + ";2":                                 `line 3, column 1 (account_id)`,
		accounts + "Total;1\n2;1":                       `line 3, column 1 (account_id): found "Total"`,
		districts + "2;Far Moor;":                       `line 3, column 3 (A3): found "": write a name`,
		districts + "2;Far Moor;We\x00st":               `line 3, column 3 (A3)`,
		districts + "2;Far;" + strings.Repeat("o", 101): `line 3, column 3 (A3)`,
		districts + "2;P\xedsek;West":                   "save the file as UTF-8",
		districts + "2;Far;Moor;West":                   `line 3, column 4: the header has 3 columns and this row has 4`,
		"client_id;district_id\n1;1\n":                  `line 1: the header has no column "account_id"`,
		"A1;A2;A3\n":                                    "no districts",
	} {
		if _, err := parseFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
