package dialect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
)

// Quote makes an identifier of name, which may be qualified by a schema.
func Quote(name string) string {
	return `"` + strings.NewReplacer(`"`, `""`, `.`, `"."`).Replace(name) + `"`
}

// Names lists columns for use in a statement.
func Names(columns []Column) string {
	return list(len(columns), func(i int) string { return Quote(columns[i].Name) })
}

// Params lists n parameters, of which the first is numbered first.
func Params(first, n int) string {
	return list(n, func(i int) string { return fmt.Sprint("$", first+i) })
}

func list(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// statementBytes bounds a statement's values, of which the driver makes several copies.
const statementBytes = 2 << 20

// chunks splits values into runs of whole rows of the given width, each for one statement.
func chunks(values []any, width, maxRows int) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		first, bytes := 0, 0
		for i, value := range values {
			switch v := value.(type) {
			case string:
				bytes += len(v)
			case []byte:
				bytes += len(v)
			}
			end := i + 1
			if end == len(values) || end-first == maxRows*width || bytes > statementBytes && end%width == 0 {
				if !yield(values[first:end:end]) {
					return
				}
				first, bytes = end, 0
			}
		}
	}
}

// insert builds an upsert around source, which yields its rows.
func (t Table) insert(source string) string {
	statement := fmt.Sprintf("INSERT INTO %s (%s) %s", Quote(t.Name), Names(t.Columns), source)
	if len(t.Key) == 0 {
		return statement
	}
	updated := t.Columns[len(t.Key):]
	if t.RewriteKey {
		updated = t.Columns
	}
	var updates []string
	for _, column := range updated {
		updates = append(updates, fmt.Sprintf("%[1]s = excluded.%[1]s", Quote(column.Name)))
	}
	action := "NOTHING"
	if len(updates) > 0 {
		action = "UPDATE SET " + strings.Join(updates, ", ")
	}
	return fmt.Sprintf("%s ON CONFLICT (%s) DO %s", statement, Names(t.Key), action)
}

// Check fails if an Upsert could not work. It writes nothing.
func (t Table) Check(ctx context.Context, q Querier) error {
	plan, err := q.QueryContext(ctx, "EXPLAIN "+t.insert(fmt.Sprintf("SELECT %s FROM %s WHERE false", Names(t.Columns), Quote(t.Name))))
	if err != nil {
		return err
	}
	return errors.Join(plan.Close(), plan.Err())
}

// Exec runs statements in order, passing over the empty ones.
func Exec(ctx context.Context, q Querier, statements ...string) error {
	for _, statement := range statements {
		if statement == "" {
			continue
		}
		if _, err := q.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Each runs a query and calls row for each result, after scanning it into targets.
func Each(ctx context.Context, q Querier, query string, args, targets []any, row func() error) error {
	if pool, ok := q.(Pool); ok {
		return pool.Borrow(ctx, func(q Querier) error { return Each(ctx, q, query, args, targets, row) })
	}
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // rows.Err tells the same
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// One scans a query's only row into targets, or returns sql.ErrNoRows.
func One(ctx context.Context, q Querier, query string, args []any, targets ...any) error {
	missing := sql.ErrNoRows
	if err := Each(ctx, q, query, args, targets, func() error { missing = nil; return nil }); err != nil {
		return err
	}
	return missing
}

// references groups rows of (constraint, table, from, to).
func references(ctx context.Context, q Querier, query, target string) ([]Reference, error) {
	var found []Reference
	var last, constraint, table string
	var from, to Column
	err := Each(ctx, q, query, []any{target}, []any{&constraint, &table, &from.Name, &to.Name}, func() error {
		if constraint != last {
			found, last = append(found, Reference{Table: table}), constraint
		}
		r := &found[len(found)-1]
		r.From, r.To = append(r.From, from), append(r.To, to)
		return nil
	})
	return found, err
}
