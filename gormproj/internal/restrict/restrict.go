// Package restrict finds out which rows of a model's tables GORM would give through one of the app's handles.
// It has GORM build the query, with the handle's conditions, scopes and plugins, and does not run it.
package restrict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/store"
)

// Restriction is what a handle does to a query for one type of model. Its zero value does nothing.
type Restriction struct {
	// Queries has, by a table's name, the query for the rows that the handle gives, unless it gives all.
	Queries map[string]dialect.Expression
	// Tests has the same queries, but they select from [store.Candidate] in place of the table.
	// It lacks those that do not refer to their table by its plain name.
	Tests map[string]dialect.Expression
	// Unscoped is set if the handle gives soft-deleted rows too.
	Unscoped bool
	// Ignored, if set, names a method of the handle that Queries leave out, as it does not choose rows by their values.
	Ignored string
	// Pool is where GORM would send the query.
	Pool gorm.ConnPool
}

// Of returns the handle's restriction on the models. Its scopes and plugins get ctx.
func Of(ctx context.Context, handle *gorm.DB, s *shape.Shape) (Restriction, error) {
	if Plain(handle) {
		return Restriction{Pool: handle.Statement.ConnPool}, nil
	}
	query, err := dryRun(copyOf(handle, &gorm.Session{Context: ctx}), s)
	if err != nil {
		return Restriction{}, err
	}
	r := Restriction{
		Queries: map[string]dialect.Expression{}, Tests: map[string]dialect.Expression{},
		Unscoped: query.Unscoped, Ignored: ignoredMethod(query), Pool: query.ConnPool,
	}
	for member := range s.Family() {
		statement := query
		if member != s {
			statement, err = dryRun(preloading(query, handle.DryRun), member)
		}
		if err != nil {
			return Restriction{}, err
		}
		if restricts(statement, member) {
			r.add(member.Table, statement)
		}
	}
	return r, nil
}

func (r Restriction) add(table string, statement *gorm.Statement) {
	r.Queries[table] = dialect.Expression{SQL: statement.SQL.String(), Args: statement.Vars}
	// Only the first mention changes, as a subquery or a join on the same table must still find its other rows.
	name := statement.Quote(table)
	before, after, found := strings.Cut(statement.SQL.String(), "FROM "+name)
	if found && statement.Table == table {
		r.Tests[table] = dialect.Expression{SQL: before + "FROM " + store.Candidate + " AS " + name + after, Args: statement.Vars}
	}
}

// scopesField is nil if GORM has renamed it. No method tells whether a statement has scopes.
var scopesField = func() []int {
	field, _ := reflect.TypeFor[gorm.Statement]().FieldByName("scopes")
	return field.Index
}()

// Plain reports whether the handle certainly adds nothing to a query. It is much cheaper than a dry run.
func Plain(handle *gorm.DB) bool {
	s := handle.Statement
	return len(s.Clauses)+len(s.Joins)+len(s.Selects)+len(s.Omits)+len(s.Preloads)+s.SQL.Len() == 0 &&
		s.Table == "" && s.TableExpr == nil && s.Model == nil && !s.Unscoped && !s.Distinct &&
		scopesField != nil && reflect.ValueOf(s).Elem().FieldByIndex(scopesField).IsZero() &&
		!hook.HasQueryPlugins(handle)
}

// dryRun builds the statement with which the session would find the models, without its order and limit.
func dryRun(session *gorm.DB, s *shape.Shape) (*gorm.Statement, error) {
	models := reflect.New(reflect.SliceOf(s.Type)).Interface()
	tx := prepare(session, s)
	if s.GormType() != s.Type && tx.Statement.Model == nil {
		if err := useSubstitute(tx, s); err != nil {
			return nil, err
		}
	}
	stopOnceBuilt(tx, models)
	tx = tx.Scopes(ownStatement).Find(models)
	if tx.Error != nil {
		return nil, tx.Error
	}
	if method := reshapingMethod(tx.Statement); method != "" {
		return nil, fmt.Errorf("%w: the GORM handle has %s, but a repository gives whole models: remove it, or query with GORM", errors.ErrUnsupported, method)
	}
	if tx.Statement.SQL.Len() == 0 {
		return nil, fmt.Errorf("%w: a GORM plugin keeps a dry run from building its query, so the rows that it allows are unknown: have it call GORM's own callback", errors.ErrUnsupported)
	}
	return tx.Statement, nil
}

// substituting guards the schemas that GORM caches for substitutes. Only this package asks for those.
var substituting sync.Mutex

