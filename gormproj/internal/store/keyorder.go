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

// Strings are ordered by their bytes, which the primary key cannot serve under a linguistic collation. So such a table gets a second
// index. Another collation for the column would need none, but would change the app's own sorts and joins.

func (e entity) keyOrderName(ctx context.Context) string {
	return e.db.Gorm(ctx).NamingStrategy.IndexName(e.shape.Table, "gormproj_order")
}

var textType = regexp.MustCompile(`(?i)^(text|citext|varchar|char|character|character varying)( ?\(\d+\))?$`)

// keyOrderIndex returns what follows CREATE INDEX, or "" if the primary key will do.
func (e entity) keyOrderIndex(ctx context.Context, columns map[*shape.Field]dialect.Column) string {
	var parts []string
	needed := false
	if e.shape.Tenant != nil { // which a query tests only for equality
		parts = append(parts, dialect.Quote(e.shape.Tenant.Column))
	}
	for _, f := range e.shape.KeyFields {
		switch column := columns[f]; {
		case f == e.shape.Tenant:
		case f.Class == shape.String && f.Ordered && column.Collate && textType.MatchString(column.Declared):
			parts, needed = append(parts, e.db.Syntax.OrderedText(column, false)), true
		default:
			parts = append(parts, dialect.Quote(f.Column))
		}
	}
	if !needed {
		return ""
	}
	return fmt.Sprintf("%s ON %s (%s)", dialect.Quote(e.keyOrderName(ctx)), dialect.Quote(e.shape.Table), strings.Join(parts, ", "))
}

// keyOrderDefinition returns the statement for a table that GORM has yet to create, if it needs one.
func (e entity) keyOrderDefinition(ctx context.Context) ([]string, error) {
	collates, err := e.db.Dialect.Collates(ctx, e.db)
	if err != nil {
		return nil, err
	}
	statement := &gorm.Statement{DB: e.db.Gorm(ctx)}
	if err := statement.Parse(e.shape.New()); err != nil {
		return nil, err
	}
	columns := map[*shape.Field]dialect.Column{}
	for _, f := range e.shape.KeyFields {
		declared, _, _ := strings.Cut(statement.Migrator().FullDataTypeOf(statement.Schema.FieldsByDBName[f.Column]).SQL, " DEFAULT ")
		declared = strings.TrimSuffix(declared, " NOT NULL")
		columns[f] = dialect.Column{Name: f.Column, Type: declared, Declared: declared, Collate: collates}
	}
	index := e.keyOrderIndex(ctx, columns)
	if index == "" {
		return nil, nil
	}
	return []string{"CREATE INDEX " + index}, nil
}

// maxRowsToIndex are indexed within a moment, for which the table's writers wait.
const maxRowsToIndex = 100_000

// addKeyOrder only logs a failure, as the table works without the index.
func (t *Table) addKeyOrder(ctx context.Context, e entity, b *binding) {
	index := e.keyOrderIndex(ctx, b.columns)
	if index == "" {
		return
	}
	err := t.createIndex(ctx, e.keyOrderName(ctx), index)
	if err != nil && ctx.Err() == nil {
		t.db.Logger.Warn("a table has no index for pages in key order: drop any other of that name, and run the statement",
			"table", b.Name, "error", err, "statement", "CREATE INDEX CONCURRENTLY "+index)
	}
}

func (t *Table) createIndex(ctx context.Context, name, definition string) error {
	d := t.db.Dialect
	if exists, err := d.HasIndex(ctx, t.db, t.shape.Table, name); exists || err != nil {
		return err
	}
	small, err := t.HasAtMost(ctx, t.db, maxRowsToIndex)
	if !small {
		return cmp.Or(err, fmt.Errorf("it has more than %d rows, so building one would hold up the start", maxRowsToIndex))
	}
	return t.db.Atomically(ctx, func(tx *database.Tx) error {
		if err := d.LockSchema(ctx, tx); err != nil {
			return err
		}
		if exists, err := d.HasIndex(ctx, tx, t.shape.Table, name); exists || err != nil { // another process may have come first
			return err
		}
		return dialect.Exec(ctx, tx, t.db.Syntax.Impatient, "CREATE INDEX "+definition)
	})
}
