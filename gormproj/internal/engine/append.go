package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/host"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Record is an event to be written. ID and Time are used only for imported events.
type Record struct {
	ID       string
	Time     time.Time
	Event    any
	Metadata map[string]any
}

// Write stores the records in tx's transaction. If one is invalid, it stores none.
func Write(tx *gorm.DB, kind eventlog.Kind, records []Record) error {
	e := appenderOf(tx)
	if e == nil {
		return errors.New("this *gorm.DB has no engine: call gormproj.New on it, or add fxmodule.Module")
	}
	if tx.Error != nil {
		return tx.Error
	}
	ctx := tx.Statement.Context
	if inListener, liveOnly := host.InListener(ctx); inListener && !liveOnly {
		return errors.New("a rebuild would run this listener, and add the event again: mark the listener IgnoreOnRebuild or, if this is a Mirror's write, append from such a listener instead")
	}
	if read.Folding(ctx) != nil {
		return errors.New("this listener is being run for a read, which writes nothing: append from a listener that does not take the model")
	}
	carried := metadataFor(tx)
	metadata, err := carried.Encode(nil)
	if err != nil {
		return err
	}
	shared := eventlog.Entry{Kind: kind, Micros: e.config.Now().UnixMicro(), Metadata: metadata}
	if tracer := e.env.Tracer(); tracer != nil {
		shared.Trace = tracer.Origin(ctx)
	}
	entries, scope := make([]eventlog.Entry, len(records)), tenant.ScopeOf(ctx)
	for i, r := range records {
		entries[i], err = e.encode(r, shared, carried)
		if err == nil && scope.Confined() && scope.Forbids(entries[i].Tenant()) {
			err = errors.New("its metadata names another tenant than WithTenant does")
		}
		if err != nil && len(records) > 1 {
			return fmt.Errorf("number %d of %d: %w", i+1, len(records), err)
		}
		if err != nil {
			return err
		}
	}
	return e.writer.Write(tx, entries, carried.Cause, e.locker.Load())
}

// appenderOf returns the engine that appends for db, or nil.
func appenderOf(db *gorm.DB) *Engine {
	if installed := installationOf(db); installed != nil {
		return installed.appender.Load()
	}
	return nil
}

// metadataFor returns the metadata for the events appended in tx. In a listener's transaction the causing
// event comes from the listener's own context, even if the app gave tx another one.
func metadataFor(tx *gorm.DB) event.Carried {
	carried := event.CarriedBy(tx.Statement.Context)
	if listener, inListener := database.ListenerContext(tx); inListener {
		carried.Cause = event.CarriedBy(listener).Cause
	}
	return carried
}

// encode returns r's log entry. entry has the fields that are common to all records of one Write.
func (e *Engine) encode(r Record, entry eventlog.Entry, carried event.Carried) (_ eventlog.Entry, err error) {
	if entry.Kind == eventlog.Imported {
		if err := checkImported(r); err != nil {
			return entry, err
		}
		entry.ID, entry.Micros = r.ID, r.Time.UnixMicro()
	} else {
		entry.ID = uuid.Must(uuid.NewV7()).String()
	}
	if len(r.Metadata) > 0 {
		entry.OwnKeys = slices.Sorted(maps.Keys(r.Metadata))
		entry.Metadata, err = carried.Encode(r.Metadata)
		if err != nil {
			return entry, err
		}
	}
	entry.Encoded, err = e.env.Registry.Encode(r.Event)
	if err != nil {
		return entry, err
	}
	return entry, cmp.Or(e.checkTenant(entry), e.checkShared(entry))
}

func checkImported(r Record) error {
	if err := event.CheckName(r.ID); err != nil {
		return fmt.Errorf("the record's ID %w", err)
	}
	if r.Time.IsZero() {
		return fmt.Errorf("record %q has no Time: give it the time at which it happened", r.ID)
	}
	return nil
}
