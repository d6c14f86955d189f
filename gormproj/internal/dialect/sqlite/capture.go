package sqlite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// Any program that writes the table runs the triggers with its own SQLite, so they use no recent function.

// maxRowBytes keeps a row's image within SQLite's limit of 1 GB for a text, beyond which the app's write would fail.
const maxRowBytes = 128 << 20

func (capturer) PrepareRows(context.Context, dialect.Querier) error { return nil }

func (capturer) RowSQL(c dialect.Capture, alias string) dialect.RowSQL {
	text := func(_, quoted string) string { return "ifnull(CAST(" + alias + "." + quoted + " AS text), '')" }
	asJSON := func(name, quoted string) string { return "json_quote(" + text(name, quoted) + ")" }
	size := dialect.JoinColumns(c.Columns, " + ", func(_, quoted string) string { return "ifnull(length(CAST(" + alias + "." + quoted + " AS blob)), 0)" })
	row := dialect.RowSQL{
		Aggregate: dialect.JoinColumns(c.Key, "", text), Tenant: "NULL", Metadata: "''",
		State: fmt.Sprintf("CASE WHEN %s > %d THEN %s ELSE %s END",
			size, maxRowBytes, imageSQL(dialect.TooLarge, alias, c.Identity()), imageSQL(dialect.State, alias, c.Columns)),
		Deletion: imageSQL(dialect.Deletion, alias, c.Identity()),
		Present:  c.PresentSQL(alias, func(n int64) string { return strconv.FormatInt(n, 10) }),
	}
	if len(c.Key) > 1 {
		row.Aggregate = "('[' || " + dialect.JoinColumns(c.Key, " || ',' || ", asJSON) + " || ']')"
	}
	if tenant := dialect.QuoteColumn(c.Tenant); c.Tenant != "" {
		row.Tenant = "nullif(" + text("", tenant) + ", '')"
		row.Metadata = `('{"tenant-id":' || ` + asJSON("", tenant) + ` || '}')`
	}
	return row
}

// rowID rises, which keeps the inserts into the index on ids together.
const rowID = "printf('%x-', " + now + ") || hex(randomblob(10))"

// triggers writes the statements for one capture. Each is on one line, as in RecordDeletions.
type triggers struct {
	dialect.Capture
	prefix, table string
}

func triggersOf(c dialect.Capture) triggers {
	return triggers{c, dialect.CapturePrefix(c.Name), dialect.QuoteColumn(c.Table)}
}

