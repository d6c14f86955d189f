package track

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Codec turns a table's payloads into rows, and back. It is safe for concurrent use.
type Codec struct {
	syntax *dialect.Syntax
	plan   *plan.Plan
}

// NewCodec returns that of a tracked table.
func NewCodec(db *database.DB, p *plan.Plan) Codec { return Codec{db.Syntax, p} }

// Decode is event.Rows.Decode. A column that the payload lacks, as it is older than the field, is left zero.
func (c Codec) Decode(payload string) (value any, row event.Row, err error) {
	s := c.plan.Shape
	image, err := c.syntax.ParseImage(payload)
	if err != nil {
		return nil, row, fmt.Errorf("table %s: %w", s.Table, err)
	}
	model := reflect.New(s.Type)
	row.Deleted = image.Mark == dialect.Deletion
	row.Key, err = c.readKey(image, model.Elem())
	if err == nil {
		value = model.Interface()
	} else {
		row.Key = c.describeKey(image)
	}
	if row.Deleted { // there is nothing to delete if its key cannot be read
		return value, row, nil
	}
	if err == nil {
		row.Deleted, err = c.readRest(image, model)
	}
	if err != nil {
		err = fmt.Errorf("the row of table %s with %s cannot be read: %w", s.Table, c.describeKey(image), err)
	}
	return value, row, err
}

// Salvage returns a pointer to a row with those of the payload's columns that can be read.
func (c Codec) Salvage(payload string) any {
	s := c.plan.Shape
	image, _ := c.syntax.ParseImage(payload) // a corrupt one has none
	model := reflect.New(s.Type)
	for _, f := range s.Fields {
		if i := image.Find(f.Column); i >= 0 {
			_ = s.SetCell(model.Elem(), f, image.Cells[i].Value)
		}
	}
	return model.Interface()
}

// Same reports whether two payloads give the same row, though one may have more columns.
func (c Codec) Same(a, b string) bool {
	one, oneRow, _ := c.Decode(a) // what cannot be read stays zero
	other, otherRow, _ := c.Decode(b)
	return oneRow == otherRow && deep.Equal(one, other)
}

func (c Codec) readKey(image dialect.Image, model reflect.Value) (string, error) {
	s := c.plan.Shape
	for _, f := range s.KeyFields {
		i := image.Find(f.Column)
		if i < 0 || image.Cells[i].Value == nil || f == s.Tenant && image.Cells[i].Value == "" {
			return "", fmt.Errorf("column %s is empty", f.Column)
		}
		if err := s.SetCell(model, f, image.Cells[i].Value); err != nil {
			return "", err
		}
		if err := checkSpelling(f, image.Cells[i].Value); err != nil {
			return "", err
		}
	}
	return s.Key.Of(model)
}

func (c Codec) readRest(image dialect.Image, model reflect.Value) (softDeleted bool, err error) {
	s := c.plan.Shape
	if image.Mark == dialect.TooLarge {
		return false, errors.New("its columns have more than 128 MiB")
	}
	for _, f := range s.Fields[len(s.KeyFields):] {
		if i := image.Find(f.Column); i >= 0 {
			err = cmp.Or(err, s.SetCell(model.Elem(), f, image.Cells[i].Value))
		}
	}
	if s.SoftDeleted(model.Interface()) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	if err := s.AfterRead(model.Interface()); err != nil {
		return false, err
	}
	return false, fold.Protect(func() error { return s.SettleValues(model.Interface(), nil) })
}

func (c Codec) describeKey(image dialect.Image) string {
	cells := image.Only(c.plan.Capture.Identity())
	return dialect.List(len(cells), func(i int) string {
		switch value := cells[i].Value.(type) {
		case nil:
			return cells[i].Column + " null"
		case string, []byte:
			return fmt.Sprintf("%s %q", cells[i].Column, value)
		default:
			return fmt.Sprint(cells[i].Column, " ", value)
		}
	})
}

// Edit returns the payload with the columns whose fields differ between two pointers to its row, and without the DroppedColumns.
// It fails if there is another column that the struct lacks.
func (c Codec) Edit(payload string, before, after any) (string, error) {
	s := c.plan.Shape
	image, err := c.syntax.ParseImage(payload)
	if err != nil {
		return "", err
	}
	count := len(image.Cells)
	image.Cells = slices.DeleteFunc(image.Cells, func(cell dialect.Cell) bool { return slices.Contains(c.plan.DroppedColumns, cell.Column) })
	changed := len(image.Cells) < count
	for _, cell := range image.Cells {
		if !slices.Contains(c.plan.Capture.Columns, cell.Column) {
			return "", fmt.Errorf("a former state in table %s has the column %[2]q, which %[3]s lacks, and which may be personal: "+
				"redact from a process whose struct has it or, to delete it, add gormproj.DroppedColumn(%[2]q)", s.Table, cell.Column, s.Type)
		}
	}
	for _, f := range s.Fields {
		i, edited := image.Find(f.Column), reflect.ValueOf(after).Elem()
		if i < 0 || s.SameField(f, before, after) {
			continue
		}
		if f.Key {
			return "", fmt.Errorf("the edit changes the key %s of a row of table %s, by which its history is found", f.Name, s.Table)
		}
		if image.Cells[i].Value, err = f.Get(edited); err != nil {
			return "", err
		}
		changed = true
	}
	if !changed {
		return payload, nil
	}
	image.Cells = slices.DeleteFunc(image.Cells, c.hidesValue)
	return c.syntax.FormatImage(image), nil
}

// hidesValue reports whether a cell, which is not of the key, cannot be read, so that no edit could see what it has.
func (c Codec) hidesValue(cell dialect.Cell) bool {
	s := c.plan.Shape
	return slices.ContainsFunc(s.Fields[len(s.KeyFields):], func(f *shape.Field) bool {
		return f.Column == cell.Column && s.SetCell(reflect.New(s.Type).Elem(), f, cell.Value) != nil
	})
}
