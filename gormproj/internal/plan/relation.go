package plan

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// JoinDeclaration is a Join as declared, not yet checked.
type JoinDeclaration struct {
	listener.Reference
	Model reflect.Type
	Fill  func(view, model any)
}

// GroupDeclaration is a Group as declared: its tally with the sign -1, and with +1.
type GroupDeclaration struct{ Retract, Add *listener.Listener }

// Condition is a test of a model.
type Condition struct {
	// Label names it in errors.
	Label string
	Model reflect.Type
	Holds func(model any) bool
}

// Join fills fields of a model from the upstream's model that it refers to.
type Join struct {
	*Link
	Fill func(view, model any)
	// Index names the index from an upstream's key to the models that refer to it. It is stored.
	Index string

	shape *shape.Shape // of the model that is filled
}

// KeyIn is Key for a model of the join's projection.
func (j *Join) KeyIn(model any, scratch []string) (key string, ok bool, err error) {
	return j.Key(model, j.shape.TenantOf(model), scratch)
}

// Tally is how an upstream's states reach the groups that they leave, and those that they enter.
type Tally struct {
	Source       *Plan
	Retract, Add *Route
	// Index names the index from a group's key to its members. It is stored.
	Index string
}

// Role is set on the routes that call no listener of the app's. The values are stored in dead letters.
type Role string

// The roles.
const (
	Retract Role = "retract"
	Add     Role = "add"
	Refill  Role = "refill" // it runs only the fills
)

// HoldsModels reports whether a model is finished, and published, once an event rather than once a message.
func (p *Plan) HoldsModels() bool { return p.Refills() || len(p.Tallies) > 0 }

// Refills reports whether the projection has fills: a From, a Join or a Collect.
func (p *Plan) Refills() bool { return p.From != nil || len(p.Joins)+len(p.Collections) > 0 }

// RefillsFrom reports whether one of those takes the upstream's models.
func (p *Plan) RefillsFrom(upstream *Plan) bool {
	return p.IsFrom(upstream) || p.CollectsFrom(upstream) || p.JoinsWith(upstream)
}

// JoinsWith reports whether a Join takes the upstream's models.
func (p *Plan) JoinsWith(upstream *Plan) bool {
	return slices.ContainsFunc(p.Joins, func(j *Join) bool { return j.Source == upstream })
}

// IsFrom reports whether the projection has one model for each of the upstream's.
func (p *Plan) IsFrom(upstream *Plan) bool { return p.From != nil && p.From.Source == upstream }

// Derived reports whether a model can be made afresh from its upstreams' present models.
func (p *Plan) Derived() bool { return p.From != nil || p.OnlyGroups() }

// PassesOver reports whether work in the role may be left undone if it fails, as later work on its model makes up for it.
func (p *Plan) PassesOver(role Role) bool { return p.Derived() || p.MayPostpone && role == Refill }

// OnlyGroups reports whether a model can be made afresh from its present members.
func (p *Plan) OnlyGroups() bool {
	return len(p.Tallies) > 0 && len(p.Bound) == 0 && p.Shape.Hooks == nil
}

// TallyOf returns nil unless the upstream is grouped.
func (p *Plan) TallyOf(upstream *Plan) *Tally {
	if i := slices.IndexFunc(p.Tallies, func(t *Tally) bool { return t.Source == upstream }); i >= 0 {
		return p.Tallies[i]
	}
	return nil
}

// RefillRoute is that of every refill.
var RefillRoute = &Route{Role: Refill, Folds: true}

// StateRoute returns the route that an upstream's states take in the role, or nil.
func (p *Plan) StateRoute(upstream *Plan, role Role) *Route {
	tally := p.TallyOf(upstream)
	switch {
	case role == "":
		return p.States[upstream]
	case role == Retract && tally != nil:
		return tally.Retract
	case role == Add && tally != nil:
		return tally.Add
	case role == Refill && p.RefillsFrom(upstream):
		return RefillRoute
	}
	return nil
}

// CountsMembers reports whether a group's model goes with its last member.
func (p *Plan) CountsMembers() bool { return len(p.Tallies) > 0 && !p.Global && len(p.Bound) == 0 }

// LooksUp reports whether one of the listeners is a Lookup.
func (p *Plan) LooksUp() bool {
	return p.Any(func(l *listener.Listener) bool { return l.Lookup != nil })
}

// LooksUpIn reports whether one of them looks up the upstream's models.
func (p *Plan) LooksUpIn(upstream *Plan) bool {
	return p.Any(func(l *listener.Listener) bool { return l.Lookup != nil && l.Lookup.Upstream == upstream.Model })
}

