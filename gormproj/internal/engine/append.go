package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
)

// Record is an event on its way into the log. Only an imported one brings its own ID and Time.
type Record struct {
	ID       string
	Time     time.Time
	Event    any
	Metadata map[string]any
}

// Write stores the records in tx's transaction: all of them or, if one is refused, none.
func Write(tx *gorm.DB, kind eventlog.Kind, records []Record) error {
	if tx == nil || tx.Config == nil || pluginOf(tx) == nil || pluginOf(tx).appender.Load() == nil {
		return errors.New("this *gorm.DB has no engine: call gormproj.New on it, or add fxmodule.Module")
	}
	if tx.Error != nil {
		return tx.Error
	}
	e, ctx := pluginOf(tx).appender.Load(), tx.Statement.Context
	if inListener, liveOnly := fold.Caller(ctx); inListener && !liveOnly {
		return errors.New("a rebuild would run this listener, and add the event again: mark the listener IgnoreOnRebuild")
	}
	carried, err := event.EncodeMetadata(event.MergedMetadata(ctx, nil))
	if err != nil {
		return err
	}
	now, origin := e.config.Now().UnixMicro(), ""
	if tracer := e.env.Tracer(); tracer != nil {
		origin = tracer.Origin(ctx)
	}
	entries := make([]eventlog.Entry, len(records))
	for i, r := range records {
		entry := eventlog.Entry{ID: r.ID, Kind: kind, Micros: now, Trace: origin, Metadata: carried}
		if kind == eventlog.Imported {
			entry.Micros, err = r.Time.UnixMicro(), checkImported(r)
		} else {
			entry.ID = uuid.Must(uuid.NewV7()).String()
		}
		if err == nil && len(r.Metadata) > 0 {
			entry.Metadata, err = event.EncodeMetadata(event.MergedMetadata(ctx, r.Metadata))
		}
		if err == nil {
			entry.Encoded, err = e.env.Registry.Encode(r.Event)
		}
		if entries[i] = entry; err != nil && len(records) > 1 {
			return fmt.Errorf("number %d of %d: %w", i+1, len(records), err)
		} else if err != nil {
			return err
		}
	}
	return e.writer.Write(tx, entries)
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
