// Bank is a small application built on gormproj, written to be read in this order:
//
//	events.go         the events
//	accounts.go       commands that append them in their own transactions
//	summary.go        a first projection, with fan-out and delete
//	risk.go           a key for each event type, and metadata
//	statement.go      a listener on an interface
//	totals.go         a global projection
//	turnover.go       a key expression
//	payees.go         a model stored as JSON
//	directory.go      a model kept in memory, and finders derived from names
//	peaks.go          a chain: projections fed by other projections
//	notifications.go  live-only side effects
//	app.go            the fx wiring
//	story.go          commands in, read models out
//	import.go         bringing in the past
//
// projections_test.go tests each projection with the testkit.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

const usage = `Usage:
  bank [flags]              run a short story and print the read models
  bank [flags] import FILE  import a ledger's postings and print the turnover by year

A ledger is a CSV file with the columns trans_id, account_id, date, type and amount.

Flags:
  -dsn DSN      use this PostgreSQL database
  -sqlite FILE  use this SQLite file (default: a temporary one)
`

func main() {
	opts, err := parseArgs(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage)
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "bank: %v\n\n%s", err, usage)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, opts, time.Now, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bank:", err)
		os.Exit(1)
	}
}

type options struct {
	dsn, sqlite string
	ledger      string // empty for the story
}

func parseArgs(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bank", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.dsn, "dsn", "", "")
	flags.StringVar(&opts.sqlite, "sqlite", "", "")

	var words []string
	for { // flags may stand before, between or after the words
		if err := flags.Parse(args); err != nil {
			return opts, err
		}
		if flags.NArg() == 0 {
			break
		}
		words, args = append(words, flags.Arg(0)), flags.Args()[1:]
	}
	switch {
	case opts.dsn != "" && opts.sqlite != "":
		return opts, errors.New("give -dsn or -sqlite, not both")
	case len(words) == 0:
		return opts, nil
	case words[0] != "import":
		return opts, fmt.Errorf("unknown command %q", words[0])
	case len(words) != 2 || words[1] == "":
		return opts, errors.New("import takes one file")
	}
	opts.ledger = words[1]
	return opts, nil
}

func run(ctx context.Context, opts options, now Clock, out io.Writer) error {
	work := func(b bank) error { return tellStory(ctx, b, out) }
	if opts.ledger != "" {
		// The whole file is checked before the database is touched.
		records, err := readLedger(opts.ledger)
		if err != nil {
			return fmt.Errorf("%w; nothing was imported", err)
		}
		work = func(b bank) error { return importLedger(ctx, b, records, out) }
	}

	if opts.dsn == "" && opts.sqlite == "" {
		dir, err := os.MkdirTemp("", "bank")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		opts.sqlite = filepath.Join(dir, "bank.db")
	}
	db, err := gorm.Open(opts.dialector(), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	pool, err := db.DB()
	if err != nil {
		return err
	}
	defer pool.Close()
	return withBank(ctx, db, now, work)
}

func (o options) dialector() gorm.Dialector {
	if o.dsn != "" {
		return postgres.Open(o.dsn)
	}
	// With these settings a command waits its turn beside the engine, instead
	// of failing with "database is locked".
	return sqlite.Open(o.sqlite + "?_journal_mode=WAL&_txlock=immediate")
}
