package plan

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	gormschema "gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// compiler fills in one Plan, and gathers the mistakes in its definition.
type compiler struct {
	*Plan
	namer    gormschema.Namer
	problems []error
}

// Compile validates the definitions as a set, and returns a plan for each. Its error joins all mistakes.
func Compile(db *gorm.DB, registry *event.Registry, definitions []Definition) ([]*Plan, error) {
	plans, compilers := make([]*Plan, len(definitions)), make([]*compiler, len(definitions))
	for i, definition := range definitions {
		definition.Name = cmp.Or(definition.Name, definition.Title)
		plans[i] = &Plan{Definition: definition, Events: map[*event.Type]*Route{}, States: map[*Plan]*Route{}}
		c := &compiler{plans[i], db.NamingStrategy, slices.Clone(definition.Problems)}
		if c.Kind == Memory {
			c.Partitions = 1 // every process folds all keys itself, so there is no work to share
		}
		if c.Kind != "" { // an empty definition is already among the Problems
			c.checkOptions()
		}
		c.describeModel(db)
		c.bindListeners()
		c.checkInit()
		c.addRows()
		c.checkUnique(plans[:i])
		compilers[i] = c
	}
	for _, c := range compilers {
		c.route(registry, plans)
		c.relate(registry, plans)
	}
	var problems []error
	for _, c := range compilers {
		c.buildChain(plans)
		c.checkBelowCompacted()
		c.checkLockable(plans)
		c.checkShared(plans)
		for _, problem := range c.problems {
			problems = append(problems, fmt.Errorf("gormproj: projection %q: %w", c.Title, problem))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	for _, p := range plans {
		p.Reach, p.MayPostpone = reachOf(p.Chain), p.mayPostpone()
	}
	return plans, nil
}

func (c *compiler) problem(format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf(format, args...))
}

// report records err as a problem. It splits a joined error, so that each part gets the projection's name.
func (c *compiler) report(prefix string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			c.report(prefix, inner)
		}
	} else if err != nil {
		c.problem("%s%w", prefix, err)
	}
}

func (c *compiler) checkOptions() {
	if err := event.CheckName(c.Title); err != nil {
		c.problem("the name at %s is required: %w", c.Site, err)
	}
	if len(c.Listeners)+len(c.GroupDeclarations)+len(c.FromDeclarations) == 0 && c.Bridge == nil && c.Mirror == nil && c.Kind != Tracked {
		c.problem("defined at %s without listeners: add one with On or Listen, or make its models with From or Group", c.Site)
	}
	if c.Global && len(c.Keys) > 0 {
		c.problem("at %s it is Global, so it has one model and can have no Key or KeyFunc: remove one or the other", c.Site)
	}
	if c.Kind == Effects && (c.Global || c.Publish || c.Init != nil) {
		c.problem("at %s it has no model, so Global, PublishState and Init do not apply: remove them", c.Site)
	}
	if c.Kind == Memory && c.Reset != nil {
		c.problem("at %s it stores nothing, so OnReset does not apply: remove it", c.Site)
	}
	if c.AutoRetry.First > 0 && c.Policy != Park {
		c.problem("at %s it has AutoRetry, which tries parked keys again: add OnError(Park)", c.Site)
	}
	c.checkTrackOptions()
	c.report("", keys.Check(c.Keys))
}

func (c *compiler) describeModel(db *gorm.DB) {
	var problems []error
	switch c.Kind {
	case Entity:
		c.Shape, problems = shape.OfEntity(db, c.Model)
	case Tracked:
		c.Shape, problems = shape.OfTracked(db.Session(&gorm.Session{DryRun: true, SkipDefaultTransaction: true}), c.Model)
	case JSON, Memory:
		c.Shape, problems = shape.OfDocument(db.NamingStrategy, c.Model, c.Kind == Memory, c.Global)
	}
	c.report("model at "+c.Site+": ", errors.Join(problems...))
	if c.Tenanted() && c.Shape.OwnKey == nil && !c.Global && c.Kind != Tracked {
		c.problem("at %s the tenant is the whole key of %s: add a key field, or Global for one model a tenant", c.Site, c.Model)
	}
	if c.Global && c.Shape != nil && c.Shape.OwnKey != nil {
		if key, err := c.Shape.OwnKey.Encode(c.Title); err != nil || key != c.Title {
			c.problem("at %s it is Global, so its model is keyed by its name: give %s a string key", c.Site, c.Model)
		}
	}
}

func (c *compiler) bindListeners() {
	for _, declared := range c.Listeners {
		l, err := declared.Bind(c.Model)
		switch {
		case err != nil:
			c.problem("listener at %s, a %T, %w", declared.Site, declared.Func, err)
			continue
		case l.Gorm && c.Kind == Memory:
			c.problem("listener at %s for %s takes *gorm.DB, but an InMemory projection replays at every start, in every process: move the write to an Effects projection", l.Site, l.Subject())
		case l.Gorm && c.Publish:
			c.problem("listener at %s for %s takes *gorm.DB, but with PublishState downstream projections run the listeners again: move the write to an Effects projection", l.Site, l.Subject())
		}
		undone := c.Reset != nil && (l.Gorm || c.Kind == Effects)
		if l.Model == nil && !undone {
			l.SkipFrom = min(l.SkipFrom, listener.Repeated)
		}
		c.Bound = append(c.Bound, l)
	}
	slices.SortStableFunc(c.Bound, listener.Compare)
}

func (c *compiler) checkInit() {
	if c.InitSite == "" || c.Shape == nil {
		return
	}
	c.InitLabel = "Init at " + c.InitSite
	fn := reflect.ValueOf(c.Init)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().NumIn() > 1 || fn.Type().IsVariadic() || fn.Type().NumOut() != 1 || fn.Type().Out(0) != c.Model {
		c.problem("Init at %s is a %T: pass a func() %[3]s or a func(Key) %[3]s", c.InitSite, c.Init, c.Model)
		return
	}
	if fn.Type().NumIn() == 0 {
		return
	}
	c.initKey = fn.Type().In(0)
	if c.Shape.OwnKey != nil {
		c.report(c.InitLabel+": ", c.Shape.OwnKey.Accepts(c.initKey))
	} else if c.initKey.Kind() != reflect.String {
		c.problem("Init at %s takes %s, but a Global model's key is a string", c.InitSite, c.initKey)
	}
}

func (c *compiler) checkUnique(earlier []*Plan) {
	for _, other := range earlier {
		switch {
		case other.Title == c.Title:
			c.problem("the name is used at %s and at %s: rename one", other.Site, c.Site)
		case other.Name == c.Name || c.Former != "" && (c.Former == other.Title || c.Former == other.Former) || other.Former != "" && other.Former == c.Title:
			c.problem("at %s it would share its records with %q at %s, as one has had the other's name: choose a name that has not been used", c.Site, other.Title, other.Site)
		case c.Model != nil && other.Model == c.Model:
			c.problem("at %s its model %s already belongs to projection %q: declare a type of its own", c.Site, c.Model, other.Title)
		case c.Kind != Tracked || other.Kind != Tracked:
			for _, table := range c.tables() {
				if slices.Contains(other.tables(), table) {
					c.problem("at %s its table %s already belongs to projection %q: give the model another TableName", c.Site, table, other.Title)
				}
			}
		}
	}
}

func (p *Plan) tables() (tables []string) {
	if p.Shape != nil && p.Kind != Memory {
		for s := range p.Shape.Family() {
			tables = append(tables, s.Table)
		}
	}
	return tables
}
