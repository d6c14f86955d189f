package eventlog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// An event that a listener appends inherits the metadata of its cause. So a redaction of that metadata must reach it too.

// CauseSQL returns an expression for the beginning of the cause's id in some metadata, and the condition that it has one. An index has both.
func CauseSQL(s *dialect.Syntax, metadata string) (cause, hasCause string) {
	const opening = `"` + event.CauseKey + `":"`
	at := s.Find(metadata, "'"+opening+"'")
	rest := fmt.Sprintf(`substr(%s, %s + %d, 64) || '"'`, metadata, at, len(opening))
	return fmt.Sprintf("substr(%s, 1, %s)", rest, s.Find(rest, `'"'`)), at + " > 0"
}

// anyCausedSQL is the condition that the log has an event with a cause.
func anyCausedSQL(s *dialect.Syntax) string {
	cause, hasCause := CauseSQL(s, "metadata")
	return fmt.Sprintf("(SELECT min(%s) FROM gormproj_events WHERE %s) IS NOT NULL", cause, hasCause)
}

// passesOnSQL is the condition that the row of the log with the alias has inherited metadata, and has handed that on.
func passesOnSQL(s *dialect.Syntax, alias string) string {
	_, inherits := CauseSQL(s, alias+".metadata")
	cause, hasCause := CauseSQL(s, "heir.metadata")
	return fmt.Sprintf(`(%[1]s AND %[2]s.metadata LIKE '%%,%%' AND EXISTS (SELECT 1 FROM gormproj_events heir WHERE %[3]s AND %[4]s = %[2]s.id || '"'))`,
		inherits, alias, hasCause, cause)
}

// inheritance is a change to an event's metadata, for the events that it has caused.
type inheritance struct {
	cause, tenant string
	before, after members
}

func inheritanceOf(id, before, after string) inheritance {
	return inheritance{id, tenant.OfMetadata(before), membersOf(before), membersOf(after)}
}

// applyTo changes the values that some metadata has inherited. It keeps the tenant, which an event loses only by its own redaction.
func (i inheritance) applyTo(metadata string) string {
	own, changed := membersOf(metadata), false
	if causeIn(own) != i.cause || i.tenant != "" && i.tenant != tenant.OfMetadata(metadata) {
		return metadata
	}
	for _, name := range i.before.differing(i.after) {
		if name != event.CauseKey && name != tenant.MetadataKey && own[name] != nil && sameValue(own[name], i.before[name]) {
			own.copyFrom(i.after, name)
			changed = true
		}
	}
	if !changed {
		return metadata
	}
	return own.String()
}

// inheritAsStored is for a cause that may have been removed since its listener got it. Any later removal waits for tx, and so finds the entries.
func (w *Writer) inheritAsStored(ctx context.Context, tx dialect.Querier, cause *event.Cause, entries []Entry) error {
	if cause == nil || cause.Metadata == "" {
		return nil
	}
	if w.db.Dialect.OneWriter() { // this takes the write lock
		if err := w.db.Dialect.LockIDs(ctx, tx, nil); err != nil {
			return err
		}
	}
	var stored string
	err := dialect.One(ctx, tx, "SELECT metadata FROM gormproj_events WHERE position = $1 AND id = $2"+w.db.Syntax.Share, []any{cause.Position, cause.ID}, &stored)
	switch {
	case errors.Is(err, sql.ErrNoRows) && cause.Process != w.process: // it may be another database's
		return nil
	case errors.Is(err, sql.ErrNoRows):
		return refuseErased(ctx, tx, tenant.OfMetadata(cause.Metadata))
	case err != nil:
		return fmt.Errorf("read the event that is being handled: %w", err)
	case stored == cause.Metadata:
		return nil
	}
	change := inheritanceOf(cause.ID, cause.Metadata, stored)
	for i := range entries {
		entries[i].Metadata = change.applyTo(entries[i].Metadata)
	}
	return nil
}

// refuseErased is for a cause that the log lacks. That may also have been pruned.
func refuseErased(ctx context.Context, tx dialect.Querier, tenantName string) error {
	erased, err := WasErased(ctx, tx, TenantHash(tenantName))
	if erased {
		return errors.New("the event that is being handled has been erased with its tenant")
	}
	return err
}

// caused is a row of the log or of the outbox, with its position or its seq.
type caused struct {
	key                int64
	id, name, metadata string
}

// causesPerQuery bounds the length of one query.
const causesPerQuery = 50

// causedBy locks and returns the rows of the log, or else of the outbox, that may have one of the ids as their cause.
func causedBy(ctx context.Context, tx *database.Tx, inLog bool, ids []string) (rows []caused, err error) {
	syntax := tx.DB.Syntax
	cause, hasCause := CauseSQL(syntax, "metadata")
	var row caused
	key, table, order := "position", "gormproj_events", ""
	if !inLog { // the outbox has no index on the cause. Its key's index spares a scan of the pages that a burst has left empty.
		key, table, order = "seq", "gormproj_outbox", " ORDER BY seq"
	}
	err = tx.DB.Dialect.UsingIndexes(ctx, tx, func() error {
		for chunk := range slices.Chunk(ids, causesPerQuery) {
			args := make([]any, len(chunk))
			wanted := dialect.List(len(chunk), func(i int) string {
				args[i], _ = event.EncodeMetadata(map[string]any{event.CauseKey: chunk[i]}) // a stored id is text
				same, _ := CauseSQL(syntax, "CAST("+dialect.Params(i+1, 1)+" AS text)")
				return same
			})
			query := fmt.Sprintf("SELECT %s, id, name, metadata FROM %s WHERE %s AND %s IN (%s)%s", key, table, hasCause, cause, wanted, order+syntax.Lock)
			err := dialect.Each(ctx, tx, query, args, []any{&row.key, &row.id, &row.name, &row.metadata}, func() error { rows = append(rows, row); return nil })
			if err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}

// causeIn returns the id of the cause that some metadata names, or "".
func causeIn(metadata members) (id string) {
	_ = json.Unmarshal(metadata[event.CauseKey], &id) // any other value names no event
	return id
}