// useSubstitute has GORM parse another type in place of a model that it cannot parse. That type's
// schema is given the model's identity, as a plugin may know its models by their name or their methods.
func useSubstitute(tx *gorm.DB, s *shape.Shape) error {
	substituting.Lock()
	defer substituting.Unlock()
	tx.Statement.Model = reflect.New(s.GormType()).Interface()
	if err := tx.Statement.Parse(tx.Statement.Model); err != nil {
		return err
	}
	if parsed := tx.Statement.Schema; parsed.ModelType != s.Type {
		parsed.ModelType, parsed.Name, parsed.Table = s.Type, s.Type.Name(), s.Table
	}
	return nil
}

// stopOnceBuilt makes the query for dest a dry run, but only as GORM writes its SQL. Scopes and plugins
// run before that, and in a dry run they might do nothing, or find no rows for a query of their own.
func stopOnceBuilt(tx *gorm.DB, dest any) {
	tx.DryRun = tx.DryRun || tx.Statement.SQL.Len() > 0 // Raw has written it already
	build := tx.ClauseBuilders["FROM"]
	if build == nil {
		build = clause.Clause.Build
	}
	builders := map[string]clause.ClauseBuilder{}
	maps.Copy(builders, tx.ClauseBuilders)
	builders["FROM"] = func(from clause.Clause, builder clause.Builder) {
		if statement, ok := builder.(*gorm.Statement); ok && statement.Dest == dest {
			statement.DryRun = true
		}
		build(from, builder)
	}
	tx.ClauseBuilders = builders
}

// ownStatement is the last scope. An earlier one may have returned a session that shares its statement, and not its settings.
func ownStatement(tx *gorm.DB) *gorm.DB {
	tx = tx.Clauses()
	tx.Statement.BuildClauses = builtClauses
	return tx
}

var builtClauses = []string{"SELECT", "FROM", "WHERE", "FOR"}

func prepare(session *gorm.DB, s *shape.Shape) *gorm.DB {
	tx := copyOf(session, &gorm.Session{Logger: logger.Discard})
	tx.QueryFields = false
	tx.Statement.BuildClauses = builtClauses
	tx.Statement.Clauses["soft_delete_enabled"] = clause.Clause{} // the repository tests that itself, on every store
	if !s.IsEntity() {
		tx.Statement.Table = cmp.Or(tx.Statement.Table, s.Table)
		tx.Statement.AddClauseIfNotExists(clause.Select{Expression: allColumns{}})
	}
	return tx
}

// allColumns selects those of the statement's own table. With a join GORM would list the model's fields, and miss its document.
type allColumns struct{}

func (allColumns) Build(builder clause.Builder) {
	if statement, ok := builder.(*gorm.Statement); ok {
		statement.WriteQuoted(statement.Table)
		_, _ = statement.WriteString(".*")
	}
}

// copyOf returns a session whose statement may be changed. The first Clauses drops a statement that
// the handle has only inherited, as a hook's has, which Session would bring back. The second makes the copy.
func copyOf(handle *gorm.DB, config *gorm.Session) *gorm.DB {
	return handle.Clauses().Session(config).Clauses()
}

// preloading returns a session like the one in which GORM would preload the query's children.
func preloading(query *gorm.Statement, dry bool) *gorm.DB {
	session := copyOf(query.DB, &gorm.Session{NewDB: true})
	session.DryRun, session.Statement.Unscoped = dry, query.Unscoped
	for key, value := range query.Settings.Range {
		session.Statement.Settings.Store(key, value)
	}
	return session
}

var comment = regexp.MustCompile(`(?s)/\*.*?\*/`)

// restricts reports whether the statement differs, in more than comments, from the one that GORM alone would build.
func restricts(statement *gorm.Statement, s *shape.Shape) bool {
	alone := prepare(statement.Session(&gorm.Session{NewDB: true}), s)
	if alone.Statement.Parse(reflect.New(s.GormType()).Interface()) != nil {
		return true
	}
	callbacks.BuildQuerySQL(alone)
	words := func(s *gorm.Statement) []string { return strings.Fields(comment.ReplaceAllString(s.SQL.String(), " ")) }
	return !slices.Equal(words(statement), words(alone.Statement))
}

func hasClause(s *gorm.Statement, name string) bool { return s.Clauses[name].Expression != nil }

func reshapingMethod(s *gorm.Statement) string {
	switch {
	case s.Distinct:
		return "Distinct"
	case slices.ContainsFunc(s.Selects, func(column string) bool { return !strings.HasSuffix(column, "*") }):
		return "Select"
	case slices.ContainsFunc(s.Omits, func(name string) bool { return name != clause.Associations }): // which only writes obey
		return "Omit"
	case hasClause(s, "GROUP BY"):
		return "Group or Having"
	}
	return ""
}

func ignoredMethod(s *gorm.Statement) string {
	switch {
	case hasClause(s, "ORDER BY"):
		return "Order"
	case hasClause(s, "LIMIT"):
		return "Limit or Offset"
	case len(s.Preloads) > 0:
		return "Preload"
	}
	return ""
}
