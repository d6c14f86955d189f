package model_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
)

// listing is the reference and the query of a collection.
type listing struct {
	keying keying
	// where is an index into conditions. A zero column is no step of the order.
	where int
	order [2]sorting
	limit int
}

type sorting struct {
	column     gormproj.Field
	descending bool
}

// conditions each say the same thing in three ways.
var conditions = []struct {
	predicate gormproj.Predicate
	sql       string
	holds     func(row) bool
}{
	{gormproj.Predicate{}, "1 = 1", func(row) bool { return true }},
	{gormproj.Field("Amount").Lt(70), "amount < 70", func(r row) bool { return r.Amount < 70 }},
	{gormproj.Field("Grade").Ge(0), "grade >= 0", func(r row) bool { return r.Grade.Valid && r.Grade.Int64 >= 0 }},
	{gormproj.Field("Grade").Ne(1), "(grade <> 1 OR grade IS NULL)", func(r row) bool { return r.Grade.Int64 != 1 }},
	{
		gormproj.Or(gormproj.Field("Grade").IsNull(), gormproj.Not(gormproj.Field("Ref").In("a", "0"))),
		"(grade IS NULL OR ref NOT IN ('a', '0'))", func(r row) bool { return !r.Grade.Valid || r.Ref != "a" && r.Ref != "0" },
	},
}

// columns compare rows in ascending order.
var columns = map[gormproj.Field]func(a, b row) int{
	"Grade":   func(a, b row) int { return cmp.Compare(nullFirst(a.Grade), nullFirst(b.Grade)) },
	"Amount":  func(a, b row) int { return cmp.Compare(a.Amount, b.Amount) },
	"Members": func(a, b row) int { return cmp.Compare(a.Members, b.Members) },
	"Ref":     func(a, b row) int { return strings.Compare(a.Ref, b.Ref) },
	"ID":      func(a, b row) int { return strings.Compare(a.Key.ID, b.Key.ID) },
}

func nullFirst(grade sql.NullInt64) int64 {
	if !grade.Valid {
		return -2
	}
	return grade.Int64
}

func (d dice) randomListing(s *spec) listing {
	l := listing{keying: oneOf(d, byRef, byRef, twoKeys, twoKeys, sameKey), limit: oneOf(d, 0, 0, 1, 2, 3)}
	if s.keying == global {
		l.keying = global
	}
	if d.oneIn(2) {
		l.where = d.IntN(len(conditions))
	}
	first := oneOf[gormproj.Field](d, "Grade", "Grade", "Grade", "Members", "Ref")
	for i, column := range []gormproj.Field{first, oneOf[gormproj.Field](d, "Amount", "ID")}[:oneOf(d, 0, 1, 1, 1, 2)] {
		l.order[i] = sorting{column, d.oneIn(2)}
	}
	return l
}

// revised returns a listing in which one part differs.
func (d dice) revised(s *spec, was listing) listing {
	l := was
	for l == was {
		other := d.randomListing(s)
		l = oneOf(d,
			listing{other.keying, l.where, l.order, l.limit}, listing{l.keying, other.where, l.order, l.limit},
			listing{l.keying, l.where, other.order, l.limit}, listing{l.keying, l.where, l.order, other.limit})
	}
	return l
}

func (l listing) sortings() []sorting {
	return filter(l.order[:], func(s sorting) bool { return s.column != "" })
}

func (l listing) String() string {
	return fmt.Sprintf("(%s, where %s, order %v, limit %d)", l.keying, conditions[l.where].sql, l.sortings(), l.limit)
}

// collectsAll reports whether one of its collections has no limit.
func (s *spec) collectsAll() bool {
	return slices.ContainsFunc(s.listings[:len(s.collects)], func(l listing) bool { return l.limit == 0 })
}

// reference takes the name of the collection's projection, which is its key if it is global.
func (l listing) reference(name string) string {
	return map[keying]string{
		sameKey: "ID",
		byRef:   fmt.Sprintf("Ref == %q ? nil : Ref", nothing),
		twoKeys: fmt.Sprintf(`filter([Ref, "0"], # != %q)`, nothing),
		global:  fmt.Sprintf("%q", name),
	}[l.keying]
}

func (l listing) query() gormproj.Query {
	q := gormproj.Query{Where: conditions[l.where].predicate, Limit: l.limit}
	for _, s := range l.sortings() {
		if s.descending {
			q.OrderBy = append(q.OrderBy, s.column.Desc())
		} else {
			q.OrderBy = append(q.OrderBy, s.column.Asc())
		}
	}
	return q
}

