package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// Plan is a checked projection. It does not change once Compile has returned.
type Plan struct {
	Definition
	Shape *shape.Shape // nil if there is no Model
	// Bound are the listeners, checked against the model type and sorted into calling order.
	Bound []*listener.Listener
	// Events has a route for each event type that a listener takes, and States one for each upstream whose
	// model a listener takes.
	Events map[*event.Type]*Route
	States map[*Plan]*Route
	// Joins are in the order declared. Tallies has an entry for each upstream that is grouped.
	Joins   []*Join
	Tallies map[*Plan]Tally
	// Chain holds every projection upstream of this one, each after its own upstreams, and then this one.
	Chain []*Plan

	// FeedsEffects is set if a downstream is an Effects projection, or has listeners that rebuilds skip.
	FeedsEffects bool

	// InitLabel names Init in errors.
	InitLabel string

	// related are the upstreams that it joins, looks up or groups. read leaves out the last.
	related, read []*Plan
	initKey       reflect.Type
	problems      []error
}

// Compile validates the definitions as a set, and returns a plan for each. Its error joins all mistakes.
func Compile(db *gorm.DB, registry *event.Registry, definitions []Definition) ([]*Plan, error) {
	plans := make([]*Plan, len(definitions))
	for i, definition := range definitions {
		p := &Plan{Definition: definition, Events: map[*event.Type]*Route{}, States: map[*Plan]*Route{}, Tallies: map[*Plan]Tally{}, problems: slices.Clone(definition.Problems)}
		if p.Kind == Memory {
			p.Partitions = 1 // every process folds all keys itself, so there is no work to share
		}
		if p.Kind != "" { // an empty definition is already among the Problems
			p.checkOptions()
		}
		p.describeModel(db)
		p.bindListeners()
		p.checkInit()
		p.checkUnique(plans[:i])
		plans[i] = p
	}
	for _, p := range plans {
		p.route(registry, plans)
		p.relate(plans)
	}
	var problems []error
	for _, p := range plans {
		p.buildChain(plans)
		p.checkLockable(plans)
		for _, problem := range p.problems {
			problems = append(problems, fmt.Errorf("gormproj: projection %q: %w", p.Name, problem))
		}
	}
	return plans, errors.Join(problems...)
}

func (p *Plan) problem(format string, args ...any) {
	p.problems = append(p.problems, fmt.Errorf(format, args...))
}

// report records err as a problem. It splits a joined error, so that each part gets the projection's name.
func (p *Plan) report(prefix string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			p.report(prefix, inner)
		}
	} else if err != nil {
		p.problem("%s%w", prefix, err)
	}
}

func (p *Plan) checkOptions() {
	if err := event.CheckName(p.Name); err != nil {
		p.problem("the name at %s is required: %w", p.Site, err)
	}
	if len(p.Listeners)+len(p.GroupDeclarations) == 0 && p.Bridge == nil {
		p.problem("defined at %s without listeners: add one with On or Listen", p.Site)
	}
	if p.Global && len(p.Keys) > 0 {
		p.problem("at %s it is Global, so it has one model and can have no Key or KeyFunc: remove one or the other", p.Site)
	}
	if p.Kind == Effects && (p.Global || p.Publish || p.Init != nil) {
		p.problem("at %s it has no model, so Global, PublishState and Init do not apply: remove them", p.Site)
	}
	if p.Kind == Memory && p.Reset != nil {
		p.problem("at %s it stores nothing, so OnReset does not apply: remove it", p.Site)
	}
	if p.AutoRetry.First > 0 && p.Policy != Park {
		p.problem("at %s it has AutoRetry, which tries parked keys again: add OnError(Park)", p.Site)
	}
	p.report("", keys.Check(p.Keys))
}