// relate checks and compiles the relations and the conditions for deleting.
func (c *compiler) relate(registry *event.Registry, plans []*Plan) {
	if c.Mirror != nil {
		c.addMirror(plans)
		return
	}
	for _, declared := range c.FromDeclarations {
		c.addFrom(declared, plans)
	}
	for _, declared := range c.CollectDeclarations {
		c.addCollection(declared, registry, plans)
	}
	for _, declared := range c.JoinDeclarations {
		c.addJoin(declared, plans)
	}
	for _, declared := range c.GroupDeclarations {
		c.addGroup(declared, plans)
	}
	for _, condition := range c.DeleteWhen {
		c.checkModel(condition.Label, condition.Model, condition.Holds == nil)
	}
	if len(c.GroupDeclarations) > 0 {
		c.checkBesideGroup(c.GroupDeclarations[0].Add.Site)
	}
	if c.Policy == Skip && (len(c.GroupDeclarations) > 0 || c.LooksUp()) {
		c.problem("at %s it has OnError(Skip) with a Group or a Lookup, whose totals would then be silently wrong: use Park or Halt", c.Site)
	}
}

// checkModel reports whether an option's function is there, and takes the projection's model.
func (c *compiler) checkModel(label string, takes reflect.Type, isNil bool) bool {
	switch {
	case isNil:
		c.problem("%s is given nil: pass a function", label)
	case c.Model == nil:
		c.problem("%s takes %s, but an Effects projection has no model: remove it", label, takes)
	case takes != c.Model:
		c.problem("%s takes %s, but the projection's model is %s: take that", label, takes, c.Model)
	default:
		return c.Shape != nil
	}
	return false
}

func (c *compiler) addJoin(declared JoinDeclaration, plans []*Plan) {
	if !c.checkModel("Join at "+declared.Site, declared.Model, declared.Fill == nil) {
		return
	}
	if link := c.newLink("Join", declared.Reference, c.Model, plans); link != nil {
		c.Joins = append(c.Joins, &Join{link, declared.Fill, fmt.Sprintf("%s\x00join %d", c.Name, len(c.Joins)), c.Shape})
	}
}

func (c *compiler) addGroup(declared GroupDeclaration, plans []*Plan) {
	label := "Group at " + declared.Add.Site
	if !c.checkModel(label, declared.Add.Model, declared.Add.IsNil()) {
		return
	}
	upstream := c.publisherOf(label, declared.Add.Event, plans)
	if upstream == nil {
		return
	}
	if c.Tenanted() && !upstream.Tenanted() {
		c.problem(`%s totals %s, which all tenants share, into a model that is kept per tenant: give both a field tagged proj:"tenant", or the total none`, label, upstream.Model)
		return
	}
	tally := c.TallyOf(upstream)
	if tally == nil {
		groups := c.groupKeys(label, upstream)
		tally = &Tally{upstream, &Route{Role: Retract, Folds: true, keys: groups}, &Route{Role: Add, Folds: true, keys: groups}, c.Name + "\x00group " + upstream.Name}
		c.addTenancy(tally.Retract, upstream)
		c.addTenancy(tally.Add, upstream)
		c.Tallies, c.related = append(c.Tallies, tally), append(c.related, upstream)
	}
	for route, l := range map[*Route]*listener.Listener{tally.Retract: declared.Retract, tally.Add: declared.Add} {
		step := Step{Listener: l, Label: label}
		step.Call, step.Shared = l.For(upstream.Model)
		route.Steps = append(route.Steps, step)
	}
}

// groupKeys returns how the groups of an upstream's model are found.
func (c *compiler) groupKeys(label string, upstream *Plan) keys.Extractor {
	if c.Global {
		return constant(c.Title)
	}
	covering := c.keysCovering(upstream.Model)
	if len(covering) == 0 {
		c.problem(`%s does not say what to group by: declare gormproj.Key[%s]("..."), or Global`, label, upstream.Model)
		return nil
	}
	if keys.Check(covering) != nil {
		return nil // reported already
	}
	groups, declared, err := keys.Resolve(upstream.Model, covering, c.Shape.OwnKey, nil)
	if declared != nil && declared.ReadsRecord() {
		c.problem("%s has its key from KeyWith, so a state could not be found in its former group: keep the value in %s, and use Key", label, upstream.Model)
		return nil
	}
	c.report(label+": ", err)
	return groups
}

// checkBesideGroup refuses what would delete a total whose members are still there.
func (c *compiler) checkBesideGroup(site string) {
	const problem = "%s would delete totals that the Group at %s still counts members in: remove it, and filter with the group's key"
	for _, condition := range c.DeleteWhen {
		c.problem(problem, condition.Label, site)
	}
	for _, l := range c.Bound {
		if l.Delete || l.Cascade {
			c.problem(problem, "the Delete or Cascade listener at "+l.Site, site)
		}
	}
}
