package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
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

// members are those of a JSON object, as they are written.
type members map[string]json.RawMessage

// membersOf returns nil unless the document is an object. Empty metadata counts as one.
func membersOf(document string) (m members) {
	if json.Unmarshal([]byte(cmp.Or(document, "{}")), &m) != nil {
		return nil
	}
	return m
}

func (m members) String() string {
	encoded, _ := json.Marshal(m) //nolint:errchkjson // the values were decoded from JSON
	return string(encoded)
}

// copyFrom gives the member the value that it has in the other object, or none.
func (m members) copyFrom(other members, name string) {
	if value, found := other[name]; found {
		m[name] = value
	} else {
		delete(m, name)
	}
}

// differing returns the names of the members that only one has, or that differ in value.
func (m members) differing(other members) (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(m)), slices.Collect(maps.Keys(other))) {
		if !sameValue(m[name], other[name]) {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func sameValue(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) || a == nil || b == nil {
		return bytes.Equal(a, b)
	}
	return reflect.DeepEqual(decodeExactly(string(a)), decodeExactly(string(b)))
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
	var cause string
	_ = json.Unmarshal(own[event.CauseKey], &cause) // any other value names no event
	if cause != i.cause || i.tenant != "" && i.tenant != tenant.OfMetadata(metadata) {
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

// refuseErased is for a cause that the log lacks. That may also have been pruned, or be another database's.
func refuseErased(ctx context.Context, tx dialect.Querier, tenantName string) error {
	erased, err := WasErased(ctx, tx, TenantHash(tenantName))
	if erased {
		return errors.New("the event that is being handled has been erased with its tenant")
	}
	return err
}

// heirs calls fn with the rows of the log or the outbox that the changes may concern, each with its key and its new metadata.
func heirs(ctx context.Context, tx *database.Tx, table, key string, changes []inheritance, fn func(key int64, metadata string) error) error {
	cause, hasCause := CauseSQL(tx.DB.Syntax, "metadata")
	args := make([]any, len(changes))
	wanted := dialect.List(len(changes), func(i int) string {
		args[i], _ = event.EncodeMetadata(map[string]any{event.CauseKey: changes[i].cause}) // a stored id is text
		same, _ := CauseSQL(tx.DB.Syntax, "CAST("+dialect.Params(i+1, 1)+" AS text)")
		return same
	})
	type row struct {
		key      int64
		metadata string
	}
	var rows []row
	var r row
	query := fmt.Sprintf("SELECT %s, metadata FROM %s WHERE %s AND %s IN (%s)%s", key, table, hasCause, cause, wanted, tx.DB.Syntax.Lock)
	read := func() error {
		return dialect.Each(ctx, tx, query, args, []any{&r.key, &r.metadata}, func() error { rows = append(rows, r); return nil })
	}
	var err error
	if table == "gormproj_outbox" { // which has no such index, and PostgreSQL would compile a scan that it was told to avoid
		err = read()
	} else {
		err = tx.DB.Dialect.UsingIndexes(ctx, tx, read)
	}
	for _, r := range rows {
		edited := r.metadata
		for _, change := range changes {
			edited = change.applyTo(edited)
		}
		if err == nil && edited != r.metadata {
			err = fn(r.key, edited)
		}
	}
	return err
}