// create returns the statements by the names of what they make. The drivers compile a trigger with
// each statement that may fire it, so the work for a changed key has one of its own, which most updates leave out.
func (t triggers) create(d describedTable) map[string]string {
	all, clashes := map[string]string{}, d.clashes(t.Capture)
	add := func(suffix, when, body string) {
		all[t.prefix+suffix] = fmt.Sprintf("CREATE TRIGGER %s%s %s BEGIN %s; END", t.prefix, suffix, when, body)
	}
	leaving := slices.Concat(t.Identity(), slices.Sorted(maps.Keys(t.Flags)))
	of := " OF " + dialect.JoinColumns(leaving, ", ", func(_, quoted string) string { return quoted }) + ", rowid, oid, _rowid_"
	if slices.ContainsFunc(leaving, func(column string) bool { return slices.Contains(d.generated, strings.ToLower(column)) }) {
		of = ""
	}
	wasPresent := capturer{}.RowSQL(t.Capture, "OLD").Present
	add("_insert", "AFTER INSERT ON "+t.table, t.logState())
	add("_update", "AFTER UPDATE ON "+t.table+" WHEN "+anyChanged(t.Columns), t.logState())
	add("_vacate", "AFTER UPDATE"+of+" ON "+t.table+" WHEN "+wasPresent+" AND ("+anyChanged(leaving)+")", t.logDeletion("OLD", ""))
	add("_delete", "AFTER DELETE ON "+t.table+" "+t.Comment()+" WHEN "+wasPresent, t.logDeletion("OLD", ""))
	if len(clashes) == 0 {
		return all
	}
	// REPLACE removes the rows that a new one clashes with, and fires no trigger for them.
	noted, identity := t.prefix+"_clashes", dialect.ColumnsOf(t.table, t.Identity())
	all[noted] = fmt.Sprintf("CREATE TABLE %s (%s)", noted, dialect.JoinColumns(t.Identity(), ", ", func(_, quoted string) string { return quoted }))
	isPresent := capturer{}.RowSQL(t.Capture, t.table).Present
	var notes []string
	for _, clash := range clashes {
		notes = append(notes, fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s WHERE %s AND %s", noted, identity, t.table, clash, isPresent))
	}
	// A row that is itself updated or deleted has its own trigger.
	note, forgetOld := strings.Join(notes, "; "), "DELETE FROM "+noted+" WHERE "+sameValues(t.Identity(), noted, "OLD")
	add("_before_insert", "BEFORE INSERT ON "+t.table, note)
	add("_before_update", "BEFORE UPDATE ON "+t.table, note+"; "+forgetOld)
	eachNoted := " FROM (SELECT DISTINCT * FROM " + noted + ") c" // a row may clash on several indexes
	for _, write := range []string{"INSERT", "UPDATE"} {
		add("_after_"+strings.ToLower(write), "AFTER "+write+" ON "+t.table, t.logDeletion("c", eachNoted)+"; DELETE FROM "+noted)
	}
	add("_after_delete", "AFTER DELETE ON "+t.table, forgetOld)
	return all
}

func anyChanged(columns []string) string {
	return dialect.JoinColumns(columns, " OR ", func(_, quoted string) string { return "NEW." + quoted + " IS NOT OLD." + quoted + " COLLATE BINARY" })
}

// sameValues compares by the columns' own collations, and so can use their index.
func sameValues(columns []string, a, b string) string {
	return dialect.JoinColumns(columns, " AND ", func(_, quoted string) string { return a + "." + quoted + " IS " + b + "." + quoted })
}

// logState reads the row from the table, as the app's own triggers may have changed it again.
func (t triggers) logState() string {
	row := capturer{}.RowSQL(t.Capture, "t")
	insert, values := t.OutboxRow(&syntax, rowID, row.Aggregate, row.Tenant, row.Metadata, row.State)
	return fmt.Sprintf("%s SELECT %s FROM %s t WHERE %s AND %s", insert, values, t.table, sameValues(t.Key, "t", "NEW"), row.Present)
}

// logDeletion does nothing if the table has such a row again.
func (t triggers) logDeletion(alias, from string) string {
	row, gone := capturer{}.RowSQL(t.Capture, "t"), capturer{}.RowSQL(t.Capture, alias)
	insert, values := t.OutboxRow(&syntax, rowID, gone.Aggregate, gone.Tenant, gone.Metadata, gone.Deletion)
	return fmt.Sprintf("%s SELECT %s%s WHERE NOT EXISTS (SELECT 1 FROM %s t WHERE %s AND %s = %s COLLATE BINARY AND %s IS %s AND %s)",
		insert, values, from, t.table, sameValues(t.Key, "t", alias), row.Aggregate, gone.Aggregate, row.Tenant, gone.Tenant, row.Present)
}

func (s capturer) CaptureSQL(ctx context.Context, q dialect.Querier, c dialect.Capture) ([]string, error) {
	described, err := describeTable(ctx, q, c.Table)
	created := triggersOf(c).create(described)
	return append(s.ReleaseSQL(c.Name), slices.Sorted(maps.Values(created))...), err
}

// Capture has nobody to wait for, as tx has the write lock.
func (s capturer) Capture(ctx context.Context, tx dialect.Querier, c dialect.Capture, _ time.Duration) error {
	statements, err := s.CaptureSQL(ctx, tx, c)
	if err != nil {
		return err
	}
	return dialect.Exec(ctx, tx, statements...)
}

func (capturer) ReleaseSQL(name string) (statements []string) {
	prefix := dialect.CapturePrefix(name)
	for _, suffix := range strings.Fields("insert update vacate delete before_insert before_update after_insert after_update after_delete") {
		statements = append(statements, "DROP TRIGGER IF EXISTS "+prefix+"_"+suffix)
	}
	return append(statements, "DROP TABLE IF EXISTS "+prefix+"_clashes")
}

func (capturer) HasCapture(ctx context.Context, q dialect.Querier, name string) (bool, error) {
	installed, err := installedSQL(ctx, q, name)
	return len(installed) > 0, err
}

func installedSQL(ctx context.Context, q dialect.Querier, name string) (map[string]string, error) {
	var object, source string
	byName := map[string]string{}
	err := dialect.Each(ctx, q, "SELECT name, sql FROM sqlite_master WHERE name GLOB $1", []any{dialect.CapturePrefix(name) + "_*"}, []any{&object, &source}, func() error {
		byName[object] = source
		return nil
	})
	return byName, err
}
