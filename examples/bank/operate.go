package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"go.uber.org/fx"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
)

// operate is "bank projections". It builds the app but does not start it: that
// registers the projections, and leaves running them to the servers.
func operate(ctx context.Context, opts options, now Clock, stdout, stderr io.Writer) (code int, err error) {
	// SQLite would create a mistyped file. Only help and sql can do without one.
	var missing error
	if opts.dsn == "" {
		opts.sqlite = cmp.Or(opts.sqlite, defaultFile)
		_, missing = os.Stat(opts.sqlite)
		if missing != nil {
			opts.sqlite = ":memory:"
		}
	}
	err = withDatabase(opts, func(db *gorm.DB) error {
		cli := admin.CLI{DB: db, Stdout: stdout, Stderr: stderr}
		cli.Engine = func() (engine *gormproj.Engine, err error) {
			err = fx.New(module, fx.Supply(db, now), fx.Populate(&engine), fx.NopLogger).Err()
			return engine, err
		}
		if missing != nil {
			cli.Engine = func() (*gormproj.Engine, error) { return nil, missing }
		}
		code = cli.Run(ctx, opts.args)
		return nil
	})
	return code, err
}
