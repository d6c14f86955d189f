package admin

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/inspect"
)

type command struct {
	name     string
	operands string   // as shown in the help; brackets mark an optional one
	flags    []string // besides -json
	run      func(*invocation, context.Context) (result, error)
}

var commands = []command{
	{"status", "[NAME]", nil, (*invocation).status},
	{"dead-letters", "NAME", []string{"limit", "after", "key", "cause", "tenant"}, (*invocation).deadLetters},
	{"causes", "NAME", []string{"tenant"}, (*invocation).causes},
	{"retry-all", "NAME", []string{"key", "cause", "tenant"}, (*invocation).retryAll},
	{listCommand, "NAME", []string{"where", "sort", "after", "before", "limit", "tenant"}, (*invocation).listModels},
	{"model", "NAME KEY", []string{"before", "tenant"}, (*invocation).model},
	{"members", "NAME KEY", []string{"set", "after", "limit", "tenant"}, (*invocation).members},
	{"events", "", []string{"aggregate", "name", "published", "id", "position", "after", "before", "limit", "tenant"}, (*invocation).events},
	{"graph", "NAME", nil, (*invocation).graph},
	{"retry", "NAME ID", []string{"tenant"}, (*invocation).retry},
	{"discard", "NAME ID", []string{"tenant", "yes"}, (*invocation).discard},
	{"pause", "NAME", nil, (*invocation).pause},
	{"resume", "NAME", nil, (*invocation).resume},
	{"rebuild", "NAME", []string{"key", "tenant"}, (*invocation).rebuild},
	{"verify", "NAME", nil, (*invocation).verify},
	{"retire", "NAME", nil, (*invocation).retire},
	{"accept-loss", "", nil, (*invocation).acceptLoss},
	{eraseTenant, "NAME", []string{"yes"}, (*invocation).eraseTenant},
	{"sql", "", []string{"from", "models"}, (*invocation).sql},
}

// invocation is one run of a command.
type invocation struct {
	CLI
	command command
	engine  *gormproj.Engine

	name, id  string
	json      bool
	limit     int
	key       *string // nil without -key, as "" is a valid key
	tenant    string
	confirmed bool
	cause     string
	from      int
	models    bool

	// listing has the text of -after and -before. Any command but models takes them as numbers.
	listing       inspect.Listing
	after, before int64
	set           int
	search        inspect.Search
	eventID       string
	position      int64
}

const (
	maxLimit    = 1000
	listCommand = "models"
)

// flags returns those of all commands.
func (c *invocation) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.json, "json", false, "")
	flags.Func("tenant", "", c.setTenant)
	flags.BoolVar(&c.confirmed, "yes", false, "")
	flags.IntVar(&c.limit, "limit", defaultLimit, "")
	flags.StringVar(&c.listing.After, "after", "", "")
	flags.StringVar(&c.listing.Before, "before", "", "")

	flags.Func("key", "", func(key string) error { c.key = &key; return nil })
	flags.StringVar(&c.cause, "cause", "", "")

	flags.Func("where", "", func(filter string) error { c.listing.Where = append(c.listing.Where, filter); return nil })
	flags.StringVar(&c.listing.Sort, "sort", "", "")
	flags.IntVar(&c.set, "set", 0, "")

	flags.StringVar(&c.search.Aggregate, "aggregate", "", "")
	flags.StringVar(&c.search.Name, "name", "", "")
	flags.BoolVar(&c.search.Published, "published", false, "")
	flags.StringVar(&c.eventID, "id", "", "")
	flags.Func("position", "", func(text string) (err error) { c.position, err = parseCount("-position", text); return err })

	flags.IntVar(&c.from, "from", 0, "")
	flags.BoolVar(&c.models, "models", false, "")
	return flags
}

// parseCount takes "" as 0.
func parseCount(name, text string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(inspect.PlainNumber(text), "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s must be a whole number, and must not be negative", name)
	}
	return n, nil
}

func parseArgs(args []string) (*invocation, error) {
	var c invocation
	flags := c.flags()
	words, err := parseFlags(flags, args)
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New("give a command")
	case words[0] == "help":
		return nil, flag.ErrHelp
	case c.limit < 1 || c.limit > maxLimit:
		return nil, fmt.Errorf("-limit must be from 1 to %d", maxLimit)
	case c.set < 0:
		return nil, errors.New("-set must not be negative")
	case c.models && c.from != 0:
		return nil, errors.New("-from is for the library's tables: leave it out, or leave out -models")
	}
	i := slices.IndexFunc(commands, func(known command) bool { return known.name == words[0] })
	if i < 0 {
		return nil, fmt.Errorf("unknown command %q", words[0])
	}
	c.command = commands[i]
	flags.Visit(func(f *flag.Flag) {
		if f.Name != "json" && !slices.Contains(c.command.flags, f.Name) {
			err = fmt.Errorf("%s has no flag -%s", c.command.name, f.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := c.setPage(); err != nil {
		return nil, err
	}
	if c.command.name == "rebuild" && c.tenant != "" && c.key == nil {
		return nil, errors.New("a rebuild replaces every tenant's models: add -key, or leave out -tenant")
	}
	if c.command.name == "retry-all" && c.key != nil && *c.key == "" {
		return nil, errors.New("-key is empty, which would retry every letter: leave it out for that")
	}
	return &c, c.setOperands(words[1:])
}

func (c *invocation) setPage() error {
	if c.command.name == listCommand {
		return nil
	}
	var badAfter, badBefore error
	c.after, badAfter = parseCount("-after", c.listing.After)
	c.before, badBefore = parseCount("-before", c.listing.Before)
	return errors.Join(badAfter, badBefore)
}

// setTenant refuses an empty name, which is most likely a shell variable that was never set.
func (c *invocation) setTenant(name string) error {
	if name == "" {
		return errors.New("give the tenant's name")
	}
	c.tenant = name
	return nil
}

// parseFlags parses the flags, wherever they stand, and returns the rest.
func parseFlags(flags *flag.FlagSet, args []string) ([]string, error) {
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

func (c *invocation) setOperands(operands []string) error {
	most := len(strings.Fields(c.command.operands))
	least := most - strings.Count(c.command.operands, "[")
	// An empty operand is most likely a shell variable that was never set.
	if len(operands) < least || len(operands) > most || slices.Contains(operands, "") {
		return errors.New(strings.TrimSpace("usage: " + c.command.name + " " + c.command.operands))
	}
	operands = append(operands, "", "")
	if c.command.name == eraseTenant {
		return c.setTenant(operands[0])
	}
	c.name, c.id = operands[0], operands[1]
	return nil
}
