package shape

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// An entity that is stored outside its own table, as during a replay, is encoded as a record of its column
// values. JSON would not do, as it ignores the entity's serializers.
//
// A record is a series of entries. Each has a name, a tag byte and a value, and the name and the value are
// each preceded by their length as a uvarint. NULLs are left out and unknown names are ignored, so a record
// can still be read after the model type changes. This is part of the stored format.
const (
	tagString = 's'
	tagBytes  = 'x'
	tagInt    = 'i' // varint
	tagFloat  = 'f' // IEEE 754, big-endian
	tagBool   = 'b' // empty for false
	tagTime   = 't' // varint of microseconds since 1970
	tagExact  = 'T' // a time that is finer than that, as its MarshalBinary gives it
	tagJSON   = 'j' // the field itself, in a tracked row
	tagNull   = 'n' // a NULL in a tracked row's embedded struct, which shows that a pointer to that is not nil
	tagChild  = 'c' // a record, named after the association
)

var errCorrupt = errors.New("the stored copy of a model is corrupt")

// Encode returns the model as one value: a record for an entity, and otherwise JSON.
func (s *Shape) Encode(model any) ([]byte, error) { return s.EncodeEvaluated(model, nil) }

// EncodeEvaluated is Encode for a caller that can query the database. Decode then returns exactly what the
// model's table would, even for values whose conversion the dialect cannot predict.
func (s *Shape) EncodeEvaluated(model any, evaluate Evaluator) ([]byte, error) {
	if s.tracked != nil {
		return s.appendRow(make([]byte, 0, 128), reflect.ValueOf(model).Elem())
	}
	if s.entity {
		return s.appendRecord(make([]byte, 0, 128), reflect.ValueOf(model).Elem(), evaluate)
	}
	return s.marshal(model)
}

// Decode reverses Encode.
func (s *Shape) Decode(data []byte) (any, error) {
	model := reflect.New(s.Type)
	var err error
	if s.entity {
		err = s.readRecord(data, model.Elem())
	} else {
		err = json.Unmarshal(data, model.Interface())
	}
	if err != nil {
		return nil, fmt.Errorf("a stored %s no longer fits the type, so the projection must be rebuilt: %w", s.Type, err)
	}
	return model.Interface(), nil
}

func appendEntry[T string | []byte](record []byte, name string, tag byte, value T) []byte {
	record = append(append(binary.AppendUvarint(record, uint64(len(name))), name...), tag)
	return append(binary.AppendUvarint(record, uint64(len(value))), value...)
}

// recordValue returns the field's value as its column would give it back.
func (f *Field) recordValue(model reflect.Value, evaluate Evaluator) (driver.Value, error) {
	column := f.column.Load()
	if !column.alters && f.gorm == nil {
		return f.Get(model)
	}
	written, err := f.Write(model, evaluate)
	if errors.Is(err, dialect.ErrUnpredictable) {
		return f.withoutSQL(model)
	}
	if err != nil {
		return nil, err
	}
	coerced, err := column.coerce(written, evaluate)
	if errors.Is(err, dialect.ErrUnpredictable) {
		return written, nil
	}
	return coerced, err
}

// withoutSQL returns the field's plain value, for use when its GormValue gives SQL that cannot be run here.
// It fails unless that value scans back into an equal field.
func (f *Field) withoutSQL(model reflect.Value) (driver.Value, error) {
	value, err := f.Get(model)
	if err != nil {
		return nil, err
	}
	reloaded := reflect.New(model.Type()).Elem()
	if f.Set(reloaded, value) != nil || !deep.Equal(allocField(reloaded, f.index).Interface(), f.in(model).Interface()) {
		return nil, fmt.Errorf("field %s %w outside its table: give it a Value method that its Scan can read", f.Name, dialect.ErrRefused)
	}
	return value, nil
}

