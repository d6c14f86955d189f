package plan

import (
	"context"
	"reflect"

	"gorm.io/gorm"
)

// MirrorDeclaration is what a Mirror has in place of listeners.
type MirrorDeclaration struct {
	Upstream reflect.Type
	// Write takes pointers to models.
	Write func(ctx context.Context, put, deleted []any) error
	// Reset is that of OnReset. The Definition has none, as a mirror is not rebuilt in place.
	Reset func(context.Context, *gorm.DB) error
}

func (c *compiler) addMirror(plans []*Plan) {
	label := "Mirror at " + c.Site
	if c.Mirror.Write == nil {
		c.problem("%s is given nil: pass a function", label)
	}
	if c.shapesModels() || c.Global || c.Publish || c.Init != nil {
		c.problem("%s sends its upstream's rows as they are, so listeners, keys, relations, DeleteWhen, Init and PublishState do not apply: shape the rows with From in another projection, and mirror that", label)
	}
	if c.Policy != Halt {
		c.problem("%s has OnError, but a write that fails is always tried again: remove it", label)
	}
	if c.Mirrored = c.publisherOf(label, c.Mirror.Upstream, plans); c.Mirrored == nil {
		return
	}
	for _, f := range c.Mirrored.Shape.Fields {
		if f.ReadOnly {
			c.problem("%s would always send %s.%s as zero, as the database computes it: compute it in %q, or mirror a projection that leaves it out, with From", label, c.Mirrored.Model, f.Name, c.Mirrored.Title)
		}
	}
}
