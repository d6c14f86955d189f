// Package jsonsafe detects the types and values from which encoding/json would silently lose data.
package jsonsafe

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/deep"
)

// Marshal is json.Marshal, but fails on invalid UTF-8 instead of replacing it,
// and on nesting so deep that the document could not be decoded.
func Marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) || Replaced(data) {
		return nil, ErrNotUTF8
	}
	if tooDeep(data) {
		return nil, errTooDeep
	}
	return data, nil
}

// maxDepth is below the 10,000 levels that encoding/json decodes. The margin is for dead letters and bridge
// messages, which wrap a document in more JSON.
const maxDepth = 9000

var errTooDeep = errors.New("objects and arrays are nested deeper than the limit of 9,000 levels")

// tooDeep reports whether a valid JSON document is nested deeper than maxDepth.
func tooDeep(document []byte) bool {
	if len(document) <= 2*maxDepth { // each level takes two brackets
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth > maxDepth {
			return true
		}
	}
	return false
}

// ErrNotUTF8 is the error for a string with invalid UTF-8, which encoding/json would alter.
var ErrNotUTF8 = errors.New("a string is not valid UTF-8: use []byte for binary data")

// Replaced reports whether encoding/json replaced an invalid byte in the document. It writes the
// replacement as the escape \ufffd, but writes a real U+FFFD unescaped.
func Replaced(document []byte) bool {
	escape := []byte(`\ufffd`)
	return bytes.Contains(document, escape) && bytes.Contains(bytes.ReplaceAll(document, []byte(`\\`), []byte("_")), escape)
}

// Report is what Inspect learned of a type.
type Report struct {
	// Damage names each field whose data would be lost.
	Damage []error
	// Dropped is the part of Damage that is about fields which are not written at all.
	Dropped []error
	// Omits is set if the type's tags deliberately drop data: it has a field tagged "-", or an omitempty
	// map or slice, which comes back nil if it was empty.
	Omits bool
	// Reformats is set if a part of the type has its own marshaler, and may decode to a different Go value
	// than was encoded, as decimals and json.RawMessage can.
	Reformats bool

	seen map[reflect.Type]bool
}

// Inspect reports what a JSON round trip can change in values of type t.
func Inspect(t reflect.Type) Report { return InspectField(t, t.Name()) }

// InspectField is Inspect for the type of the field with the path.
func InspectField(t reflect.Type, path string) Report {
	r := Report{seen: map[reflect.Type]bool{}}
	r.value(t, path)
	return r
}

func (r *Report) damage(path, format string, args ...any) {
	r.Damage = append(r.Damage, fmt.Errorf("field %s %s", path, fmt.Sprintf(format, args...)))
}

func (r *Report) drop(path, format string, args ...any) {
	r.damage(path, format, args...)
	r.Dropped = append(r.Dropped, r.Damage[len(r.Damage)-1])
}

func (r *Report) value(t reflect.Type, path string) {
	if r.seen[t] {
		return
	}
	r.seen[t] = true
	defer delete(r.seen, t)
	if r.custom(t, path) {
		r.Reformats = r.Reformats || !deep.Flat(t)
		return
	}
	switch t.Kind() {
	case reflect.Interface:
		r.damage(path, "is an interface, which JSON cannot read back: use a concrete type or json.RawMessage")
	case reflect.Func, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		r.damage(path, `is a %s, which JSON cannot hold: tag it json:"-"`, t.Kind())
	case reflect.Map:
		if _, err := json.Marshal(reflect.MakeMap(t).Interface()); err != nil {
			r.damage(path, "has %s keys, which JSON cannot hold: use strings or integers", t.Key())
		}
		r.value(t.Elem(), path)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		r.value(t.Elem(), path)
	case reflect.Struct:
		r.fields(t, path, map[string]string{})
	}
}

// custom reports whether t has its own JSON or text marshaler, and records any problem with it.
func (r *Report) custom(t reflect.Type, path string) bool {
	pointer := reflect.PointerTo(t)
	for _, pair := range [][2]reflect.Type{
		{reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler]()},
		{reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler]()},
	} {
		write, read := pair[0].Method(0).Name, pair[1].Method(0).Name
		switch {
		case !pointer.Implements(pair[0]):
			continue
		case !pointer.Implements(pair[1]):
			r.damage(path, "has %s but no %s: add it to %s", write, read, t)
		case t.Kind() == reflect.Struct && t.NumField() > 1 && promoted(t, write):
			r.drop(path, "inherits %s from an embedded field, which hides the other fields: give that field a name", write)
		}
		return true
	}
	return false
}

// promoted reports whether t inherits the method from an embedded field. Package reflect does not tell, but
// an inherited method is a compiler-generated wrapper, which its file name shows.
func promoted(t reflect.Type, name string) bool {
	method, ok := t.MethodByName(name)
	if !ok {
		method, _ = reflect.PointerTo(t).MethodByName(name)
	}
	entry := method.Func.Pointer()
	file, _ := runtime.FuncForPC(entry).FileLine(entry)
	for field := range t.Fields() {
		if field.Anonymous {
			return file == "<autogenerated>"
		}
	}
	return false
}

// fields checks the struct fields that make up one JSON object. taken maps the JSON names seen so far to
// their fields' paths.
func (r *Report) fields(t reflect.Type, parent string, taken map[string]string) {
	for field := range t.Fields() {
		path := parent + "." + field.Name
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		embedded := field.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case tag == "-":
			r.Omits = true
		case field.Name == "_" || field.Type.Size() == 0:
		case !field.IsExported() && (!embedded || inner != field.Type):
			r.drop(path, `is unexported, so JSON drops it: export it, or tag it json:"-"`)
		case embedded && name == "":
			if !r.seen[inner] {
				r.fields(inner, path, taken)
			}
		default:
			if name == "" {
				name = field.Name
			}
			if other, clash := taken[name]; clash {
				r.drop(path, "has the JSON name %q, as does %s: rename one with a json tag", name, other)
			}
			taken[name] = path
			kind := field.Type.Kind()
			r.Omits = r.Omits || strings.Contains(options, "omitempty") && (kind == reflect.Map || kind == reflect.Slice)
			r.value(field.Type, path)
		}
	}
}
