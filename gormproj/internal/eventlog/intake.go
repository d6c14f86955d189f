package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// A tracked table's rows are taken in without a lock on any of them. The head's lock keeps the log still, and one statement reads
// the table, the outbox and the log. A change that it sees is in the log already, or else in the outbox, and then its row is
// left out. One that it does not see is numbered later. So nothing that it logs comes after a newer state of the same row.

// isRow is the condition that an entry's Kind IsRow.
var isRow = fmt.Sprint("kind >= ", Changed)

// Table compares one of the app's tables with what the log has of it. Its methods need a transaction that has called PrepareRows.
type Table struct {
	log     *Log
	capture dialect.Capture
	// key is the capture's, in the order of its index.
	key []string
	row dialect.RowSQL
	// name is that of its events, as SQL, and from its own with the alias t.
	name, from string
}

// Table returns the one with the capture.
func (l *Log) Table(c dialect.Capture, key []string) Table {
	return Table{l, c, key, l.db.Dialect.RowSQL(c, "t"), l.db.Syntax.Literal(c.Name), dialect.Quote(c.Table) + " t"}
}

// Range has the rows whose keys lie between those of two images. An empty one sets no bound.
type Range struct{ After, Through string }

func (t Table) condition(r Range) (condition string, args arguments, err error) {
	condition = "1 = 1"
	for _, bound := range []struct{ operator, payload string }{{">", r.After}, {"<=", r.Through}} {
		if bound.payload == "" {
			continue
		}
		image, err := t.log.db.Syntax.ParseImage(bound.payload)
		if err != nil {
			return "", nil, err
		}
		condition += fmt.Sprintf(" AND (%s) %s (%s)", dialect.ColumnsOf("t", t.key), bound.operator, dialect.Params(len(args)+1, len(t.key)))
		for _, cell := range image.Only(t.key) {
			args = append(args, cell.Value)
		}
	}
	return condition, args, nil
}

// Next returns the range of so many rows after a bound. If there are fewer, it has no end.
func (t Table) Next(ctx context.Context, tx dialect.Querier, after string, rows int) (Range, error) {
	r := Range{After: after}
	condition, args, err := t.condition(r)
	if err != nil {
		return r, err
	}
	key := dialect.ColumnsOf("t", t.key)
	err = dialect.One(ctx, tx, fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d) t",
		t.row.Deletion, dialect.ColumnsOf("t", t.capture.Identity()), t.from, condition, key, rows-1), args, &r.Through)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return r, err
}

// Count returns how many rows the table has.
func (t Table) Count(ctx context.Context, tx dialect.Querier) (rows int64, err error) {
	err = dialect.One(ctx, tx, "SELECT count(*) FROM "+t.from, nil, &rows)
	return rows, err
}

// HasNullKey reports whether one of them has a null in its key, and so lies in no Range.
func (t Table) HasNullKey(ctx context.Context, tx dialect.Querier) (has bool, err error) {
	isNull := dialect.JoinColumns(t.key, " OR ", func(_, quoted string) string { return "t." + quoted + " IS NULL" })
	err = dialect.One(ctx, tx, "SELECT EXISTS (SELECT 1 FROM "+t.from+" WHERE "+isNull+")", nil, &has)
	return has, err
}

// HasTenant reports whether one of its rows is the tenant's.
func (t Table) HasTenant(ctx context.Context, tx dialect.Querier, name string) (has bool, err error) {
	err = dialect.One(ctx, tx, fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE %s = $1)", t.from, t.row.Tenant), []any{tenantColumn(name)}, &has)
	return has, err
}

// sameRow is the condition that the entry e is of the row with the alias. Only the aggregate's index can serve it.
func sameRow(alias, name string) string {
	return fmt.Sprintf("e.aggregate = %[1]s.aggregate AND e.name || '' = %[2]s AND coalesce(e.tenant, '') = coalesce(%[1]s.tenant, '')", alias, name)
}

// notWaiting is the condition that the outbox has no change of the row r. The same key in another tenant is another row.
func (t Table) notWaiting() string {
	// Both databases look one text up at once, whereas for a pair that is absent they may read the whole list.
	identity := func(alias string) string {
		return fmt.Sprintf("length(%[1]s.aggregate) || ':' || %[1]s.aggregate || coalesce(%[1]s.tenant, '')", alias)
	}
	return fmt.Sprintf("%s NOT IN (SELECT %s FROM gormproj_outbox o WHERE o.name = %s)", identity("r"), identity("o"), t.name)
}

// differing returns a query for the rows whose payload is not the latest that was logged.
func (t Table) differing(r Range) (query string, args arguments, err error) {
	condition, args, err := t.condition(r)
	// The limit keeps each expression from being evaluated wherever it is used.
	rows := fmt.Sprintf("SELECT %s AS aggregate, %s AS tenant, %s AS metadata, %s AS payload FROM %s WHERE %s AND %s ORDER BY %s LIMIT %d",
		t.row.Aggregate, t.row.Tenant, t.row.Metadata, t.row.State, t.from, condition, t.row.Present, dialect.ColumnsOf("t", t.key), math.MaxInt32)
	return fmt.Sprintf("SELECT r.* FROM (%s) r WHERE %s AND r.payload <> coalesce((%s), '')", rows, t.notWaiting(), t.latest()), args, err
}

