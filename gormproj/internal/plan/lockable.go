package plan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// LockRules describes, by stored name, how each event that changes the models is keyed.
// Two processes with the same rule for an event take the same locks for it.
func (p *Plan) LockRules() map[string]string {
	var model []string
	for _, f := range p.Shape.KeyFields {
		model = append(model, f.Name)
	}
	if p.Tenanted() {
		model[0] = "the tenant"
	}
	rules := map[string]string{}
	for t, route := range p.Events {
		for _, name := range t.Names() {
			if route.Folds {
				rules[name] = p.keyRule(t.Go) + " as " + strings.Join(model, ", ")
			}
		}
	}
	return rules
}

func (p *Plan) keyRule(t reflect.Type) string {
	var rules []string
	for _, key := range p.keysCovering(t) {
		// A function cannot be compared, so only the same Version counts as the same code.
		rules = append(rules, cmp.Or(key.Source(), fmt.Sprint("a function of version ", p.Version)))
	}
	switch {
	case p.Global:
		return "the projection's name"
	case len(rules) > 0:
		return strings.Join(slices.Sorted(slices.Values(rules)), " or ")
	}
	return cmp.Or(taggedID(t), "its aggregate id")
}

// taggedID returns the name of the event's field that is tagged as its aggregate id, or "".
func taggedID(t reflect.Type) string {
	for _, field := range reflect.VisibleFields(t) {
		if strings.Contains(field.Tag.Get("proj"), "aggregateId") {
			return field.Name
		}
	}
	return ""
}

// checkLockable refuses what would let a model change, or fail to, without its lock.
func (c *compiler) checkLockable(plans []*Plan) {
	if !c.Lockable || c.Shape == nil && c.Model != nil {
		return
	}
	if c.Model == nil {
		c.problem("at %s it has no model, so Lockable does not apply: remove it", c.Site)
		return
	}
	if len(c.Chain) > 1 {
		c.problem("at %s it is Lockable, but has the upstream %q, whose events take no lock for its keys: remove Lockable, and decide on a projection that hears only events", c.Site, c.Chain[0].Title)
	}
	if c.Policy == Skip {
		c.problem("at %s it is Lockable with OnError(Skip), so a decision could miss an event: use Park or Halt", c.Site)
	}
	for _, f := range c.Shape.Fields {
		if f.ReadOnly {
			c.problem("at %s it is Lockable, but the database computes its field %s, which Lock could only give as zero: compute it in a listener", c.Site, f.Name)
		}
	}
	heard := slices.Sorted(maps.Keys(c.LockRules()))
	for _, other := range plans {
		if other.Kind != Ingester {
			continue
		}
		if i := slices.IndexFunc(heard, other.Bridge.Takes); i >= 0 {
			c.problem("at %s it is Lockable and hears %s, which the ingester %q adds to the log without a lock: leave that event out with natsbridge.Only, or decide at its source",
				c.Site, heard[i], other.Name)
		}
	}
}
