package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
)

const usage = `Usage:
  bank                      run a short story and print the read models
  bank import FILE...       import ledgers, accounts and districts, in any order, and
                            print the turnover by year and the balances by region
  bank serve                serve an HTTP API and the dashboard, until interrupted
  bank projections COMMAND  inspect and control the projections; "help" lists the commands

A ledger is a CSV file with the columns trans_id, account_id, date, type and amount.
It may be as a spreadsheet saves it, with one currency and a closing total row.
A list of accounts has the columns account_id and district_id, and a list of districts
A1 (the id), A2 (the name) and A3 (the region). A later list changes what it names.

Flags, which may stand anywhere:
  -dsn DSN         use this PostgreSQL database
  -sqlite FILE     use this SQLite file (default: bank.db for serve and
                   projections, otherwise a temporary one)
  -addr HOST:PORT  serve on this loopback address (default 127.0.0.1:8080)
  -traffic N       serve with about N generated commands a second, up to 1000
`

// defaultFile lets "bank projections" find the database of "bank serve".
const defaultFile = "bank.db"

type options struct {
	command     string // empty for the story
	args        []string
	dsn, sqlite string
	addr        string
	traffic     int
}

func parseArgs(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bank", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.dsn, "dsn", "", "")
	flags.StringVar(&opts.sqlite, "sqlite", "", "")
	flags.StringVar(&opts.addr, "addr", "127.0.0.1:8080", "")
	flags.IntVar(&opts.traffic, "traffic", 0, "")

	own, rest := pickFlags(flags, args)
	if err := flags.Parse(own); err != nil {
		return opts, err
	}
	if i := slices.IndexFunc(rest, func(arg string) bool { return !isFlag(arg) }); i >= 0 {
		opts.command = rest[i]
		rest = slices.Delete(rest, i, i+1)
	}
	if i := slices.IndexFunc(rest, isFlag); i >= 0 && opts.command != "projections" {
		if err := flags.Parse(rest[i:]); err != nil { // it asks for help, or is unknown
			return opts, err
		}
	}
	opts.args = rest
	err := opts.check()
	flags.Visit(func(f *flag.Flag) {
		if err == nil && (f.Name == "addr" || f.Name == "traffic") && opts.command != "serve" {
			err = fmt.Errorf("only serve takes -%s", f.Name)
		}
	})
	return opts, err
}

// pickFlags takes the bank's own flags and their values out of args, as "bank projections" has others.
func pickFlags(flags *flag.FlagSet, args []string) (own, rest []string) {
	wantsValue := false
	for i, arg := range args {
		if arg == "--" && !wantsValue {
			return own, append(rest, args[i:]...)
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if wantsValue || isFlag(arg) && flags.Lookup(name) != nil {
			own, wantsValue = append(own, arg), !wantsValue && !hasValue
		} else {
			rest = append(rest, arg)
		}
	}
	return own, rest
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

func (o options) check() error {
	host, _, err := net.SplitHostPort(o.addr)
	switch {
	case !slices.Contains([]string{"", "import", "serve", "projections"}, o.command):
		return fmt.Errorf("unknown command %q", o.command)
	case o.dsn != "" && o.sqlite != "":
		return errors.New("give -dsn or -sqlite, not both")
	case o.command == "import" && (len(o.args) == 0 || slices.Contains(o.args, "")):
		return errors.New("import takes one file or more")
	case o.command == "serve" && len(o.args) > 0:
		return errors.New("serve takes only flags")
	case o.traffic < 0 || o.traffic > 1000:
		return errors.New("-traffic must be from 0 to 1000")
	case err != nil || !isLoopback(host):
		return fmt.Errorf("-addr %q: the bank has no login, so it serves only a loopback address such as 127.0.0.1:8080", o.addr)
	}
	return nil
}
