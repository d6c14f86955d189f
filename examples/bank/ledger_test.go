package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/projections/projections/gormproj"
)

func TestLedgerColumnsAreFoundByName(t *testing.T) {
	got, err := parseFile([]byte("amount;type;date;account_id;trans_id\n0.29;PRIJEM;930131;7;1\n14.6;VYBER;930201;007;2\n"))
	must(t, err)
	first, second := day(1993, 1, 31), day(1993, 2, 1)
	want := []gormproj.Record{
		{ID: "ledger-1", Time: first, Event: MoneyDeposited{Account: "7", Amount: 29, Date: first}},
		{ID: "ledger-2", Time: second, Event: MoneyWithdrawn{Account: "7", Amount: 14_60, Date: second}},
	}
	if diff := cmp.Diff(want, got.Postings); diff != "" {
		t.Error(diff)
	}
}

func TestLedgerAsPeopleSaveIt(t *testing.T) {
	plain := testdata(t, "ledger.csv")
	want, err := parseFile([]byte(plain))
	must(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	newestFirst := slices.Collect(strings.Lines(plain))
	slices.Reverse(newestFirst[1:])

	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(plain, "\n", "\r"),
		"byte-order mark":   "\ufeff" + plain,
		"UTF-16":            utf16,
		"Windows-1250":      strings.ReplaceAll(plain, "VKLAD", "V\xddB\xccR"),
		"commas":            strings.ReplaceAll(plain, ";", ","),
		"tabs":              strings.ReplaceAll(plain, ";", "\t"),
		"spaces":            strings.ReplaceAll(plain, ";", "; "),
		"decimal commas":    strings.ReplaceAll(plain, ".", ","),
		"title":             "The \"1998\" ledger\n\n" + plain,
		"empty rows":        plain + "\n;;;;;;\n  \n",
		"upper case":        strings.ToUpper(plain),
		"lower case":        strings.ToLower(plain),
		"ISO date":          strings.Replace(plain, "980105", "1998-01-05", 1),
		"no decimals":       strings.ReplaceAll(plain, ".00", ""),
		"numbers as floats": strings.NewReplacer("11;1;980105;", "11.0;1.0;980105.0;", "12;2;", "1.2E+01;2,00;").Replace(plain),
		"scientific":        strings.NewReplacer(";1500.00;", ";1.5E+03;", ";0.29;", ";2,9e-1;").Replace(plain),
		"dollar signs":      strings.NewReplacer(";1500.00;", ";$1,500.00;", ";14.60;", ";$ 14.60;").Replace(plain),
		"crowns":            strings.NewReplacer(";1500.00;", ";1\u00a0500,00\u00a0Kč;", ";14.60;", ";CZK 14.6;").Replace(plain),
		"thousands":         strings.NewReplacer("980105", "980,105", ";1500.00;", ";1'500;", ";20000.10;", ";20.000,10;", ";12000.00;", ";12 000;").Replace(plain),
		"header in words":   strings.NewReplacer("trans_id", "Trans ID", "account_id", "AccountId").Replace(plain),
		"total":             plain + "Total;;;;;33514.99;\n\n",
		"net total":         plain + ";;;;Celkem:;9 485,79\n",
		"unlabelled total":  plain + ";;;;;33514.99;\n",
		"newest first":      strings.Join(newestFirst, ""),
	} {
		got, err := parseFile([]byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestLedgerMistakesAreLocated(t *testing.T) {
	const top = "trans_id;account_id;date;type;amount\n1;1;930101;PRIJEM;1.00\n"
	for text, want := range map[string]string{
		top + "x;1;930101;PRIJEM;1.00":                      `line 3, column 1 (trans_id): found "x"`,
		top + "1;2;930102;PRIJEM;2.00":                      `line 3, column 1 (trans_id): found "1": line 2 has the same id`,
		top + "2;;930101;PRIJEM;1.00":                       `line 3, column 2 (account_id): found ""`,
		top + "2;1;01/02/93;PRIJEM;1.00":                    `line 3, column 3 (date): found "01/02/93"`,
		top + "\n2;1;930101;GIFT;1.00":                      `line 4, column 4 (type): found "GIFT"`,
		top + "2;1;930101;PRIJEM;1,234":                     `line 3, column 5 (amount): found "1,234"`,
		top + "2;1;930101;PRIJEM;-1.00":                     `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;1e-3":                      `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;1e99":                      `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;1,23,4.00":                 `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;1.234.56":                  `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;($1.00)":                   `line 3, column 5 (amount)`,
		top + "2;1;930101;PRIJEM;$1\n3;1;930101;PRIJEM;1 €": `line 4, column 5 (amount): found "1 €": an earlier amount is in $`,
		top + "2.5;1;930101;PRIJEM;1.00":                    `line 3, column 1 (trans_id)`,
		top + "2.000;1;930101;PRIJEM;1.00":                  `line 3, column 1 (trans_id)`,
		top + "6.95E+05;1;930101;PRIJEM;1.00":               `line 3, column 1 (trans_id): found "6.95E+05": its last digits may have been rounded`,
		top + "Total;;;;2.00":                               `line 3: the total is 2.00, but the amounts above it add up to 1.00`,
		top + "Total;;;;1.00\n2;1;930101;PRIJEM;1.00":       `line 3, column 1 (trans_id): found "Total"`,
		top + ";1;930101;PRIJEM;1.00":                       `line 3, column 1 (trans_id)`,
		top + "2;;;;1.00":                                   `line 3, column 2 (account_id)`,
		top + "2;1;930101;PRIJEM;99999999999999":            `line 3, column 5 (amount)`,
		top + "2;1;930101":                                  `line 3, column 4: the header has 5 columns and this row has 3`,
		top + "2;1;930101;PRIJEM;1;00":                      `line 3, column 6: the header has 5 columns and this row has 6`,
		top + `2;1;930101;PRI"JEM;1.00`:                     `line 3, column 15`,
		"trans_id;account_id;date;type\n":                   `line 1: the header has no column "amount"`,
		"amount;" + top:                                     `line 1: the header has two columns "amount"`,
		"trans_id;account_id;date;type;amount\n":            "no postings",
		"1;1;930101;PRIJEM;1.00\n":                          "no header found",
		"":                                                  "no header found",
	} {
		if _, err := parseFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestMoneyString(t *testing.T) {
	for m, want := range map[Money]string{0: "0.00", -5: "-0.05", 999_99: "999.99", 1_000_00: "1,000.00", -1_002_003_40: "-1,002,003.40"} {
		if got := m.String(); got != want {
			t.Errorf("Money(%d) = %s, want %s", int64(m), got, want)
		}
	}
}
