package admin

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
)

type cliCommand struct {
	name     string
	operands string   // as the help has them: one in brackets is optional
	flags    []string // besides -json
	run      func(*cliCall, context.Context) (cliResult, error)
}

var cliCommands = []cliCommand{
	{"status", "[NAME]", nil, (*cliCall).status},
	{"dead-letters", "NAME", []string{"limit", "after"}, (*cliCall).deadLetters},
	{"retry", "NAME ID", nil, (*cliCall).retry},
	{"discard", "NAME ID", nil, (*cliCall).discard},
	{"pause", "NAME", nil, (*cliCall).pause},
	{"resume", "NAME", nil, (*cliCall).resume},
	{"rebuild", "NAME", []string{"key"}, (*cliCall).rebuild},
	{"verify", "NAME", nil, (*cliCall).verify},
	{"retire", "NAME", nil, (*cliCall).retire},
	{"sql", "", nil, (*cliCall).sql},
}

// cliCall is one run of a command.
type cliCall struct {
	CLI
	command cliCommand
	engine  *gormproj.Engine

	name, id string
	json     bool
	limit    int
	after    int64
	key      *string // as "" is a key like any other
}

const cliMaxLimit = 1000

func cliParse(args []string) (*cliCall, error) {
	var c cliCall
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.json, "json", false, "")
	flags.IntVar(&c.limit, "limit", 20, "")
	flags.Int64Var(&c.after, "after", 0, "")
	flags.Func("key", "", func(key string) error { c.key = &key; return nil })

	words, err := cliWords(flags, args)
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New("give a command")
	case words[0] == "help":
		return nil, flag.ErrHelp
	case c.limit < 1 || c.limit > cliMaxLimit:
		return nil, fmt.Errorf("-limit must be from 1 to %d", cliMaxLimit)
	case c.after < 0:
		return nil, errors.New("-after must not be negative")
	}
	i := slices.IndexFunc(cliCommands, func(command cliCommand) bool { return command.name == words[0] })
	if i < 0 {
		return nil, fmt.Errorf("unknown command %q", words[0])
	}
	c.command = cliCommands[i]
	flags.Visit(func(f *flag.Flag) {
		if f.Name != "json" && !slices.Contains(c.command.flags, f.Name) {
			err = fmt.Errorf("%s has no flag -%s", c.command.name, f.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	return &c, c.take(words[1:])
}

// cliWords parses the flags, wherever they stand, and returns the rest.
func cliWords(flags *flag.FlagSet, args []string) ([]string, error) {
	var words, literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return append(words, literal...), err
		}
		words, args = append(words, flags.Arg(0)), flags.Args()[1:]
	}
}

func (c *cliCall) take(operands []string) error {
	most := len(strings.Fields(c.command.operands))
	least := most - strings.Count(c.command.operands, "[")
	// An empty one is most likely a shell variable that was never set.
	if len(operands) < least || len(operands) > most || slices.Contains(operands, "") {
		return errors.New(strings.TrimSpace("usage: " + c.command.name + " " + c.command.operands))
	}
	operands = append(operands, "", "")
	c.name, c.id = operands[0], operands[1]
	return nil
}
