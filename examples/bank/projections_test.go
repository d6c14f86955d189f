package main

import (
	"slices"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

const ada, ben AccountID = "A-1", "B-2"

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func TestSummary(t *testing.T) {
	t.Parallel()
	testkit.For[AccountSummary](t, Summaries{}).
		Given(
			AccountOpened{Account: ada, Owner: "Ada"},
			AccountOpened{Account: ben, Owner: "Ben"},
			MoneyDeposited{Account: ada, Amount: 100_00},
		).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}).
		Then(ada, AccountSummary{ID: ada, Owner: "Ada", Balance: 70_00}).
		Then(ben, AccountSummary{ID: ben, Owner: "Ben", Balance: 30_00}).
		When(MoneyWithdrawn{Account: ben, Amount: 30_00}).
		Then(ben, AccountSummary{ID: ben, Owner: "Ben"}).
		When(AccountClosed{Account: ben}).
		ThenAbsent(ben)
}

func TestRiskLog(t *testing.T) {
	t.Parallel()
	testkit.For[RiskLog](t, Risks{}).
		When(
			MoneyWithdrawn{Account: ada, Amount: largeAmount - 1},
			MoneyTransferred{Source: ada, Target: ben, Amount: largeAmount},
		).
		ThenAbsent(ada).
		Then(ben, RiskLog{Account: ben, TransfersIn: 1}).
		WithMetadata(gormproj.Metadata{"channel": "atm"}).
		When(MoneyWithdrawn{Account: ben, Amount: largeAmount}).
		Then(ben, RiskLog{Account: ben, TransfersIn: 1, CashOut: 1, LastChannel: "atm"})
}

func TestStatement(t *testing.T) {
	t.Parallel()
	monday, tuesday := day(2024, 1, 1), day(2024, 1, 2)
	testkit.For[Statement](t, Statements{}).
		At(monday).
		Given(MoneyDeposited{Account: ada, Amount: 100_00}).
		At(tuesday).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}, MoneyWithdrawn{Account: ada, Amount: 5_00}).
		Then(ada, Statement{Account: ada, Lines: []StatementLine{
			{Time: monday, Change: 100_00, Balance: 100_00},
			{Time: tuesday, Change: -30_00, Balance: 70_00},
			{Time: tuesday, Change: -5_00, Balance: 65_00},
		}}).
		Then(ben, Statement{Account: ben, Lines: []StatementLine{{Time: tuesday, Change: 30_00, Balance: 30_00}}})
}

func TestStatementKeepsTheLatestLines(t *testing.T) {
	t.Parallel()
	monday := day(2024, 1, 1)
	s := testkit.For[Statement](t, Statements{}).At(monday).Given(MoneyDeposited{Account: ada, Amount: 100})
	want := Statement{Account: ada}
	for i := range Money(statementLength) {
		s.When(MoneyDeposited{Account: ada, Amount: 1})
		want.Lines = append(want.Lines, StatementLine{Time: monday, Change: 1, Balance: 101 + i})
	}
	s.Then(ada, want)
}

func TestTotals(t *testing.T) {
	t.Parallel()
	testkit.For[BankTotals](t, Totals{}).
		Given(AccountOpened{Account: ada}, AccountOpened{Account: ben}, MoneyDeposited{Account: ada, Amount: 100_00}).
		When(MoneyWithdrawn{Account: ada, Amount: 40_00}, AccountClosed{Account: ben}).
		Then(totalsName, BankTotals{ID: totalsName, Accounts: 1, Holdings: 60_00})
}

func TestTurnover(t *testing.T) {
	t.Parallel()
	testkit.For[Turnover](t, Turnovers{}).
		Given(MoneyDeposited{Account: ada, Amount: 100_00, Date: day(2023, 12, 31)}).
		When(
			MoneyDeposited{Account: ben, Amount: 7_00, Date: day(2024, 1, 1)},
			MoneyWithdrawn{Account: ada, Amount: 40_00, Date: day(2024, 6, 1)},
		).
		Then(2023, Turnover{Year: 2023, Postings: 1, Credits: 100_00}).
		Then(2024, Turnover{Year: 2024, Postings: 2, Credits: 7_00, Debits: 40_00})
}

