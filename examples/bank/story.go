package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/projections/projections/gormproj"
)

// tellStory runs a day at the bank, and prints what the projections made of it.
func tellStory(ctx context.Context, b bank, out io.Writer) error {
	var open int64
	if err := b.DB.WithContext(ctx).Model(&Account{}).Count(&open).Error; err != nil {
		return err
	}
	if open > 0 {
		fmt.Fprintln(out, "The story has already run on this database.")
	} else if err := runCommands(ctx, b, out); err != nil {
		return err
	}
	// Projections follow the commands by a moment. Sync waits for them.
	if err := b.Engine.Sync(ctx); err != nil {
		return err
	}
	return printReadModels(ctx, b, out)
}

func runCommands(ctx context.Context, b bank, out io.Writer) error {
	a, db := b.Accounts, b.DB.WithContext(ctx)
	// Metadata on the context is stored with each event that is appended under it.
	atBranch := gormproj.WithMetadata(ctx, gormproj.Metadata{"channel": "branch"})

	for _, step := range []struct {
		text    string
		command func() error
	}{
		{"Ada and Ben become customers", func() error { return db.Save([]Customer{{"Ada", "Brno"}, {"Ben", "Praha"}}).Error }},
		{"Ada opens account A-1", func() error { return a.Open(ctx, "A-1", "Ada") }},
		{"Ben opens account B-2", func() error { return a.Open(ctx, "B-2", "Ben") }},
		{"Cyd opens account C-3", func() error { return a.Open(ctx, "C-3", "Cyd") }},
		{"Ada deposits 25,000.00", func() error { return a.Deposit(ctx, "A-1", 25_000_00) }},
		{"Cyd deposits 80.50", func() error { return a.Deposit(ctx, "C-3", 80_50) }},
		{"Ada sends Ben 12,000.00", func() error { return a.Transfer(ctx, "A-1", "B-2", 12_000_00) }},
		{"Ben withdraws 11,000.00 at a branch", func() error { return a.Withdraw(atBranch, "B-2", 11_000_00) }},
		{"Ben asks for 5,000.00 more", func() error { return a.Withdraw(atBranch, "B-2", 5_000_00) }},
		{"Cyd sends Ada 80.50", func() error { return a.Transfer(ctx, "C-3", "A-1", 80_50) }},
		{"Cyd closes account C-3", func() error { return a.Close(ctx, "C-3") }},
		{"Ben moves to Ostrava", func() error { return db.Model(&Customer{Name: "Ben"}).Update("city", "Ostrava").Error }},
	} {
		switch err := step.command(); {
		case err == nil:
			fmt.Fprintf(out, "%s.\n", step.text)
		case errors.Is(err, ErrInsufficientFunds):
			fmt.Fprintf(out, "%s, and is declined.\n", step.text)
		default:
			return fmt.Errorf("%s: %w", step.text, err)
		}
	}
	return nil
}

// shownAccounts keeps the tables short on a database that also holds a ledger.
const shownAccounts = 10

func printReadModels(ctx context.Context, b bank, out io.Writer) error {
	// A repository reads a model by its key.
	totals, err := b.Totals.Get(ctx, totalsName)
	if err != nil {
		return err
	}
	// And read models are GORM entities, so any GORM query works too.
	var (
		summaries  []AccountSummary
		statements []Statement
		risks      []RiskLog
	)
	db := b.DB.WithContext(ctx)
	years, err := turnoverByYear(db)
	if err := errors.Join(err,
		db.Order("id").Limit(shownAccounts).Find(&summaries).Error,
		db.Order("account").Limit(shownAccounts).Find(&statements).Error,
		db.Order("account").Limit(shownAccounts).Find(&risks).Error,
	); err != nil {
		return err
	}

	t := newTable("Account summary", "Account", "Owner", "Balance")
	for _, s := range summaries {
		t.add(s.ID, s.Owner, s.Balance)
	}
	t.print(out)

	t = newTable("Statements", "Account", "Date", "Change", "Balance")
	for _, s := range statements {
		for _, line := range s.Lines {
			t.add(s.Account, line.Time.Format(time.DateOnly), line.Change, line.Balance)
		}
	}
	t.print(out)

	t = newTable("Risk log", "Account", "Large withdrawals", "Last channel", "Large transfers in")
	for _, r := range risks {
		t.add(r.Account, r.CashOut, r.LastChannel, r.TransfersIn)
	}
	t.print(out)

	t = newTable("Bank totals", "Accounts", "Holdings")
	t.add(totals.Accounts, totals.Holdings)
	t.print(out)

	printTurnover(out, years)

	if err := errors.Join(printPayees(ctx, b, out), printDirectory(ctx, b, out), printContacts(ctx, b, out), printRecord(ctx, b, out)); err != nil {
		return err
	}

	t = newTable("Notifications", "To", "Message")
	for _, m := range b.Mailer.Sent() {
		t.add(m.To, m.Text)
	}
	t.print(out)
	return nil
}

// printPayees uses a repository's query, which works alike on every store.
func printPayees(ctx context.Context, b bank, out io.Writer) error {
	payers, err := b.Payers.Find(ctx, gormproj.Query{
		OrderBy: []gormproj.Sort{gormproj.Field("Sent").Desc()},
		Limit:   shownAccounts,
	})
	if err != nil {
		return err
	}
	t := newTable("Payees, biggest payer first", "From", "To", "Sent")
	for _, p := range payers {
		for _, payee := range slices.Sorted(maps.Keys(p.Payees)) {
			t.add(p.Account, payee, p.Payees[payee])
		}
	}
	t.print(out)
	return nil
}

func printDirectory(ctx context.Context, b bank, out io.Writer) error {
	listings, err := b.Listings.FindByClosedFalseOrderByOwner(ctx)
	if err != nil {
		return err
	}
	t := newTable("Directory of open accounts", "Owner", "Account")
	for _, l := range listings {
		t.add(l.Owner, l.Account)
	}
	t.print(out)
	return nil
}

func printContacts(ctx context.Context, b bank, out io.Writer) error {
	contacts, err := b.Contacts.Find(ctx, gormproj.Query{Limit: shownAccounts})
	if err != nil {
		return err
	}
	t := newTable("Where the owners live", "Account", "Owner", "City")
	for _, c := range contacts {
		t.add(c.Account, c.Owner, c.City)
	}
	t.print(out)
	return nil
}

func printRecord(ctx context.Context, b bank, out io.Writer) error {
	record, err := b.Records.Get(ctx, recordName)
	if err != nil {
		return err
	}
	t := newTable("Highest balance ever", "Account", "Balance")
	t.add(record.Account, record.Balance)
	t.print(out)
	return nil
}
