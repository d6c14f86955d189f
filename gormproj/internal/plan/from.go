package plan

import (
	"reflect"
	"strings"

	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/keys"
)

// FromDeclaration is a From as declared, not yet checked.
type FromDeclaration struct {
	Site            string
	Upstream, Model reflect.Type
	// Fill takes two pointers.
	Fill func(source, model any)
}

// From keeps one model for each of an upstream's, under the same encoded key.
type From struct {
	Source *Plan
	// Label names it in errors.
	Label string
	Fill  func(source, model any)
}

func (c *compiler) addFrom(declared FromDeclaration, plans []*Plan) {
	label := "From at " + declared.Site
	if first := c.FromDeclarations[0]; c.From != nil {
		c.problem("%s follows the From at %s: remove one, and use Join for the other upstream", label, first.Site)
		return
	}
	if !c.checkModel(label, declared.Model, declared.Fill == nil) {
		return
	}
	c.checkBesideFrom(label)
	source := c.publisherOf(label, declared.Upstream, plans)
	if source == nil || !c.checkSameTenancy(label, source) {
		return
	}
	if !c.Global && !c.canTakeKeysOf(source) {
		c.problem("%s keeps each %s under the key of its %s, but the keys differ: give it a key with the same type, or the same fields in the same order", label, c.Model, source.Model)
	}
	c.Shape.RespectTimestamps()
	c.From, c.related = &From{source, label, declared.Fill}, append(c.related, source)
}

// checkSameTenancy reports whether both are kept per tenant, or neither is.
func (c *compiler) checkSameTenancy(label string, source *Plan) bool {
	switch {
	case source.Tenanted() && !c.Tenanted():
		c.problem(`%s reads %s, which is kept per tenant, into a model that all tenants share: give that a field tagged proj:"tenant" too`, label, source.Model)
	case c.Tenanted() && !source.Tenanted():
		c.problem(`%s reads %s, which all tenants share, into a model that is kept per tenant: give both a field tagged proj:"tenant", or neither`, label, source.Model)
	}
	return source.Tenanted() == c.Tenanted()
}

// canTakeKeysOf reports whether the source's encoded keys are keys of the projection too.
func (c *compiler) canTakeKeysOf(source *Plan) bool {
	if source.Shape.OwnKey == nil {
		key, err := c.encodeOwnKey(source.Title)
		return err == nil && key == source.Title && !c.Tenanted()
	}
	_, _, err := keys.Resolve(source.Model, nil, c.Shape.OwnKey, source.Shape.OwnKey)
	return err == nil && encodesAlike(source.Shape, c.Shape)
}

// checkBesideFrom refuses what cannot outlast a model that is made afresh.
func (c *compiler) checkBesideFrom(label string) {
	for _, l := range c.Listeners {
		c.problem("the listener at %s stands beside the %s, which makes each model afresh: move the listener to the upstream, or to a projection of its own", l.Site, label)
	}
	for _, group := range c.GroupDeclarations {
		c.problem("the Group at %s stands beside the %s: move the Group to a projection of its own, and Join that", group.Add.Site, label)
	}
	if len(c.Keys) > 0 || c.Global {
		c.problem("at %s it declares a key, but the %s gives each model its upstream's: remove Key, KeyFunc, KeyWith and Global", c.Site, label)
	}
	if c.Kind != Entity {
		return
	}
	if c.Shape.Hooks.TellsNewFromOld() {
		c.problem("%s has a BeforeCreate or a BeforeUpdate hook, whose work would be lost when the %s makes the model afresh: move that work to BeforeSave", c.Model, label)
	}
	if unique := shape.UniqueFields(c.namer, c.Model); len(unique) > 0 {
		c.problem("%s has a unique index on %s, which the %s might break for a moment, as its rows change one at a time: make that a plain index", c.Model, strings.Join(unique, ", "), label)
	}
}
