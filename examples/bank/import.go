package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// importFiles imports all of the files or none of them, and prints what the bank then holds.
func importFiles(ctx context.Context, b bank, files []contents, out io.Writer) error {
	db := b.DB.WithContext(ctx)
	if err := db.AutoMigrate(&ListEntry{}); err != nil {
		return err
	}
	if err := b.Engine.Sync(ctx); err != nil {
		return err
	}
	before, err := turnoverByYear(db)
	if err != nil {
		return err
	}

	var read, changed rowCounts
	for _, f := range files {
		read.postings += len(f.Postings)
		read.accounts += len(f.Accounts)
		read.districts += len(f.Districts)
	}
	bar := newProgressBar("Importing", read.total())
	// Withdrawals lock their days' totals, so two imports at once can deadlock. Transact then starts one again.
	err = gormproj.Transact(db, func(tx *gorm.DB) error {
		changed = rowCounts{}
		bar.Reset()
		for _, f := range files {
			if err := importFile(tx, f, bar, &changed); err != nil {
				return err
			}
		}
		return nil
	})
	_ = bar.Finish()
	if err != nil {
		return err
	}
	if err := syncWithProgress(ctx, b.Engine, read.total()); err != nil {
		return err
	}

	after, err := turnoverByYear(db)
	if err != nil {
		return err
	}
	changed.postings = int(postings(after) - postings(before))
	printCounts(out, read, changed)
	if read.postings > 0 {
		printTurnover(out, after)
	}
	return printRegions(out, db, read.accounts+read.districts > 0)
}

type rowCounts struct{ postings, accounts, districts int }

func (c rowCounts) total() int { return c.postings + c.accounts + c.districts }

// importFile brings in postings from before the app existed. Each record has
// its own id, so one that is already there is skipped; and it is never live,
// so no one is notified of a deposit made decades ago.
//
// Of a list it appends only what has changed, and adds that to the counts.
func importFile(tx *gorm.DB, f contents, bar *progressbar.ProgressBar, changed *rowCounts) error {
	for chunk := range slices.Chunk(f.Postings, 1000) { // only to move the bar
		if err := gormproj.Import(tx, chunk...); err != nil {
			return err
		}
		_ = bar.Add(len(chunk))
	}
	accounts, err := appendChanges(tx, f.Accounts)
	if err != nil {
		return err
	}
	districts, err := appendChanges(tx, f.Districts)
	if err != nil {
		return err
	}
	changed.accounts += accounts
	changed.districts += districts
	_ = bar.Add(len(f.Accounts) + len(f.Districts))
	return nil
}

// syncWithProgress is Engine.Sync with a bar that follows the slowest projection.
func syncWithProgress(ctx context.Context, engine *gormproj.Engine, events int) error {
	bar := newProgressBar("Projecting", events)
	defer func() { _ = bar.Finish() }()

	done := make(chan error, 1)
	go func() { done <- engine.Sync(ctx) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(200 * time.Millisecond):
			statuses, _ := engine.Status(ctx) // Sync reports the errors that matter
			var lag int64
			for _, s := range statuses {
				lag = max(lag, s.Lag)
			}
			_ = bar.Set64(max(0, int64(events)-lag))
		}
	}
}

// newProgressBar returns a bar that shows only on a terminal. Callers ignore
// its errors: a bar that cannot be drawn is no reason to stop.
func newProgressBar(label string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)
}

func turnoverByYear(db *gorm.DB) ([]Turnover, error) {
	var years []Turnover
	err := db.Order("year").Find(&years).Error
	return years, err
}

func postings(years []Turnover) (total count) {
	for _, y := range years {
		total += count(y.Postings)
	}
	return total
}

func printTurnover(out io.Writer, years []Turnover) {
	t := newTable("Turnover by year", "Year", "Postings", "Credits", "Debits", "Net flow")
	for _, y := range years {
		t.add(y.Year, count(y.Postings), y.Credits, y.Debits, y.NetFlow())
	}
	t.print(out)
}

func printCounts(out io.Writer, read, changed rowCounts) {
	if read.postings > 0 {
		fmt.Fprintf(out, "Postings read: %v, of which new: %v.\n", count(read.postings), count(changed.postings))
	}
	if read.accounts > 0 {
		fmt.Fprintf(out, "Accounts read: %v, of which new or changed: %v.\n", count(read.accounts), count(changed.accounts))
	}
	if read.districts > 0 {
		fmt.Fprintf(out, "Districts read: %v, of which new or changed: %v.\n", count(read.districts), count(changed.districts))
	}
}

// printRegions prints nothing after a plain ledger, unless some account's region is known.
func printRegions(out io.Writer, db *gorm.DB, listImported bool) error {
	var regions []RegionTotal
	if err := db.Find(&regions).Error; err != nil {
		return err
	}
	if !listImported && !slices.ContainsFunc(regions, func(r RegionTotal) bool { return r.Region != unknownRegion }) {
		return nil
	}
	// Not ORDER BY, whose order depends on the database's collation.
	slices.SortFunc(regions, func(a, b RegionTotal) int { return strings.Compare(a.Region, b.Region) })
	t := newTable("Accounts by region", "Region", "Accounts", "Balance")
	for _, r := range regions {
		t.add(r.Region, count(r.Accounts), r.Balance)
	}
	t.print(out)
	return nil
}
