package admin

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// CLI is a command line to embed in the app's own binary, because rebuilds and retries need the app's
// listeners. It works through the database, whether or not other processes run the projections.
// It sees all tenants, unless -tenant or the context names one.
type CLI struct {
	// DB gives the sql command its dialect.
	DB *gorm.DB
	// Engine returns an engine that has the projections registered, and need not be started. It is
	// called at most once, and not for help or for sql without -models, which work before the library's tables exist.
	Engine func() (*gormproj.Engine, error)
	// Stdout gets results, and Stderr errors and progress. They default to those of the process.
	Stdout, Stderr io.Writer
	// Stdin gives the confirmation for erase-tenant and, if it is a terminal, for discard. It defaults to that of the process.
	Stdin io.Reader
}

// Run carries out the command in args, such as "status" or "help", and returns an exit code:
//
//	0  success
//	1  the command failed
//	2  the arguments are wrong
//	3  there is no such projection or dead letter
//	4  status found something that needs a person, verify found differences, retry-all left failures,
//	   or erase-tenant could not rebuild a shared projection; lag alone does not count
//
// A person is needed for a projection that is halted, stalled, outdated, paused or stopped, or has dead letters or a failed rebuild.
//
// Results go to Stdout, and errors to Stderr as text. Control characters are escaped. Text shows the first 1,000 characters of a payload or
// a model. With -json, a command prints all of it, with the fields of the same route of the JSON API. One that acts, except retry-all and verify,
// prints the status afterwards, erase-tenant prints {"stale": [...]}, retire {"projections": []}, sql a string, and graph its events, links and downstreams.
func (c CLI) Run(ctx context.Context, args []string) int {
	c.Stdout, c.Stderr = cmp.Or[io.Writer](c.Stdout, os.Stdout), cmp.Or[io.Writer](c.Stderr, os.Stderr)
	c.Stdin = cmp.Or[io.Reader](c.Stdin, os.Stdin)
	call, err := parseArgs(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(c.Stdout, usage)
		return exitSuccess
	case err != nil:
		fmt.Fprintf(c.Stderr, "%s\n\n%s", escape(err.Error()), usage)
		return exitMisuse
	}

	call.CLI = c
	found, err := call.run(ctx)
	if err == nil {
		err = found.write(c.Stdout, call.json)
	}
	switch {
	case err != nil:
		fmt.Fprintf(c.Stderr, "%s: %s\n", call.command.name, escapeLines(strings.TrimPrefix(err.Error(), "gormproj: "), 2))
		if isNotFound(err) {
			return exitNotFound
		}
		return exitFailure
	case found.needsAttention:
		return exitAttention
	}
	return exitSuccess
}

const (
	exitSuccess = iota
	exitFailure
	exitMisuse
	exitNotFound
	exitAttention
)

const usage = `Commands:
  status [NAME]      show state, lag, errors and rebuilds
  dead-letters NAME  list skipped and parked events, oldest first
    -limit N           at most N of them, up to 1000 (default 20)
    -after NEXT        the next page, as the one before gave it
    -key KEY           only those under this key
    -cause TEXT        only those with this cause
  causes NAME        count the dead letters by cause
  retry-all NAME     retry every dead letter, or those that -key and -cause select
  retry NAME ID      apply a dead letter, and all that is parked under its key
  discard NAME ID    give up a dead letter for good, and retry what is parked behind it
    -yes               without asking, which it does at a terminal
  pause NAME         stop delivery in every process
  resume NAME        end a pause, have a halted projection try again, or keep an outdated one's rows
  rebuild NAME       replay the log, and replace the models and those downstream
    -key KEY           only the model with this key
  verify NAME        replay the log, and report the models that differ
  models NAME        list its models in key order; takes -limit, -after and -before
    -where FILTER      only those that match, as in 'Balance > 100'; may be repeated
    -sort FIELD        in that order instead, or descending with -sort -FIELD
  model NAME KEY     show a model, what it is linked to, and what each of its latest events changed
    -before POSITION   the events before those
  members NAME KEY   list the models that it totals or collects, or that join it; takes -limit and -after
    -set N             those of another set, as the command model numbers them
  events             list the log's events, oldest first; takes -limit, -after and -before
    -aggregate ID      only this aggregate's
    -name NAME         only those with this name
    -published         with the published events that are still kept
    -id ID             only this one, what each projection has done with it, and the models that it reached
    -position N        the same, by its position
  graph NAME         show its events, upstreams and downstreams
  retire NAME        forget a projection that is no longer in the code
  accept-loss        go on for good without the events that were deleted from the log
  erase-tenant NAME  remove a tenant's events and models for good, once you have typed its name
    -yes               without asking
  sql                print the SQL that creates the library's tables
    -from FORMAT       the SQL that upgrades them from that format instead
    -models            the SQL that creates the models' tables instead, once the library's exist

A composite KEY has commas between its parts, as in 1000,1993-02-24.
With -tenant NAME, the commands on letters, models and events see only that tenant's data.
With -json, a command prints JSON. Flags may stand anywhere before "--".

Exit codes: 0 success, 1 failure, 2 wrong arguments, 3 not found,
4 status found something that needs a person, verify found differences,
retry-all left failures, or erase-tenant left a shared projection stale.
`
