package sample

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/layout"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// field is one stored field of a stage's models.
type field struct {
	name string
	// write adds its value in the model to a digest.
	write func(w *bytes.Buffer, model reflect.Value)
}

// fieldsOf lists a stage's, sorted by their stored names.
func fieldsOf(stage *plan.Plan) (fields []field) {
	switch _, encodesItself := stage.Shape.New().(json.Marshaler); {
	case stage.HasColumns():
		return columnsOf(stage.Shape)
	case encodesItself:
		return []field{{"of any name", writeJSON}}
	}
	members := layout.Members(stage.Model)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		fields = append(fields, field{name, func(w *bytes.Buffer, model reflect.Value) {
			if v, err := model.FieldByIndexErr(members[name].Index); err == nil {
				writeJSON(w, deep.Writable(v))
			}
		}})
	}
	return fields
}

func columnsOf(s *shape.Shape) (fields []field) {
	for _, f := range s.Fields {
		if !f.ReadOnly {
			fields = append(fields, field{f.Column, func(w *bytes.Buffer, model reflect.Value) {
				writeStored(w, f.Of(model), func() (any, error) { return f.Get(model) })
			}})
		}
	}
	for _, child := range s.Children {
		columns := columnsOf(child.Shape)
		fields = append(fields, field{child.Table, func(w *bytes.Buffer, model reflect.Value) {
			for row := range child.Of(model) {
				for _, column := range columns {
					column.write(w, row)
				}
			}
		}})
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return fields
}

func writeJSON(w *bytes.Buffer, v reflect.Value) {
	writeStored(w, v, func() (any, error) { return json.Marshal(v.Addr().Interface()) })
}

// writeStored writes a value's stored form, which outlasts changes to its Go type. If that differs
// each time, as when it is encrypted with a random nonce, it writes the Go value instead.
func writeStored(w *bytes.Buffer, v reflect.Value, stored func() (any, error)) {
	first, err := stored()
	if err != nil || !repeats(first, stored) {
		writeValue(w, v, 0)
		return
	}
	text := w.AvailableBuffer()
	switch value := first.(type) {
	case time.Time:
		text = strconv.AppendInt(text, value.UnixMicro(), 10)
	case int64:
		text = strconv.AppendInt(text, value, 10)
	case string:
		text = strconv.AppendQuote(text, value)
	case []byte:
		text = strconv.AppendQuote(text, string(value))
	default:
		text = fmt.Appendf(text, "%#v", value)
	}
	w.Write(append(text, ';'))
}

// repeats asks again only for text and bytes, as nothing else has room for a nonce.
func repeats(first any, stored func() (any, error)) bool {
	switch first.(type) {
	case nil, bool, int64, float64, time.Time:
		return true
	}
	second, _ := stored()
	return deep.Equal(first, second)
}

// writeValue writes what v holds, without names or addresses.
func writeValue(w io.Writer, v reflect.Value, depth int) {
	const deepest = 32 // in case of a cycle
	switch kind := v.Kind(); {
	case !v.IsValid() || depth > deepest || kind == reflect.Func || kind == reflect.Chan || v.Type() == reflect.TypeFor[*time.Location]():
	case kind == reflect.Pointer || kind == reflect.Interface:
		writeValue(w, v.Elem(), depth+1)
	case kind == reflect.Struct:
		for _, member := range v.Fields() {
			writeValue(w, member, depth+1)
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			writeValue(w, v.Index(i), depth+1)
		}
	case kind == reflect.Map:
		var sum uint32 // which does not depend on the order
		for key, value := range v.Seq2() {
			entry := crc32.NewIEEE()
			writeValue(entry, key, depth+1)
			writeValue(entry, value, depth+1)
			sum += entry.Sum32()
		}
		fmt.Fprint(w, sum)
	case kind == reflect.String:
		fmt.Fprint(w, v.String())
	case v.CanInt():
		fmt.Fprint(w, v.Int())
	default:
		fmt.Fprint(w, v)
	}
	fmt.Fprint(w, ";")
}

// digestOf is a hash. Such hashes are summed, for which a CRC's would be too regular.
func digestOf(text []byte) uint16 {
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint16(sum[:])
}

func inputOf(e *eventlog.Event) uint16 {
	return digestOf(fmt.Append(nil, e.ID, e.Name, e.Metadata, e.Payload))
}