// latest is a query for the payload that was last logged of the row r.
func (t Table) latest() string {
	return "SELECT e.payload FROM gormproj_events e WHERE " + sameRow("r", t.name) + " ORDER BY e.position + 0 DESC LIMIT 1"
}

// Differs reports whether TakeIn would log anything.
func (t Table) Differs(ctx context.Context, tx dialect.Querier, r Range) (differs bool, err error) {
	query, args, err := t.differing(r)
	if err == nil {
		err = dialect.One(ctx, tx, "SELECT EXISTS ("+query+")", args, &differs)
	}
	return differs, err
}

// EachDiffering calls fn with the payload of each row that TakeIn would log, and with the logged one, or "".
func (t Table) EachDiffering(ctx context.Context, tx dialect.Querier, r Range, fn func(stored, logged string)) error {
	query, args, err := t.differing(r)
	if err != nil {
		return err
	}
	var stored, logged string
	return dialect.Each(ctx, tx, "SELECT r.payload, coalesce(("+t.latest()+"), '') FROM ("+query+") r", args, []any{&stored, &logged}, func() error {
		fn(stored, logged)
		return nil
	})
}

// TakeIn logs the rows that differ, and returns how many and the new head. It locks the log's head, so commit promptly.
func (t Table) TakeIn(ctx context.Context, tx *database.Tx, r Range, kind Kind) (logged, head int64, err error) {
	query, args, err := t.differing(r)
	if err != nil {
		return 0, 0, err
	}
	before, err := lockHead(ctx, tx)
	if err != nil {
		return 0, 0, err
	}
	n := len(args)
	result, err := tx.ExecContext(ctx, fmt.Sprintf(`WITH found AS (%s)
		INSERT INTO gormproj_events (position, id, name, aggregate, tenant, source, kind, time_us, traceparent, metadata, payload)
		SELECT CAST($%d AS bigint) + n, CAST($%d AS text) || (100000 + n), %s, aggregate, tenant, '', %d, CAST($%d AS bigint), '', metadata, payload
		FROM (SELECT row_number() OVER () AS n, found.* FROM found) numbered`, query, n+1, n+2, t.name, kind, n+3),
		append(args, before.position, uuid.Must(uuid.NewV7()).String()+"-", time.Now().UnixMicro())...)
	if err == nil {
		logged, err = result.RowsAffected()
	}
	if err != nil || logged == 0 {
		return 0, before.position, err
	}
	return logged, before.position + logged, t.log.advance(ctx, tx, before.position+logged)
}

// Vanished returns the positions of up to so many rows' latest states, where the table lacks the row. It reads all of both.
func (t Table) Vanished(ctx context.Context, tx dialect.Querier, most int) (positions []int64, err error) {
	first, err := FirstNamed(ctx, tx, t.capture.Name)
	if err != nil || first == 0 {
		return nil, err
	}
	query := fmt.Sprintf(`SELECT g.position FROM (
			SELECT max(position) AS position FROM (
				SELECT aggregate, tenant, position FROM gormproj_events WHERE position >= $1 AND name = %[1]s
				UNION ALL SELECT %[2]s, %[3]s, NULL FROM %[4]s WHERE %[5]s
				UNION ALL SELECT aggregate, tenant, NULL FROM gormproj_outbox WHERE name = %[1]s) everywhere
			GROUP BY aggregate, tenant HAVING count(position) = count(*)) g
		WHERE (SELECT substr(payload, 1, 1) FROM gormproj_events e WHERE e.position = g.position) <> '%[6]s' LIMIT %[7]d`,
		t.name, t.row.Aggregate, t.row.Tenant, t.from, t.row.Present, dialect.Deletion, most)
	positions, err = dialect.All[int64](ctx, tx, query, first)
	slices.Sort(positions)
	return positions, err
}

// LogDeletions follows Vanished. It leaves out the rows that have been logged since, and returns as TakeIn does.
func (t Table) LogDeletions(ctx context.Context, tx *database.Tx, positions []int64) (logged, head int64, err error) {
	before, err := lockHead(ctx, tx)
	if err != nil {
		return 0, 0, err
	}
	var e Entry
	var deletions []Arrival
	query := fmt.Sprintf(`SELECT r.aggregate, r.metadata, r.payload FROM gormproj_events r WHERE r.position IN (%s) AND %s
		AND NOT EXISTS (SELECT 1 FROM gormproj_events e WHERE %s AND e.position + 0 > r.position) ORDER BY r.position`, numbers(positions), t.notWaiting(), sameRow("r", t.name))
	err = dialect.Each(ctx, tx, query, nil, []any{&e.Aggregate, &e.Metadata, &e.Payload}, func() error {
		image, err := t.log.db.Syntax.ParseImage(e.Payload)
		e.Payload = t.log.db.Syntax.FormatImage(dialect.Image{Mark: dialect.Deletion, Cells: image.Only(t.capture.Identity())})
		e.ID, e.Name, e.Kind, e.Micros, e.Source = uuid.Must(uuid.NewV7()).String(), t.capture.Name, TakenIn, time.Now().UnixMicro(), new("")
		deletions = append(deletions, Arrival{Entry: e})
		return err
	})
	logged = int64(len(deletions))
	if err != nil || logged == 0 {
		return 0, before.position, err
	}
	return logged, before.position + logged, t.log.insertAfter(ctx, tx, before.position, deletions)
}
