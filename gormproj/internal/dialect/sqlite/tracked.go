package sqlite

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// InspectTracked takes the schema's version as the stamp, as nothing else shows that a trigger was dropped and made again.
func (capturer) InspectTracked(ctx context.Context, q dialect.Querier, c dialect.Capture) (table dialect.TrackedTable, err error) {
	if err := dialect.One(ctx, q, "PRAGMA schema_version", nil, &table.Stamp); err != nil { // first, so that it is no newer than the rest
		return table, err
	}
	described, err := describeTable(ctx, q, c.Table)
	if err != nil || described.source == "" {
		return dialect.TrackedTable{Refusal: dialect.NoTable}, err
	}
	table.Has = func(column string) bool { return slices.Contains(described.columns, strings.ToLower(column)) }
	i := slices.IndexFunc(described.indexes, func(x uniqueIndex) bool { return x.isOn(c.Key) })
	switch {
	case !strings.HasPrefix(described.source, "CREATE TABLE"):
		table.Refusal = "is a view or a virtual table, which changes without a trigger: track the tables behind it"
	case i < 0:
		table.Refusal = dialect.NoIndex
	default:
		table.Key = slices.Clone(c.Key)
		place := func(column string) int { return slices.Index(described.indexes[i].columns, strings.ToLower(column)) }
		slices.SortFunc(table.Key, func(a, b string) int { return place(a) - place(b) })
	}
	sources, err := installedSQL(ctx, q, c.Name)
	installed := dialect.CaptureIn(sources[dialect.CapturePrefix(c.Name)+"_delete"])
	if installed != nil && installed.Table == c.Table && maps.Equal(sources, triggersOf(*installed).create(described)) {
		table.Installed = installed
	}
	return table, err
}

// describedTable has its columns' names in lower case.
type describedTable struct {
	source             string
	columns, generated []string
	indexes            []uniqueIndex
}

// uniqueIndex has an empty column for each expression. Its source is empty if it is a constraint's.
type uniqueIndex struct {
	name, source        string
	partial             bool
	columns, collations []string
}

const uniqueIndexesQuery = `
	SELECT '', '', 0, lower(name), 'BINARY', 0 FROM pragma_table_info($1) WHERE pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list($1) WHERE origin = 'pk')
	UNION ALL
	SELECT i.name, ifnull((SELECT sql FROM sqlite_master WHERE name = i.name AND type = 'index'), ''), i.partial, ifnull(lower(k.name), ''), upper(k.coll), k.seqno
	FROM pragma_index_list($1) i JOIN pragma_index_xinfo(i.name) k WHERE i."unique" AND k.key ORDER BY 1, 6`

func describeTable(ctx context.Context, q dialect.Querier, table string) (d describedTable, err error) {
	var column, collation string
	var generated bool
	err = dialect.Each(ctx, q, `SELECT m.sql, lower(c.name), c.hidden > 1 FROM sqlite_master m, pragma_table_xinfo($1) c
		WHERE m.type IN ('table', 'view') AND m.name = $1 COLLATE NOCASE`, []any{table}, []any{&d.source, &column, &generated}, func() error {
		d.columns = append(d.columns, column)
		if generated {
			d.generated = append(d.generated, column)
		}
		return nil
	})
	if err != nil {
		return d, err
	}
	var row uniqueIndex
	err = dialect.Each(ctx, q, uniqueIndexesQuery, []any{table}, []any{&row.name, &row.source, &row.partial, &column, &collation, new(int)}, func() error {
		if len(d.indexes) == 0 || d.indexes[len(d.indexes)-1].name != row.name {
			d.indexes = append(d.indexes, row)
		}
		last := &d.indexes[len(d.indexes)-1]
		last.columns, last.collations = append(last.columns, column), append(last.collations, collation)
		return nil
	})
	return d, err
}

func (x uniqueIndex) isOn(key []string) bool {
	return !x.partial && dialect.SameColumns(x.columns, strings.Split(strings.ToLower(strings.Join(key, "\x00")), "\x00"))
}

// clashes returns a condition on the table for each way in which NEW may replace a row that must then be logged as deleted.
func (d describedTable) clashes(c dialect.Capture) (conditions []string) {
	for _, index := range d.indexes {
		exact := !slices.ContainsFunc(index.collations, func(collation string) bool { return collation != "BINARY" })
		if sameRow := index.isOn(c.Key) && exact && len(c.Identity()) == len(c.Key) && len(c.Flags) == 0; !sameRow {
			conditions = append(conditions, d.clash(index, dialect.QuoteColumn(c.Table)))
		}
	}
	return conditions
}

// clash repeats the index's own expressions and condition, or else each write would scan the table.
func (d describedTable) clash(index uniqueIndex, table string) string {
	terms, where := splitIndex(index.source)
	conditions := make([]string, len(index.columns))
	for i, column := range index.columns {
		stored, written := table+"."+dialect.QuoteColumn(column), "NEW."+dialect.QuoteColumn(column)
		if column == "" {
			used := slices.DeleteFunc(slices.Clone(d.columns), func(name string) bool { return !strings.Contains(strings.ToLower(terms[i]), name) })
			asColumns := dialect.JoinColumns(used, "", func(_, quoted string) string { return ", NEW." + quoted + " AS " + quoted })
			stored, written = "("+terms[i]+")", fmt.Sprintf("(SELECT %s FROM (SELECT 1%s))", terms[i], asColumns)
		}
		conditions[i] = fmt.Sprintf("%s = %s COLLATE %s", stored, written, dialect.QuoteColumn(index.collations[i]))
	}
	if index.partial {
		conditions = append(conditions, "("+where+")")
	}
	return strings.Join(conditions, " AND ")
}

var (
	sqlToken  = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|--[^\n]*|/\\*.*?\\*/|.")
	sortOrder = regexp.MustCompile(`(?i)\s+(ASC|DESC)\s*$`)
)

// splitIndex returns the terms and the condition of a CREATE INDEX statement, which no pragma tells.
func splitIndex(source string) (terms []string, where string) {
	depth, part, inList := 0, "", true
	for _, token := range sqlToken.FindAllString(source, -1) {
		switch {
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"), token == "\n":
			token = " "
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
		switch {
		case inList && token == "(" && depth == 1:
			part = ""
		case inList && (token == "," && depth == 1 || token == ")" && depth == 0):
			terms, part, inList = append(terms, sortOrder.ReplaceAllString(part, "")), "", depth > 0
		default:
			part += token
		}
	}
	part = strings.TrimSpace(part)
	return terms, part[min(len(part), len("WHERE")):]
}
