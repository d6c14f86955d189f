package dialect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
)

// Querier runs statements, in a transaction or not.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// Pool is a Querier that limits how many connections it uses. The function Each runs its query within Borrow.
type Pool interface {
	Querier
	// Borrow waits for the right to use one connection, which lasts until use returns.
	Borrow(ctx context.Context, use func(Querier) error) error
	// ReadBulk is Borrow for queries that give many rows within a short time. read must run them with the
	// context that it is given. Where cancelling is costly, only the wait for a connection can be cancelled.
	ReadBulk(ctx context.Context, read func(context.Context, Querier) error) error
}

// Quote makes an identifier of name, which may be qualified by a schema.
func Quote(name string) string {
	return `"` + nameEscaper.Replace(name) + `"`
}

var nameEscaper = strings.NewReplacer(`"`, `""`, `.`, `"."`)

// Names lists columns for use in a statement.
func Names(columns []Column) string {
	return List(len(columns), func(i int) string { return Quote(columns[i].Name) })
}

// Params lists n parameters, of which the first is numbered first.
func Params(first, n int) string {
	return List(n, func(i int) string { return fmt.Sprint("$", first+i) })
}

// List joins n items with commas.
func List(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

// statementBytes bounds a statement's values, of which the driver makes several copies.
const statementBytes = 2 << 20

// Chunks splits values into groups of whole rows, each small enough for one statement. A row has width
// values.
func Chunks(values []any, width, maxRows int) iter.Seq[[]any] {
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
			full := end-first == maxRows*width || bytes > statementBytes && end%width == 0
			if full || end == len(values) {
				if !yield(values[first:end:end]) {
					return
				}
				first, bytes = end, 0
			}
		}
	}
}

// Insert builds an INSERT ... ON CONFLICT statement. source is the SELECT or VALUES that yields its rows.
func (t Table) Insert(source string) string {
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

// ExplainInsert has the database plan an Insert without running it.
func (t Table) ExplainInsert(ctx context.Context, q Querier) error {
	plan, err := q.QueryContext(ctx, "EXPLAIN "+t.Insert(fmt.Sprintf("SELECT %s FROM %s WHERE false", Names(t.Columns), Quote(t.Name))))
	if err != nil {
		return err
	}
	return errors.Join(plan.Close(), plan.Err())
}

// Exec runs statements in order. It skips empty ones.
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

// Changes runs a statement, and reports whether it wrote any row.
func Changes(ctx context.Context, q Querier, statement string, args ...any) (bool, error) {
	result, err := q.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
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
	defer func() { _ = rows.Close() }() // rows.Err returns the same error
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
	found := false
	err := Each(ctx, q, query, args, targets, func() error {
		found = true
		return nil
	})
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// All returns the values of a query for one column.
func All[T any](ctx context.Context, q Querier, query string, args ...any) (values []T, err error) {
	var value T
	err = Each(ctx, q, query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}

// ScanReferences runs a query for the foreign keys into the target table. The query returns one row for
// each pair of columns, as (constraint, table, from, to), ordered by constraint.
func ScanReferences(ctx context.Context, q Querier, query, target string) ([]Reference, error) {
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
