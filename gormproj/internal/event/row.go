package event

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/projections/projections/keys"
)

// rowPrefix begins the stored name of a tracked table's changes. The name of its records follows.
const rowPrefix = "gormproj.table:"

// RowName returns the stored name of the changes of the tracked table with that name.
func RowName(table string) string { return rowPrefix + table }

// TableOf reverses RowName. isRow is false for any other name, which it returns as it is.
func TableOf(name string) (table string, isRow bool) { return strings.CutPrefix(name, rowPrefix) }

// Row is what a change says beside the row's values.
type Row struct {
	// Key is the row's encoded key or, if that cannot be read, some other text that all its changes have.
	Key string
	// Deleted is set if it is gone or soft-deleted.
	Deleted bool
}

// Rows is the part of a Type that is for a tracked table.
type Rows struct {
	// Title is the name of the Track, which a rename does not give its changes.
	Title string
	// Decode returns a pointer to the row, unless its key cannot be read. A deleted row has only that.
	Decode func(payload string) (value any, row Row, err error)
	// Salvage returns a pointer to a row with those of the payload's columns that can be read.
	Salvage func(payload string) any
	// Indexed is set if the stored aggregate id is the encoded key, without any tenant.
	Indexed bool
}

// NewRowType returns the type of a tracked table's changes, whose aggregate id is the key. The caller sets Rows.Decode and Rows.Salvage.
func NewRowType(table, title, site string, row reflect.Type, key *keys.Space, indexed bool) *Type {
	t := &Type{Name: RowName(table), Go: row, Site: site, Rows: &Rows{Title: title, Indexed: indexed}}
	t.Forms = []Form{{Name: t.Name, Type: t}}
	t.id = describeID(key.Fields()[0].Type)
	if fields := key.Fields(); len(fields) > 1 {
		t.id = idType{Go: row}
		for _, f := range fields {
			t.id.fields = append(t.id.fields, f.Name)
		}
	}
	t.aggregate = func(value, _ any, into []string) ([]string, error) {
		encoded, err := key.Of(reflect.ValueOf(value).Elem())
		return append(into, encoded), err
	}
	return t
}

// SetRows replaces the types of the tracked tables, which come with the projections. It is safe beside the other methods.
func (r *Registry) SetRows(types []*Type) { r.rows.Store(&types) }

func (r *Registry) rowTypes() []*Type { return *cmp.Or(r.rows.Load(), &noRows) }

var noRows []*Type
