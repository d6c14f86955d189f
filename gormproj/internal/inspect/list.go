package inspect

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/query"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Listing asks for a page of models.
type Listing struct {
	// Where has filters such as "Balance > 100", which must all hold.
	Where []string
	// Sort is a field, with a minus before it to descend. Without one, the order is that of the primary key.
	Sort string
	// After is a page's Next, and Before its Previous.
	After, Before string
	Limit         int
}

// ModelsPage is the answer to a Listing.
type ModelsPage struct {
	Table
	Next     string `json:"next,omitempty"`
	Previous string `json:"previous,omitempty"`
}

// List returns a page of the stored models, the soft-deleted ones included.
func (m Models) List(ctx context.Context, l Listing) (page ModelsPage, err error) {
	page.Table = newTable(ctx, m.p.Plan)
	reader := engine.Reader{Engine: m.engine, Model: m.p.Plan.Model, Unrestricted: true, WithDeleted: true}
	err = reader.Read(ctx, func(reading engine.Reading) error {
		q, err := page.bind(ctx, l)
		switch {
		case err != nil:
			return err
		case l.Before != "": // which is the page after it, in the opposite order
			return page.read(ctx, reading, q.Reversed(), l.Before, l.Limit)
		}
		return page.read(ctx, reading, q, l.After, l.Limit)
	})
	if l.Before != "" {
		slices.Reverse(page.Models)
		page.Next, page.Previous = page.Previous, page.Next
	}
	return page, err
}

// read fills the page with what follows the cursor, which may be empty.
func (page *ModelsPage) read(ctx context.Context, reading engine.Reading, q query.Query, cursor string, limit int) (err error) {
	wanted := q
	if cursor != "" {
		if wanted, err = q.Resume(cursor); err != nil {
			return badInput("that page belongs to another order: start at the first")
		}
	}
	wanted.Limit = limit + 1
	rows, err := reading.Select(ctx, wanted)
	if err != nil {
		return err
	}
	if cursor != "" && len(rows) > 0 {
		page.Previous = q.Reversed().Cursor(rows[0].Model)
	}
	for _, row := range rows {
		if len(page.Models) == limit || page.full() {
			return nil
		}
		page.Next = q.Cursor(row.Model) // before a hook changes the model
		if err := reading.Found(row.Model); err != nil {
			return err
		}
		page.add(ctx, row.Key, row.Model)
	}
	page.Next = ""
	return nil
}

// bind returns the query for all pages.
func (page *ModelsPage) bind(ctx context.Context, l Listing) (q query.Query, err error) {
	if l.After != "" && l.Before != "" {
		return q, badInput("give after or before, not both")
	}
	var where query.Predicate
	for _, filter := range l.Where {
		term, err := page.parseFilter(filter)
		if err != nil {
			return q, err
		}
		where.Terms = append(where.Terms, term)
	}
	var sorts []query.Sort
	name, descending := strings.CutPrefix(strings.TrimSpace(l.Sort), "-")
	if name != "" {
		f, err := page.field(name)
		if err != nil {
			return q, err
		}
		sorts = []query.Sort{{Field: f.Name}}
	}
	s := page.of.Shape
	if q, err = query.Bind(s, where, sorts, 0); err != nil {
		return q, InputError{err}
	}
	q.Order = withKeyOrder(q.Order[:len(sorts)], page.of)
	if descending {
		q = q.Reversed()
	}
	if !page.of.Tenanted() {
		return q, nil
	}
	return q.Within(s, tenant.ScopeOf(ctx))
}

// withKeyOrder ends an order with the key, as the table's own index has it. No other index is sure to exist.
func withKeyOrder(sorts []query.Order, of *plan.Plan) (order []query.Order) {
	indexed := slices.DeleteFunc(slices.Clone(of.Shape.KeyFields), func(f *shape.Field) bool { return f == of.Shape.Tenant })
	if of.HasColumns() {
		indexed = of.Shape.PrimaryKey()
	}
	add := func(f *shape.Field) {
		if !slices.ContainsFunc(order, func(o query.Order) bool { return o.Field == f }) {
			order = append(order, query.Order{Field: f, Collated: f.Key})
		}
	}
	for _, sort := range sorts {
		add(sort.Field)
	}
	for _, f := range slices.Concat(indexed, of.Shape.KeyFields) {
		add(f)
	}
	return order
}

var filterPattern = regexp.MustCompile(`(?is)^\s*([^\s=!<>]+)(?:\s*(<=|>=|!=|=|<|>)(.*)|\s+(contains|starts with)\s(.*)|\s+(is null|is not null)\s*)$`)

var operators = map[string]query.Op{
	"=": query.In, "!=": query.In, "<": query.Lt, "<=": query.Le, ">": query.Gt, ">=": query.Ge,
	"contains": query.ContainsFold, "starts with": query.Prefix, "is null": query.Null, "is not null": query.Null,
}

func (t *Table) parseFilter(filter string) (p query.Predicate, err error) {
	match := filterPattern.FindStringSubmatch(filter)
	if match == nil {
		return p, badInput(`%.100q is no filter: write a field; then =, !=, <, <=, >, >=, "contains" or "starts with", and a value; or else "is null" or "is not null"`, filter)
	}
	f, err := t.field(match[1])
	if err != nil {
		return p, err
	}
	operator, text := strings.ToLower(match[2]+match[4]+match[6]), match[3]+match[5]
	p = query.Predicate{Op: operators[operator], Field: f.Name}
	switch {
	case p.Op == query.Null || f.Class == shape.Opaque: // which Bind refuses
	case p.Op == query.ContainsFold || p.Op == query.Prefix:
		p.Values = []any{unquote(text)}
	default:
		value, err := parseValue(f, text)
		if err != nil {
			return p, err
		}
		p.Values = []any{value}
	}
	if operator == "!=" || operator == "is not null" {
		p = query.Predicate{Op: query.Not, Terms: []query.Predicate{p}}
	}
	return p, nil
}
