package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Copies is a Store for models that only the engine reads: those that a replay builds before its cutover,
// and a downstream projection's private copy of its upstream's models. All of them share the table
// gormproj_copies, so creating one needs no DDL.
type Copies struct {
	// Unsent, if set, gets the key of each copy that changes, in the same transaction.
	Unsent *Unsent

	db    *database.DB
	shape *shape.Shape
	owner string
}

var copiesTable = func() dialect.Table {
	columns := []dialect.Column{{Name: "owner", Type: "text"}, {Name: "key", Type: "text"}, {Name: "model", Type: dialect.BytesType}}
	return dialect.Table{Name: "gormproj_copies", Columns: columns, Key: columns[:2]}
}()

// NewCopies returns the store that a projection uses in one lane (live, rebuild or verify) for one stage,
// which is the projection itself or one of its upstreams.
func NewCopies(db *database.DB, s *shape.Shape, projection, lane, stage string) *Copies {
	return &Copies{db: db, shape: s, owner: ownerPrefix(projection, lane) + quoted(stage)}
}

func ownerPrefix(names ...string) (prefix string) {
	for _, name := range names {
		prefix += quoted(name) + "/"
	}
	return prefix
}

func quoted(name string) string {
	encoded, _ := json.Marshal(name) //nolint:errchkjson // a string always encodes
	return string(encoded)
}

// DropCopies deletes all of a projection's copies or, if a lane follows its name, only those of that lane.
func DropCopies(ctx context.Context, tx *database.Tx, projectionAndLane ...string) error {
	prefix := ownerPrefix(projectionAndLane...)
	return dropBetween(ctx, tx, prefix, prefix+"~")
}

func dropBetween(ctx context.Context, tx *database.Tx, after, before string) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE owner > $1 AND owner < $2", after, before)
	return err
}

// DropCopiesExcept deletes those of a projection's lane that none of the stores has. It takes no time by those that stay.
func DropCopiesExcept(ctx context.Context, tx *database.Tx, projection, lane string, kept []Store) error {
	prefix := ownerPrefix(projection, lane)
	bounds := []string{prefix, prefix + "~"}
	for _, s := range kept {
		if copies, ok := s.(*Copies); ok {
			bounds = append(bounds, copies.owners()...)
		}
	}
	slices.Sort(bounds)
	for i := range bounds[1:] {
		if err := dropBetween(ctx, tx, bounds[i], bounds[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copies) owners() []string {
	if c.Unsent == nil {
		return []string{c.owner}
	}
	return []string{c.owner, c.Unsent.owner, c.Unsent.progressOwner}
}

// DropSome deletes up to limit of the copies, and reports whether there were that many.
func (c *Copies) DropSome(ctx context.Context, tx *database.Tx, limit int) (more bool, err error) {
	var last string
	err = dialect.One(ctx, tx, fmt.Sprintf("SELECT key FROM gormproj_copies WHERE owner = $1 ORDER BY key LIMIT 1 OFFSET %d", limit-1), []any{c.owner}, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return false, c.Clear(ctx, tx)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE owner = $1 AND key <= $2", c.owner, last)
	}
	return true, err
}

// match calls fn with SQL conditions that together select the keys' rows.
func (c *Copies) match(keys []string, fn func(condition string, args []any) error) error {
	values := make([]any, 0, 2*len(keys))
	for _, key := range keys {
		values = append(values, c.owner, key)
	}
	for condition, args := range c.db.Dialect.Match(copiesTable.Key, values) {
		if err := fn(condition, args); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copies) selectRows(ctx context.Context, q dialect.Querier, rows []Row, clauses string, args []any) ([]Row, error) {
	err := scan(ctx, q, copiesTable.Name, copiesTable.Columns[1:], clauses, args, func(values []any) error {
		data, _ := values[1].([]byte)
		model, err := c.shape.Decode(data)
		rows = append(rows, Row{Key: text(values[0]), Model: model})
		return err
	})
	return rows, err
}

// Load implements Store.
func (c *Copies) Load(ctx context.Context, q dialect.Querier, keys []string) (rows []Row, err error) {
	err = c.match(keys, func(condition string, args []any) error {
		rows, err = c.selectRows(ctx, q, rows, "WHERE "+condition, args)
		return err
	})
	return rows, err
}

// Save implements Store.
func (c *Copies) Save(ctx context.Context, tx *database.Tx, rows []Row) error {
	for page := range slices.Chunk(rows, pageRows) { // as all of a full cache, once encoded, would take as much memory again
		if err := c.save(ctx, tx, page); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copies) save(ctx context.Context, tx *database.Tx, rows []Row) error {
	var inserted, upserted []any
	var deleted []string
	var owner any = c.owner
	evaluate := Evaluator(ctx, tx, tx.DB.Dialect)
	for _, row := range rows {
		if row.Model == nil {
			deleted = append(deleted, row.Key)
			continue
		}
		data, err := c.shape.EncodeEvaluated(row.Model, evaluate)
		if err != nil {
			return err
		}
		if row.New {
			inserted = append(inserted, owner, row.Key, data)
		} else {
			upserted = append(upserted, owner, row.Key, data)
		}
	}
	err := c.db.Dialect.Upsert(ctx, tx, copiesTable, upserted)
	if err == nil {
		err = c.db.Dialect.Upsert(ctx, tx, dialect.Table{Name: copiesTable.Name, Columns: copiesTable.Columns}, inserted)
	}
	if err == nil {
		err = c.Unsent.addChanged(ctx, tx, rows)
	}
	if err != nil {
		return fmt.Errorf("write copies of %s: %w", c.shape.Type, err)
	}
	return c.match(deleted, func(condition string, args []any) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE "+condition, args...)
		return err
	})
}

// Pages implements Store.
func (c *Copies) Pages(ctx context.Context, q dialect.Querier, fn func([]Row) error) error {
	where, args := "owner = $1", []any{c.owner}
	return paginate(func(limit int) ([]Row, error) {
		rows, err := c.selectRows(ctx, q, nil, fmt.Sprintf("WHERE %s ORDER BY key LIMIT %d", where, limit), args)
		if len(rows) > 0 {
			where, args = "owner = $1 AND key > $2", []any{c.owner, rows[len(rows)-1].Key}
		}
		return rows, err
	}, fn)
}

// Clear implements Store.
func (c *Copies) Clear(ctx context.Context, tx *database.Tx) error {
	if err := c.Unsent.addWhere(ctx, tx, "c.owner = $1", c.owner); err != nil {
		return err
	}
	return c.drop(ctx, tx)
}

func (c *Copies) drop(ctx context.Context, tx *database.Tx) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM gormproj_copies WHERE owner = $1", c.owner)
	return err
}

// Replace implements Store.
func (c *Copies) Replace(ctx context.Context, tx *database.Tx, replayed Store) error {
	theirs := replayed.(*Copies).owner
	if err := c.Unsent.addDiffering(ctx, tx, c.owner, theirs); err != nil {
		return err
	}
	if err := c.drop(ctx, tx); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "UPDATE gormproj_copies SET owner = $1 WHERE owner = $2", c.owner, theirs)
	return err
}
