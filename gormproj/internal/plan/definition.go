// Package plan validates the app's projection definitions at startup. For each type of event it works out
// which listeners get it and how its keys are found.
package plan

import (
	"context"
	"reflect"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/keys"
)

// Kind says where a projection keeps its models, or which end of a bridge it is. The values are stored.
type Kind string

// The kinds of projection.
const (
	Entity  Kind = "entity"
	JSON    Kind = "json"
	Memory  Kind = "memory"
	Effects Kind = "effects"
	Mirror  Kind = "mirror"
	Tracked Kind = "table"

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

// AutoRetry has the shortest and the longest wait before a parked key is tried again. It is zero if none is.
type AutoRetry struct{ First, Longest time.Duration }

// Definition is a projection as declared, not yet checked.
type Definition struct {
	// Title is the name that the app has given it, and Name that of its records, which stays when it is renamed.
	Title, Name string
	// Former is the title in RenamedFrom.
	Former    string
	Site      string // the file and line of the definition, for errors
	Kind      Kind
	Model     reflect.Type // nil for Effects, mirrors and bridges
	Listeners []*listener.Listener
	Keys      []keys.Declaration
	Init      any
	InitSite  string
	Reset     func(context.Context, *gorm.DB) error
	Bridge    Bridge // set only for a Relay or an Ingester, which has no model, listeners or keys

	Mirror *MirrorDeclaration // set only for a Mirror

	FromDeclarations    []FromDeclaration
	CollectDeclarations []CollectDeclaration
	JoinDeclarations    []JoinDeclaration
	GroupDeclarations   []GroupDeclaration
	DeleteWhen          []Condition

	// KeepHistory and DroppedColumns are for a Tracked table.
	KeepHistory    bool
	DroppedColumns []string

	Global, Publish, Synchronous, Lockable, BatchHooks, ManualRebuild, Shared bool

	Policy              Policy
	AutoRetry           AutoRetry
	Partitions, Version int

	// Functions are those of the app's that the options wrap. They tell two definitions in one executable apart.
	Functions []any

	// Problems are the mistakes found while the options were applied. Compile reports them.
	Problems []error
}

// Bridge is what a Relay or an Ingester has in place of listeners. Package bridge has the rest of its methods.
type Bridge interface {
	// Route describes the stream and the events that the bridge transfers. It is stored, and must not change.
	Route() string
	// Takes reports whether it carries the events with the stored name.
	Takes(name string) bool
}

// Sealed wraps a Definition, so that the app can hold one without access to its fields.
type Sealed struct{ definition Definition }

// Seal hides a definition's fields.
func Seal(d Definition) Sealed { return Sealed{d} }

// Open undoes Seal.
func (s Sealed) Open() Definition { return s.definition }

// Mentions returns the event types that the listeners and key declarations refer to.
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

// shapesModels reports whether it has a listener, a key, a relation or a DeleteWhen.
func (d *Definition) shapesModels() bool {
	relations := len(d.FromDeclarations) + len(d.JoinDeclarations) + len(d.CollectDeclarations) + len(d.GroupDeclarations)
	return len(d.Listeners)+len(d.Keys)+relations+len(d.DeleteWhen) > 0
}
