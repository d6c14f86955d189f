package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"go.uber.org/fx"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

// module is all the wiring that the bank needs, given a *gorm.DB and a Clock.
var module = fx.Options(
	fxmodule.Module,
	fxmodule.Events(events...),
	fxmodule.Projections(NewSummaries, NewRisks, NewStatements, NewTotals, NewTurnovers, NewNotifications),
	fxmodule.Projections(NewPayees, NewDirectory, NewPeaks, NewRecords, NewActivities),
	fxmodule.Projections(NewDistricts, NewAccountRegions, NewRegionTotals, NewDailyWithdrawals),
	fxmodule.Projections(NewCustomers, NewContacts),
	fxmodule.Repository[AccountSummary](),
	fxmodule.Repository[Activity](),
	fxmodule.Repository[BankTotals](),
	fxmodule.Repository[Contact](),
	fxmodule.Repository[DailyWithdrawal](),
	fxmodule.Repository[Payer](),
	fxmodule.Repository[BankRecord](),
	fxmodule.Finders[Listing, Listings](),
	fx.Provide(NewAccounts, NewMailer, NewPoisons, newConfig),
)

// newConfig is optional: without it the engine runs on its defaults.
func newConfig(now Clock) gormproj.Config {
	return gormproj.Config{
		Now:    now,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
}

// bank is what the story, the importer and the server take from the running app.
type bank struct {
	fx.In
	DB         *gorm.DB
	Engine     *gormproj.Engine
	Accounts   *Accounts
	Poisons    *Poisons
	Summaries  *gormproj.Repository[AccountSummary]
	Activities *gormproj.Repository[Activity]
	Totals     *gormproj.Repository[BankTotals]
	Payers     *gormproj.Repository[Payer]
	Records    *gormproj.Repository[BankRecord]
	Contacts   *gormproj.Repository[Contact]
	Listings   *Listings
	Mailer     *Mailer
}

// withBank runs the app for as long as work takes.
func withBank(ctx context.Context, db *gorm.DB, now Clock, work func(bank) error) error {
	var b bank
	app := fx.New(module, fx.Supply(db, now), fx.Populate(&b), fx.NopLogger)
	if err := app.Start(ctx); err != nil {
		return err
	}
	return errors.Join(work(b), app.Stop(context.WithoutCancel(ctx)))
}