func TestPayees(t *testing.T) {
	t.Parallel()
	testkit.For[Payer](t, Payees{}).
		Given(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 5_00}, MoneyTransferred{Source: ada, Target: "C-3", Amount: 1_00}).
		Then(ada, Payer{Account: ada, Sent: 36_00, Payees: map[AccountID]Money{ben: 35_00, "C-3": 1_00}}).
		ThenAbsent(ben)
}

func TestDirectory(t *testing.T) {
	t.Parallel()
	testkit.For[Listing](t, Directory{}).
		Given(AccountOpened{Account: ada, Owner: "Ada"}).
		When(AccountClosed{Account: ada}).
		Then(ada, Listing{Account: ada, Owner: "Ada", Closed: true})
}

func TestListings(t *testing.T) {
	t.Parallel()
	var listings Listings
	testkit.For[Listing](t).
		Inject(func(engine *gormproj.Engine) gormproj.Projection {
			must(t, gormproj.NewRepository[Listing](engine).Bind(&listings))
			return Directory{}
		}).
		Given(AccountOpened{Account: "1", Owner: "Cyd"}, AccountOpened{Account: "2", Owner: "Ben"}).
		When(AccountOpened{Account: "3", Owner: "Ada"}, AccountClosed{Account: "2"})

	open, err := listings.FindByClosedFalseOrderByOwner(t.Context())
	if want := []Listing{{Account: "3", Owner: "Ada"}, {Account: "1", Owner: "Cyd"}}; err != nil || !slices.Equal(open, want) {
		t.Errorf("open accounts = %v, %v; want %v", open, err, want)
	}
}

func TestPeak(t *testing.T) {
	t.Parallel()
	testkit.For[Peak](t, Statements{}, Peaks{}).
		Given(MoneyDeposited{Account: ada, Amount: 100_00}).
		When(MoneyWithdrawn{Account: ada, Amount: 100_00}).
		Then(ada, Peak{Account: ada, Balance: 100_00})
}

func TestRecord(t *testing.T) {
	t.Parallel()
	testkit.For[BankRecord](t, Statements{}, Peaks{}, Records{}).
		Given(MoneyDeposited{Account: ada, Amount: 100_00}, MoneyDeposited{Account: ben, Amount: 90_00}).
		Then(recordName, BankRecord{ID: recordName, Account: ada, Balance: 100_00}).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}, MoneyWithdrawn{Account: ben, Amount: 120_00}).
		Then(recordName, BankRecord{ID: recordName, Account: ben, Balance: 120_00})
}

func TestActivity(t *testing.T) {
	t.Parallel()
	testkit.For[Activity](t, Activities{}).
		Given(MoneyDeposited{Account: ada, Amount: 100_00}).
		When(MoneyTransferred{Source: ada, Target: ben, Amount: 30_00}).
		Then(ada, Activity{Account: ada, Movements: 2}).
		Then(ben, Activity{Account: ben, Movements: 1})
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	mailer := NewMailer()
	testkit.For[struct{}](t, NewNotifications(mailer)).
		Given(MoneyDeposited{Account: ada, Amount: 1_00}). // history: no one is told
		When(MoneyDeposited{Account: ada, Amount: 2_00}).
		WhenPublished(WithdrawalDeclined{Account: ben, Amount: 3_00})

	want := []Message{{ada, "We received your deposit of 2.00."}, {ben, "We declined a withdrawal of 3.00."}}
	if got := mailer.Sent(); !slices.Equal(got, want) {
		t.Errorf("sent %v, want %v", got, want)
	}
}
