package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// importLedger brings in postings from before the app existed. Each record has
// its own id, so one that is already there is skipped; and it is never live,
// so no one is notified of a deposit made decades ago.
func importLedger(ctx context.Context, b bank, records []gormproj.Record, out io.Writer) error {
	db := b.DB.WithContext(ctx)
	if err := b.Engine.Sync(ctx); err != nil {
		return err
	}
	before, err := turnoverByYear(db)
	if err != nil {
		return err
	}

	bar := newProgressBar("Importing", len(records))
	err = db.Transaction(func(tx *gorm.DB) error { // all of the file, or none of it
		for chunk := range slices.Chunk(records, 1000) { // only to move the bar
			if err := gormproj.Import(tx, chunk...); err != nil {
				return err
			}
			_ = bar.Add(len(chunk))
		}
		return nil
	})
	_ = bar.Finish()
	if err != nil {
		return err
	}
	if err := syncWithProgress(ctx, b.Engine, len(records)); err != nil {
		return err
	}

	after, err := turnoverByYear(db)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Postings read: %v, of which new: %v.\n", count(len(records)), postings(after)-postings(before))
	printTurnover(out, after)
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