func (s *Shape) appendRecord(record []byte, model reflect.Value, evaluate Evaluator) ([]byte, error) {
	for _, f := range s.Fields {
		if f.ReadOnly {
			continue
		}
		value, err := f.recordValue(model, evaluate)
		if err != nil {
			return nil, err
		}
		record = f.appendValue(record, value)
	}
	for _, c := range s.Children {
		for child := range c.Of(model) {
			nested, err := c.appendRecord(nil, child, evaluate)
			if err != nil {
				return nil, err
			}
			record = appendEntry(record, c.Name, tagChild, nested)
		}
	}
	return record, nil
}

func (f *Field) appendValue(record []byte, value driver.Value) []byte {
	var scratch [binary.MaxVarintLen64]byte
	switch v := value.(type) {
	case string:
		record = appendEntry(record, f.Column, tagString, v)
	case []byte:
		record = appendEntry(record, f.Column, tagBytes, v)
	case int64:
		record = appendEntry(record, f.Column, tagInt, binary.AppendVarint(scratch[:0], v))
	case float64:
		record = appendEntry(record, f.Column, tagFloat, binary.BigEndian.AppendUint64(scratch[:0], math.Float64bits(v)))
	case time.Time:
		record = appendTime(record, f.Column, f.readTime(v))
	case bool:
		record = appendEntry(record, f.Column, tagBool, "1"[:compareBools(v, false)])
	}
	return record
}

func appendTime(record []byte, name string, t time.Time) []byte {
	var scratch [16]byte
	if t.Nanosecond()%1000 == 0 {
		return appendEntry(record, name, tagTime, binary.AppendVarint(scratch[:0], t.UnixMicro()))
	}
	exact, _ := t.UTC().AppendBinary(scratch[:0]) // only a zone can fail it
	return appendEntry(record, name, tagExact, exact)
}

// cut splits off a length-prefixed value. It is nil if data is too short.
func cut(data []byte) (value, rest []byte) {
	length, width := binary.Uvarint(data)
	data = data[max(0, width):]
	if width <= 0 || length > uint64(len(data)) {
		return nil, nil
	}
	return data[:length], data[length:]
}

func (s *Shape) readRecord(record []byte, model reflect.Value) error {
	children := make([][]reflect.Value, len(s.Children))
	for len(record) > 0 {
		name, rest := cut(record)
		if len(rest) == 0 {
			return errCorrupt
		}
		var data []byte
		data, record = cut(rest[1:])
		if data == nil {
			return errCorrupt
		}
		var err error
		if tag := rest[0]; tag == tagJSON {
			err = s.tracked.readJSON(string(name), data, model)
		} else if tag != tagChild {
			err = s.readValue(name, tag, data, model)
		} else if i := slices.IndexFunc(s.Children, func(c *Child) bool { return c.Name == string(name) }); i >= 0 {
			child := reflect.New(s.Children[i].Type).Elem()
			children[i], err = append(children[i], child), s.Children[i].readRecord(data, child)
		}
		if err != nil {
			return err
		}
	}
	for i, c := range s.Children {
		if err := c.Put(model, children[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shape) readValue(name []byte, tag byte, data []byte, model reflect.Value) error {
	var f *Field
	if i := slices.IndexFunc(s.Fields, func(f *Field) bool { return f.Column == string(name) }); i >= 0 {
		f = s.Fields[i]
	} else if f = s.tracked.bareField(string(name)); f == nil {
		return nil
	}
	if tag == tagNull {
		allocField(model, f.index)
		return nil
	}
	return f.Set(model, f.inColumnZone(decodeValue(tag, data)))
}

func decodeValue(tag byte, data []byte) driver.Value {
	n, _ := binary.Varint(data)
	switch {
	case tag == tagString:
		return string(data)
	case tag == tagInt:
		return n
	case tag == tagTime:
		return time.UnixMicro(n).UTC()
	case tag == tagExact:
		var t time.Time
		if t.UnmarshalBinary(data) == nil {
			return t
		}
	case tag == tagBool:
		return len(data) > 0
	case tag == tagFloat && len(data) == 8:
		return math.Float64frombits(binary.BigEndian.Uint64(data))
	}
	return slices.Clone(data)
}
