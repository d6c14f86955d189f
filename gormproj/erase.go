package gormproj

import (
	"context"

	"github.com/projections/projections/gormproj/internal/engine"
)

// Redact passes each stored event of an aggregate to edit, and writes back what that changes in its Event and Metadata,
// all in one transaction. Event holds a value, not a pointer, so edit must assign a changed copy back to it.
// It returns the number of events that edit was given.
//
// edit runs before that transaction, under no lock, so others wait only for as long as the changes take. It gets each event
// once, in the log's order. Only an event that it has changed, and that another redaction changes meanwhile, is given to it again, as it is then.
//
// When it returns nil, what edit has removed is in no table of the library or of a projection. Other processes'
// [InMemory] projections follow within seconds, and databases that a relay feeds when they have caught up. It counts as
// asking for the rebuilds that this takes. If a projection cannot follow now, the error names it and says why. That
// work stays owed, shows in [Status.Erasure], and is done when it can be. Calling again waits for it.
//
// It changes nothing if an event has a stored field that its type lacks, unless [DroppedField] names that. Such fields go.
//
// A composite id is matched by its field names. An id of a type that registered events use, such as
// CustomerID, leaves out the events whose id has another of the app's types. If no event is found
// and none could have such an id, that is an error. A plain string, integer or UUID selects events of any aggregate type.
// An event whose id is a list belongs to each aggregate in it; such a type, or a former name, has the whole log searched.
//
// Once a tenanted model is registered, ctx must come from [WithTenant] or [AllTenants]. The engine need not be started.
//
// # What is replayed
//
// edit gets published events until they are pruned. After that, what they did to a model goes when it is replayed. An upcast event is stored in
// its new form once edit changes it, or if the upcast leaves out some of its text.
//
// A projection replays the events' keys, even while paused, and a halted one tries its event again.
// It is rebuilt instead if it had a key from the removed data, if a repair of its
// upstream would rebuild it, if it has [OnReset], or for more than 10,000 events. If OnReset would undo what published events have caused, the work
// stays owed until [Engine.Rebuild]. Dead letters stay, without any error text that may quote the data. If a listener fails on a redacted
// event, its [Policy] applies. [Engine.Resume] gives up no owed work.
func (e *Engine) Redact(ctx context.Context, aggregateID any, edit func(*Record) error) (int, error) {
	return engine.Eraser{Engine: e.core()}.Redact(ctx, aggregateID, editing(edit))
}

// RedactEvents is [Engine.Redact] for the events that [Engine.Events] would give for the query,
// and for the events of [Publish] among them that have yet to be pruned.
func (e *Engine) RedactEvents(ctx context.Context, q EventQuery, edit func(*Record) error) (int, error) {
	return engine.Eraser{Engine: e.core()}.RedactEvents(ctx, engine.EventQuery(q), editing(edit))
}

func editing(edit func(*Record) error) func(*engine.Record) error {
	return func(stored *engine.Record) error {
		r := Record{stored.ID, stored.Time, stored.Event, stored.Metadata}
		err := edit(&r)
		*stored = r.internal()
		return err
	}
}

// EraseTenant removes a tenant's events, models, locks and dead letters, beside live traffic, and rebuilds the projections
// that all tenants share. It finishes as [Engine.Redact] does. An event that is appended afterwards starts the tenant afresh.
// If it is interrupted, a running engine finishes it after 5 s, and so does calling it again.
//
// It returns the shared projections that cannot be rebuilt now, and so may still hold the
// tenant's data. [Status.Erasure] says why. A tenanted one that cannot follow is an error.
//
// Each projection loses the tenant's models in one transaction, which its delivery waits for.
// It is rebuilt too if a shared upstream has had the tenant's events, or if it has [OnReset] for its listeners' writes.
func (e *Engine) EraseTenant(ctx context.Context, tenant string) (stale []string, err error) {
	return engine.Eraser{Engine: e.core()}.EraseTenant(ctx, tenant)
}