func (l listing) refersTo(owner key, member row) bool {
	switch {
	case l.keying == global:
		return true
	case l.keying == sameKey || owner.Tenant != member.Key.Tenant:
		return owner == member.Key
	}
	return owner.ID == member.Ref || l.keying == twoKeys && owner.ID == "0"
}

// list returns a key's members among the rows.
func (l listing) list(owner key, rows map[key]row) (members []row) {
	for _, r := range rows {
		if l.refersTo(owner, r) && conditions[l.where].holds(r) {
			members = append(members, r)
		}
	}
	sortings := append(l.sortings(), sorting{column: "ID"})
	slices.SortFunc(members, func(a, b row) (order int) {
		for _, s := range sortings {
			if s.descending {
				order = cmp.Or(order, columns[s.column](b, a))
			} else {
				order = cmp.Or(order, columns[s.column](a, b))
			}
		}
		return order
	})
	return members[:min(len(members), cmp.Or(l.limit, len(members)))]
}

// sql selects the tenant, the owner and the id of each listed member of the relation upstream, in order.
func (l listing) sql(name string, collation string) string {
	owners := map[keying][]string{sameKey: {"id"}, byRef: {"ref"}, twoKeys: {"ref", "'0'"}, global: {"'" + name + "'"}}[l.keying]
	var pairs, order []string
	for _, owner := range owners {
		pairs = append(pairs, fmt.Sprintf("SELECT %s AS owner, upstream.* FROM upstream WHERE %s", owner, conditions[l.where].sql))
	}
	for _, s := range append(l.sortings(), sorting{column: "ID"}) {
		column := strings.ToLower(string(s.column))
		if s.column == "ID" || s.column == "Ref" {
			column += " COLLATE " + collation
		}
		order = append(order, column+map[bool]string{false: " ASC NULLS FIRST", true: " DESC NULLS LAST"}[s.descending])
	}
	return fmt.Sprintf(`SELECT tenant, owner, id FROM (
			SELECT *, row_number() OVER (PARTITION BY tenant, owner ORDER BY %s) AS place FROM (%s) pairs
		) ranked WHERE owner <> '%s' AND (%d = 0 OR place <= %[4]d) ORDER BY place`,
		strings.Join(order, ", "), strings.Join(pairs, " UNION "), nothing, l.limit)
}

// actual has the rows of a projection's upstreams, and the members that the database finds among them.
type actual struct {
	rows  map[*spec]map[key]row
	lists [2]map[key][]row
}

func (a actual) visible(s *spec) map[key]row { return a.rows[s] }

func (a actual) members(_ *spec, collection int, k key) []row { return a.lists[collection][k] }

func (h *history) actualTables(p *process, s *spec) actual {
	a := actual{rows: map[*spec]map[key]row{}}
	for _, up := range slices.Concat(s.fillsFrom(), s.totals) {
		a.rows[up] = h.rows(p, up)
	}
	collation := map[string]string{"postgres": `"C"`, "sqlite": "BINARY"}[p.DB.Name()]
	for i, up := range s.collects {
		if len(a.rows[up]) == 0 {
			continue
		}
		var found []struct{ Tenant, Owner, ID string }
		source, values := selectRows(up, a.rows[up])
		statement := fmt.Sprintf("WITH upstream (tenant, id, ref, amount, grade, members) AS (%s) %s", source, s.listings[i].sql(s.name, collation))
		h.must(p.DB.Raw(statement, values...).Scan(&found).Error)
		a.lists[i] = map[key][]row{}
		for _, f := range found {
			owner := key{f.Tenant, f.Owner}
			a.lists[i][owner] = append(a.lists[i][owner], a.rows[up][key{f.Tenant, f.ID}])
		}
	}
	return a
}

// selectRows reads an entity's table. The rows of another store are spelled out.
func selectRows(s *spec, rows map[key]row) (statement string, values []any) {
	if s.store == entityStore {
		tenant := map[bool]string{false: "''", true: "tenant"}[s.tenanted]
		return fmt.Sprintf("SELECT %s, id, ref, amount, grade, members FROM %s WHERE deleted_at IS NULL", tenant, s.name), nil
	}
	const tuple = "(CAST(? AS text), CAST(? AS text), CAST(? AS text), CAST(? AS bigint), CAST(? AS bigint), CAST(? AS bigint))"
	for k, r := range rows {
		values = append(values, k.Tenant, k.ID, r.Ref, r.Amount, r.Grade, r.Members)
	}
	return "VALUES " + strings.Join(slices.Repeat([]string{tuple}, len(rows)), ", "), values
}
