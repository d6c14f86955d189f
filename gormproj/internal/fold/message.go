package fold

import (
	"strconv"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Message is one event on its way through one projection. In a
// chain, the event may be a state that an upstream has published.
type Message struct {
	// Event is the log's entry: the event itself, or the one that changed the upstream's model.
	Event *eventlog.Event
	Route *plan.Route
	// Value points to the event, or to the upstream's state. It is nil for a refill.
	Value any
	// Origin is nil for the log's own event.
	Origin *Origin
	// Targets are the keys that the message is folded into.
	Targets []Target
	// Lead is set if the listeners without a model are to run. They run once an
	// event, so of the partitions that share its keys only the first key's has it set.
	Lead bool
	// Mode is for the listeners without a model.
	Mode listener.Mode
	// Replaceable is set for a tracked row that cannot be decoded, if its next change makes up for that.
	Replaceable bool
	// Found must be set before Fold if the route LooksUp, with an element for each of its steps.
	Found []Found
}

// Found is the result of a lookup.
type Found struct {
	// Source is nil if the reference gave no key.
	Source *plan.Plan
	Key    string
	// Model is nil if there is none. Stale is set if its key is parked.
	Model any
	Stale bool
	// Err, if set, is how the listener fails.
	Err error
}

// Path tells apart the messages that one log entry causes in a chain. It is empty for the entry itself.
func (m *Message) Path() string { return m.Origin.path() }

// Tenant returns whose work the message is in the projection, or "". That is the
// tenant of the model that it reaches or comes from, if either has one, and otherwise the event's.
func (m *Message) Tenant(in *plan.Plan) string {
	switch {
	case in.Tenanted() && len(m.Targets) > 0:
		return in.TenantOfKey(m.Targets[0].Key)
	case m.Origin != nil && m.Value != nil && m.Origin.Source.Tenanted():
		return m.Origin.Source.Shape.TenantOf(m.Value)
	}
	return m.Event.Tenant()
}

// Keys returns those of its targets.
func (m *Message) Keys() (keys []string) {
	for _, target := range m.Targets {
		keys = append(keys, target.Key)
	}
	return keys
}

// HasWork reports whether any listener could run for the message.
func (m *Message) HasWork() bool { return m.Lead || len(m.Targets) > 0 }

// Target is one key of a message.
type Target struct {
	Key  string
	Mode listener.Mode
	// Model must be set before Fold, if the route's listeners take one.
	Model *Model
}

// Origin says where an upstream's state came from.
type Origin struct {
	Source *plan.Plan
	// Key is that of the upstream's model.
	Key string
	// Deleted is set if the state is a deleted model's last, or a soft-deleted model's.
	Deleted bool
	// Via tells apart the messages that one state causes in one projection. It is empty for the projection's listeners.
	Via string
	// StoredPath, if set, is the path that a dead letter has kept. It stands for Key, Via and parent.
	StoredPath string

	parent *Origin // of the message that changed the model
}

// path is built on demand, as only dead letters need it.
func (o *Origin) path() string {
	if o == nil {
		return ""
	}
	if o.StoredPath != "" {
		return o.StoredPath
	}
	path := o.parent.path() + "/" + strconv.Quote(o.Source.Name) + ":" + strconv.Quote(o.Key)
	if o.Via != "" {
		path += "/" + o.Via
	}
	return path
}

// State is a model as a message left it, for the projections downstream.
type State struct {
	Origin
	// Value points to a copy of the model, which nobody changes. Former is one from before the message, or nil.
	Value, Former any
	// Event is the log's entry that changed the model.
	Event *eventlog.Event
	Mode  listener.Mode
}

// Present returns the model, or nil if it is deleted.
func (s State) Present() any {
	if s.Deleted {
		return nil
	}
	return s.Value
}

// Changes reports whether the state differs from the one before it, for those to whom a deleted model is absent.
func (s State) Changes() bool { return !deep.Equal(s.Former, s.Present()) }

// Work is what a projection does with a message for one of its targets.
type Work struct {
	Plan    *plan.Plan
	Message Message
	// Target indexes Message.Targets. It is out of range if no key is to blame.
	Target int
}

// Error is a failure of the app's code, or of the model that it left.
type Error struct {
	Work Work
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