func (p *Plan) describeModel(db *gorm.DB) {
	var problems []error
	switch p.Kind {
	case Entity:
		p.Shape, problems = shape.OfEntity(db, p.Model)
	case JSON, Memory:
		p.Shape, problems = shape.OfDocument(db.NamingStrategy, p.Model, p.Kind == Memory, p.Global)
	}
	p.report("model at "+p.Site+": ", errors.Join(problems...))
	if p.Tenanted() && p.Shape.OwnKey == nil && !p.Global {
		p.problem("at %s the tenant is the whole key of %s: add a key field, or Global for one model a tenant", p.Site, p.Model)
	}
	if p.Global && p.Shape != nil && p.Shape.OwnKey != nil {
		if key, err := p.Shape.OwnKey.Encode(p.Name); err != nil || key != p.Name {
			p.problem("at %s it is Global, so its model is keyed by its name: give %s a string key", p.Site, p.Model)
		}
	}
}

func (p *Plan) bindListeners() {
	for _, declared := range p.Listeners {
		l, err := declared.Bind(p.Model)
		switch {
		case err != nil:
			p.problem("listener at %s, a %T, %w", declared.Site, declared.Func, err)
			continue
		case l.Gorm && p.Kind == Memory:
			p.problem("listener at %s for %s takes *gorm.DB, but an InMemory projection replays at every start, in every process: move the write to an Effects projection", l.Site, l.Subject())
		case l.Gorm && p.Publish:
			p.problem("listener at %s for %s takes *gorm.DB, but with PublishState downstream projections run the listeners again: move the write to an Effects projection", l.Site, l.Subject())
		}
		p.Bound = append(p.Bound, l)
	}
	slices.SortStableFunc(p.Bound, listener.Compare)
}

func (p *Plan) checkInit() {
	if p.InitSite == "" || p.Shape == nil {
		return
	}
	p.InitLabel = "Init at " + p.InitSite
	fn := reflect.ValueOf(p.Init)
	if fn.Kind() != reflect.Func || fn.IsNil() || fn.Type().NumIn() > 1 || fn.Type().IsVariadic() || fn.Type().NumOut() != 1 || fn.Type().Out(0) != p.Model {
		p.problem("Init at %s is a %T: pass a func() %[3]s or a func(Key) %[3]s", p.InitSite, p.Init, p.Model)
		return
	}
	if fn.Type().NumIn() == 0 {
		return
	}
	p.initKey = fn.Type().In(0)
	if p.Shape.OwnKey != nil {
		p.report(p.InitLabel+": ", p.Shape.OwnKey.Accepts(p.initKey))
	} else if p.initKey.Kind() != reflect.String {
		p.problem("Init at %s takes %s, but a Global model's key is a string", p.InitSite, p.initKey)
	}
}

func (p *Plan) checkUnique(earlier []*Plan) {
	for _, other := range earlier {
		switch {
		case other.Name == p.Name:
			p.problem("the name is used at %s and at %s: rename one", other.Site, p.Site)
		case p.Model != nil && other.Model == p.Model:
			p.problem("at %s its model %s already belongs to projection %q: declare a type of its own", p.Site, p.Model, other.Name)
		default:
			for _, table := range p.tables() {
				if slices.Contains(other.tables(), table) {
					p.problem("at %s its table %s already belongs to projection %q: give the model another TableName", p.Site, table, other.Name)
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

// Any reports whether one of the listeners meets the test.
func (p *Plan) Any(test func(*listener.Listener) bool) bool {
	return slices.ContainsFunc(p.Bound, test)
}

// InPlace reports whether a rebuild writes to more than the models. It then cannot run while live delivery
// continues, and must reset the projection instead.
func (p *Plan) InPlace() bool {
	return p.Reset != nil || p.Any(func(l *listener.Listener) bool { return l.Gorm && !l.LiveOnly() })
}

// WritesModelsDirectly reports whether a listener may change the models' table through its *gorm.DB. With
// OnReset, even a listener that takes no model is assumed to do so.
func (p *Plan) WritesModelsDirectly() bool {
	return p.Shape != nil && p.Any(func(l *listener.Listener) bool {
		return l.Gorm && !l.LiveOnly() && (l.Model != nil || p.Reset != nil)
	})
}

// NeedsFormat2 reports whether a process at stored format 1 could break the projection.
func (p *Plan) NeedsFormat2() bool {
	return p.Lockable || p.Tenanted() || p.Relational() && p.Kind != Memory
}
