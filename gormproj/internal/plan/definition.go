// Package plan checks projections as the app defined them, and works out before
// any event arrives which listeners it will reach and how its keys are found.
package plan

import (
	"context"
	"reflect"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/keys"
)

// Kind names a store. The values are stored.
type Kind string

// The kinds of projection.
const (
	Entity  Kind = "entity"
	JSON    Kind = "json"
	Memory  Kind = "memory"
	Effects Kind = "effects"

	Relay    Kind = "relay"
	Ingester Kind = "ingester"
)

// Policy is what happens to an event that keeps failing.
type Policy int

// The policies.
const (
	Halt Policy = iota
	Skip
	Park
)

// Definition is a projection as declared, not yet checked.
type Definition struct {
	Name      string
	Site      string
	Kind      Kind
	Model     reflect.Type // nil for Effects and bridges
	Listeners []*listener.Listener
	Keys      []keys.Declaration
	Init      any
	InitSite  string
	Reset     func(context.Context, *gorm.DB) error
	Bridge    Bridge // in place of all the above, for a Relay or an Ingester

	Global, Publish, Synchronous bool

	Policy              Policy
	Partitions, Version int

	// Problems are the mistakes that the options could see for themselves.
	Problems []error
}

// Bridge is what a Relay or an Ingester has in place of listeners. Package bridge has the rest of its methods.
type Bridge interface {
	// Route says what it carries, and from or to where. It is stored, and may never change.
	Route() string
}

// Sealed is a Definition that the library's public packages can pass through the app's hands.
type Sealed struct{ definition Definition }

// Seal hides a definition's fields.
func Seal(d Definition) Sealed { return Sealed{d} }

// Open undoes Seal.
func (s Sealed) Open() Definition { return s.definition }

// Mentions returns the event types that the listeners and keys name.
func (d *Definition) Mentions() []reflect.Type {
	var types []reflect.Type
	for _, declared := range d.Listeners {
		if l, err := declared.Bind(d.Model); err == nil {
			types = append(types, l.Subject())
		}
	}
	for _, key := range d.Keys {
		types = append(types, key.Event())
	}
	return types
}
