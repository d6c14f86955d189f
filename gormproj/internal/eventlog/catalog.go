package eventlog

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// gormproj_catalog says which names and forms the log has, and where, so that nobody need search it for them.

// Span holds the events of one name and form: either the published ones, or all others. Some may have been deleted.
type Span struct {
	Name        string
	Form        int64
	Published   bool
	First, Last int64
}

// Catalog has the spans of a log.
type Catalog []Span

// Permanent returns those of the appended and imported events that the range (after, through] may have.
func (c Catalog) Permanent(after, through int64) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(s Span) bool { return s.Published || s.Last <= after || s.First > through || after >= through })
}

// Named returns those with one of the names.
func (c Catalog) Named(names ...string) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(s Span) bool { return !slices.Contains(names, s.Name) })
}

// catalogued is SQL for the last position that gormproj_catalog covers.
const catalogued = "(SELECT coalesce(max(last_position), 0) FROM gormproj_catalog)"

// uncatalogued is a query for the spans of the events after that.
const uncatalogued = `SELECT name, coalesce(form, 0) AS form, kind = 1 AS published, min(position) AS first_position, max(position) AS last_position
	FROM gormproj_events WHERE position > ` + catalogued + ` AND position <= ` + HeadSQL + ` GROUP BY 1, 2, 3`

// ReadCatalog returns the whole log's, sorted by name. It takes time by the events since UpdateCatalog.
func ReadCatalog(ctx context.Context, q dialect.Querier) (Catalog, error) {
	return readSpans(ctx, q, `SELECT name, form, published, min(first_position), max(last_position)
		FROM (SELECT * FROM gormproj_catalog UNION ALL `+uncatalogued+`) spans GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`)
}

// Unnumbered returns the names and forms that wait in the outbox, as spans without positions.
func Unnumbered(ctx context.Context, q dialect.Querier) (Catalog, error) {
	return readSpans(ctx, q, "SELECT DISTINCT name, coalesce(form, 0), kind = 1, 0, 0 FROM gormproj_outbox")
}

func readSpans(ctx context.Context, q dialect.Querier, query string) (c Catalog, err error) {
	var s Span
	err = dialect.Each(ctx, q, query, nil, []any{&s.Name, &s.Form, &s.Published, &s.First, &s.Last}, func() error {
		c = append(c, s)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the log's catalog: %w", err)
	}
	return c, nil
}

// CatalogLag is how many events may stay out of the stored catalog, as reading them takes only milliseconds.
const CatalogLag = 4096

// UpdateCatalog stores the spans of the newest events, if those are more than lag.
func (l *Log) UpdateCatalog(ctx context.Context, lag int64) error {
	var behind int64
	if err := dialect.One(ctx, l.db, "SELECT "+HeadSQL+" - "+catalogued, nil, &behind); err != nil || behind <= lag {
		return err
	}
	spans, err := readSpans(ctx, l.db, uncatalogued+" ORDER BY 1, 2, 3") // outside the transaction, which may hold the only write lock
	if err != nil {
		return err
	}
	return l.db.Atomically(ctx, func(tx *database.Tx) error { return addSpans(ctx, tx, spans) })
}

func addSpans(ctx context.Context, tx *database.Tx, spans Catalog) error {
	for _, s := range spans {
		_, err := tx.ExecContext(ctx, `INSERT INTO gormproj_catalog AS c VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name, form, published) DO UPDATE SET
			first_position = CASE WHEN excluded.first_position < c.first_position THEN excluded.first_position ELSE c.first_position END,
			last_position = CASE WHEN excluded.last_position > c.last_position THEN excluded.last_position ELSE c.last_position END`,
			s.Name, s.Form, s.Published, s.First, s.Last)
		if err != nil {
			return fmt.Errorf("write the log's catalog: %w", err)
		}
	}
	return nil
}

// movedNames returns the names of those forms under which the log may have events with an aggregate id from somewhere else.
func movedNames(ctx context.Context, q dialect.Querier, forms []event.Form) (names []string, err error) {
	var name, aggregate string
	var args arguments
	wanted := make([]string, len(forms))
	for i, f := range forms {
		wanted[i] = f.Name
	}
	// An event without a form may have had any. The first test is usually false for all rows.
	query := `SELECT name, aggregate FROM gormproj_forms f WHERE ` + in(&args, "name", wanted) + ` AND aggregate <> '' AND CASE
		WHEN NOT EXISTS (SELECT 1 FROM gormproj_forms o WHERE o.name = f.name AND o.aggregate NOT IN (f.aggregate, '')) THEN false
		WHEN EXISTS (SELECT 1 FROM gormproj_catalog c WHERE c.name = f.name AND c.form IN (f.id, 0)) THEN true
		ELSE EXISTS (SELECT 1 FROM gormproj_events e WHERE e.position > ` + catalogued + ` AND e.name = f.name AND coalesce(e.form, 0) IN (f.id, 0)) END`
	err = dialect.Each(ctx, q, query, args, []any{&name, &aggregate}, func() error {
		if slices.ContainsFunc(forms, func(own event.Form) bool { return own.Name == name && own.Aggregate != aggregate }) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the events' forms: %w", err)
	}
	return names, nil
}
