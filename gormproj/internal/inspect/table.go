package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Table is some models of one projection, field by field.
type Table struct {
	Fields []Field `json:"fields"`
	Models []Row   `json:"models"`

	of    *plan.Plan
	bytes int
}

// Field is a stored field that is part of the key, or that the model's JSON shows.
type Field struct {
	Name string `json:"name"`
	// Kind is "text", "number", "boolean" or "time", or else "other", for one that no filter can test.
	Kind     string `json:"kind"`
	Key      bool   `json:"key,omitempty"`
	Sortable bool   `json:"sortable,omitempty"`

	stored *shape.Field
	path   []string // in the model's JSON
}

// Row is one model of a Table.
type Row struct {
	Ref
	// Values has the JSON of each field that the model's JSON has, by its name. It is null if there is no model.
	Values map[string]json.RawMessage `json:"values"`
}

var kinds = map[shape.Class]string{
	shape.String: "text", shape.Bytes: "text", shape.Int: "number", shape.Float: "number", shape.Bool: "boolean", shape.Time: "time", shape.Opaque: "other",
}

// newTable leaves out the fields that the app keeps out of JSON, as those may be secrets, and the tenant if the context has one.
func newTable(ctx context.Context, of *plan.Plan) Table {
	t := Table{Fields: []Field{}, Models: []Row{}, of: of}
	for _, f := range of.Shape.Fields {
		path := of.Shape.JSONPath(f)
		if path == nil && !f.Key || f == of.Shape.Tenant && tenant.ScopeOf(ctx).Confined() {
			continue
		}
		t.Fields = append(t.Fields, Field{f.Name, kinds[f.Class], f.Key, f.Ordered && f.Class != shape.Opaque, f, path})
	}
	return t
}

// field finds one by its name or its column's, in any case.
func (t *Table) field(name string) (*shape.Field, error) {
	for _, matches := range []func(Field) bool{
		func(f Field) bool { return f.Name == name },
		func(f Field) bool { return strings.EqualFold(f.Name, name) || strings.EqualFold(f.stored.Column, name) },
	} {
		if i := slices.IndexFunc(t.Fields, matches); i >= 0 {
			return t.Fields[i].stored, nil
		}
	}
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return nil, badInput("there is no field %.100q: there are %s", name, strings.Join(names, ", "))
}

// add adds a key's model, which may be nil. Its values come from its own JSON, so whatever that masks stays masked.
func (t *Table) add(ctx context.Context, key string, model any) {
	row := Row{Ref: refTo(ctx, t.of, key)}
	if model != nil {
		row.Values = map[string]json.RawMessage{}
		members, _ := partsOf(JSON(model))
		for _, f := range t.Fields {
			if value := valueAt(members, f.path); value != nil {
				row.Values[f.Name], t.bytes = value, t.bytes+len(value)
			}
		}
	}
	t.Models = append(t.Models, row)
}

func (t *Table) full() bool { return t.bytes >= ListBytes }

func valueAt(members map[string]json.RawMessage, path []string) (value json.RawMessage) {
	for i, name := range path {
		if i > 0 {
			members, _ = partsOf(value)
		}
		value = members["."+name]
	}
	return value
}
