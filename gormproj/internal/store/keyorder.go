package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/shape"
)

// keyOrder is an entity's index for pages in key order. Strings are ordered by their bytes, which the primary key cannot serve
// under a linguistic collation. Another collation for the column would need no index, but would change the app's own sorts and joins.
type keyOrder struct {
	db    *database.DB
	shape *shape.Shape
}

func (k keyOrder) name(ctx context.Context) string {
	return dialect.KeyOrderIndex(k.db.Gorm(ctx), k.shape.Table)
}

var textType = regexp.MustCompile(`(?i)^(text|citext|varchar|char|character|character varying)( ?\(\d+\))?$`)

// clauses returns what follows CREATE INDEX, or "" if the primary key will do.
func (k keyOrder) clauses(ctx context.Context, columns map[*shape.Field]dialect.Column) string {
	var parts []string
	needed := false
	if k.shape.Tenant != nil { // which a query tests only for equality
		parts = append(parts, dialect.Quote(k.shape.Tenant.Column))
	}
	for _, f := range k.shape.KeyFields {
		switch column := columns[f]; {
		case f == k.shape.Tenant:
		case f.Class == shape.String && f.Ordered && column.Collate && textType.MatchString(column.Declared):
			parts, needed = append(parts, k.db.Syntax.OrderedText(column, false)), true
		default:
			parts = append(parts, dialect.Quote(f.Column))
		}
	}
	if !needed {
		return ""
	}
	return fmt.Sprintf("%s ON %s (%s)", dialect.Quote(k.name(ctx)), dialect.Quote(k.shape.Table), strings.Join(parts, ", "))
}

// definition returns the statement for a table that GORM has yet to create, if it needs one.
func (k keyOrder) definition(ctx context.Context) ([]string, error) {
	collates, err := k.db.Dialect.Collates(ctx, k.db)
	if err != nil {
		return nil, err
	}
	statement := &gorm.Statement{DB: k.db.Gorm(ctx)}
	if err := statement.Parse(k.shape.New()); err != nil {
		return nil, err
	}
	columns := map[*shape.Field]dialect.Column{}
	for _, f := range k.shape.KeyFields {
		declared, _ := dialect.DefinitionOf(statement.DB, statement.Schema.FieldsByDBName[f.Column])
		columns[f] = dialect.Column{Name: f.Column, Type: declared, Declared: declared, Collate: collates}
	}
	index := k.clauses(ctx, columns)
	if index == "" {
		return nil, nil
	}
	return []string{"CREATE INDEX " + index}, nil
}

// maxRowsToIndex are indexed within a moment, for which the table's writers wait.
const maxRowsToIndex = 100_000

// add only logs a failure, as the table works without the index.
func (k keyOrder) add(ctx context.Context, b *binding) {
	index := k.clauses(ctx, b.columns)
	if index == "" {
		return
	}
	err := k.create(ctx, index)
	if err != nil && ctx.Err() == nil {
		k.db.Logger.Warn("a table has no index for pages in key order: drop any other of that name, and run the statement",
			"table", b.Name, "error", err, "statement", "CREATE INDEX CONCURRENTLY "+index)
	}
}

func (k keyOrder) create(ctx context.Context, clauses string) error {
	d, name := k.db.Dialect, k.name(ctx)
	if exists, err := d.HasIndex(ctx, k.db, k.shape.Table, name); exists || err != nil {
		return err
	}
	small, err := hasAtMost(ctx, k.db, k.shape.Table, maxRowsToIndex)
	if !small {
		return cmp.Or(err, fmt.Errorf("it has more than %d rows, so building one would hold up the start", maxRowsToIndex))
	}
	return k.db.Atomically(ctx, func(tx *database.Tx) error {
		if err := d.LockSchema(ctx, tx); err != nil {
			return err
		}
		if exists, err := d.HasIndex(ctx, tx, k.shape.Table, name); exists || err != nil { // another process may have come first
			return err
		}
		return dialect.Exec(ctx, tx, k.db.Syntax.Impatient, "CREATE INDEX "+clauses)
	})
}
