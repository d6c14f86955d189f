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
//	regions.go        a join, and totals by group
//	customers.go      a plain GORM table, tracked and joined
//	limits.go         a command that decides on a read model, with Lock
//	notifications.go  live-only side effects
//	app.go            the fx wiring
//	story.go          commands in, read models out
//	import.go         bringing in the past
//	serve.go          a server, with the dashboard and a health check
//	api.go            its HTTP API
//	balances.go       a balance as of a date, and one that follows live
//	poison.go         a projection that fails on request, to practise on
//	operate.go        the operators' command line
//
// projections_test.go tests each projection with the testkit.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait
	os.Exit(run(ctx, os.Args[1:], time.Now, os.Stdout, os.Stderr))
}

// run returns the exit code.
func run(ctx context.Context, args []string, now Clock, stdout, stderr io.Writer) (code int) {
	opts, err := parseArgs(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, usage)
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "bank: %v\n\n%s", err, usage)
		return 2
	case opts.command == "projections":
		code, err = operate(ctx, opts, now, stdout, stderr)
	default:
		err = runBank(ctx, opts, now, stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, "bank:", err)
		return 1
	}
	return code
}

func runBank(ctx context.Context, opts options, now Clock, out io.Writer) error {
	work := func(b bank) error { return tellStory(ctx, b, out) }
	switch opts.command {
	case "import":
		// Every file is checked before the database is touched.
		files, err := readFiles(opts.args...)
		if err != nil {
			return fmt.Errorf("%w; nothing was imported", err)
		}
		work = func(b bank) error { return importFiles(ctx, b, files, out) }
	case "serve":
		opts.sqlite = cmp.Or(opts.sqlite, defaultFile)
		work = func(b bank) error { return serve(ctx, b, opts, out) }
	}

	if opts.dsn == "" && opts.sqlite == "" {
		dir, err := os.MkdirTemp("", "bank")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		opts.sqlite = filepath.Join(dir, "bank.db")
	}
	return withDatabase(opts, func(db *gorm.DB) error { return withBank(ctx, db, now, work) })
}

func withDatabase(opts options, work func(*gorm.DB) error) error {
	// With these settings a command waits its turn beside the engine, instead
	// of failing with "database is locked".
	dialector := sqlite.Open(opts.sqlite + "?_journal_mode=WAL&_txlock=immediate")
	if opts.dsn != "" {
		dialector = postgres.Open(opts.dsn)
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	pool, err := db.DB()
	if err != nil {
		return err
	}
	defer pool.Close()
	return work(db)
}
