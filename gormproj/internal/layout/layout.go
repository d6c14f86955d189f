// Package layout describes the JSON of a Go type, and tells whether one type would misread another's.
package layout

import (
	"cmp"
	"encoding"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Kind is that of a JSON value. The values are stored.
type Kind string

// The kinds. An Integer is a Number that cannot be read with a fraction, Bytes a String in base64, and a Map an Object whose names are data.
const (
	Unknown Kind = ""
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Number  Kind = "number"
	Float32 Kind = "32-bit number"
	String  Kind = "string"
	Bytes   Kind = "bytes"
	Array   Kind = "array"
	Map     Kind = "map"
	Object  Kind = "object"
)

// Layout describes JSON values. It has no Go names, and is stored as JSON itself.
type Layout struct {
	Kind    Kind               `json:"kind,omitempty"`
	Fields  map[string]*Layout `json:"fields,omitempty"`
	Element *Layout            `json:"element,omitempty"`
	// Length, unless it is 0, is the most elements that an array has.
	Length int `json:"length,omitempty"`
	// Observed is set if it is that of some values, which show less than their type would.
	Observed bool `json:"observed,omitempty"`
	// Custom is set if the type decodes itself, and so may accept other kinds too.
	Custom bool `json:"custom,omitempty"`
}

// Of returns the layout of a type that encoding/json can write and read.
func Of(t reflect.Type) *Layout { return describer{}.of(t) }

// describer has the types that are being described, so that a recursive one ends.
type describer map[reflect.Type]bool

func (d describer) of(t reflect.Type) *Layout {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if d[t] {
		return &Layout{}
	}
	d[t] = true
	defer delete(d, t)
	l := d.written(t)
	l.Custom = implements[json.Unmarshaler](t) && t != reflect.TypeFor[time.Time]()
	return l
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func (d describer) written(t reflect.Type) *Layout {
	switch zero := reflect.Zero(t); {
	case implements[json.Marshaler](t):
		return ofZero(t)
	case t == reflect.TypeFor[json.Number]():
		return &Layout{Kind: Number}
	case implements[encoding.TextMarshaler](t) || t.Kind() == reflect.String:
		return &Layout{Kind: String}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &Layout{Kind: Bytes}
	case t.Kind() == reflect.Float32:
		return &Layout{Kind: Float32}
	case zero.CanFloat():
		return &Layout{Kind: Number}
	case zero.CanInt() || zero.CanUint():
		return &Layout{Kind: Integer}
	case t.Kind() == reflect.Bool:
		return &Layout{Kind: Boolean}
	case t.Kind() == reflect.Array:
		return &Layout{Kind: Array, Element: d.of(t.Elem()), Length: t.Len()}
	case t.Kind() == reflect.Slice:
		return &Layout{Kind: Array, Element: d.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &Layout{Kind: Map, Element: d.of(t.Elem())}
	case t.Kind() == reflect.Struct:
		return d.object(t)
	}
	return &Layout{}
}

// ofZero is for a type that encodes itself, which only trying can describe.
func ofZero(t reflect.Type) (l *Layout) {
	l = &Layout{}
	defer func() { _ = recover() }() // its method may panic on a zero value
	if encoded, err := json.Marshal(reflect.New(t).Interface()); err == nil {
		l = Observe(encoded)
	}
	if l.Kind == Object && len(l.Fields) == 0 {
		l.Kind = Unknown
	}
	return l
}

func (d describer) object(t reflect.Type) *Layout {
	l := &Layout{Kind: Object, Fields: map[string]*Layout{}}
	for name, field := range Members(t) {
		member := d.of(field.Type)
		_, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if slices.Contains(strings.Split(options, ","), "string") && slices.Contains([]Kind{Boolean, Integer, Number, Float32}, member.Kind) {
			member.Kind = String
		}
		l.Fields[name] = member
	}
	return l
}

// Members returns the fields of a struct that JSON has, with those of the structs that it embeds, by their JSON names.
func Members(t reflect.Type) map[string]reflect.StructField {
	members := map[string]reflect.StructField{}
	var add func(reflect.Type, []int, []reflect.Type)
	add = func(t reflect.Type, parent []int, outer []reflect.Type) {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			inner := field.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			field.Index = slices.Concat(parent, field.Index)
			embedded := field.Anonymous && inner.Kind() == reflect.Struct
			switch {
			case field.Tag.Get("json") == "-" || !field.IsExported() && !embedded:
			case !embedded || name != "":
				members[cmp.Or(name, field.Name)] = field
			case !slices.Contains(outer, inner):
				add(inner, field.Index, append(slices.Clip(outer), inner))
			}
		}
	}
	add(t, nil, []reflect.Type{t})
	return members
}

// Observe returns the layout that a document shows. It is of Unknown kind for null, and for what is not JSON.
func Observe(document []byte) *Layout {
	var value any
	l := &Layout{}
	if json.Unmarshal(document, &value) == nil {
		l.observe(value)
	}
	return l
}

func (l *Layout) observe(value any) {
	l.Observed = true
	switch v := value.(type) {
	case bool:
		l.Kind = Boolean
	case string:
		l.Kind = String
	case float64:
		if l.Kind != Number && v == math.Trunc(v) {
			l.Kind = Integer
		} else {
			l.Kind = Number
		}
	case []any:
		l.Kind, l.Element, l.Length = Array, cmp.Or(l.Element, &Layout{}), max(l.Length, len(v))
		for _, element := range v {
			l.Element.observe(element)
		}
	case map[string]any:
		if l.Kind != Object {
			l.Kind, l.Fields = Object, map[string]*Layout{}
		}
		for name, member := range v {
			l.Fields[name] = cmp.Or(l.Fields[name], &Layout{})
			l.Fields[name].observe(member)
		}
	}
}

// field finds a name as encoding/json does: exactly, or else in another case.
func (l *Layout) field(name string) *Layout {
	if exact := l.Fields[name]; exact != nil {
		return exact
	}
	for _, other := range slices.Sorted(maps.Keys(l.Fields)) {
		if strings.EqualFold(name, other) {
			return l.Fields[other]
		}
	}
	return nil
}

// String returns the stored form.
func (l *Layout) String() string {
	encoded, _ := json.Marshal(l) //nolint:errchkjson // strings and booleans always encode
	return string(encoded)
}

// Values returns the strings and the numbers in some JSON documents, at any depth.
func Values(documents ...string) map[string]bool {
	values := map[string]bool{}
	var add func(any)
	add = func(value any) {
		switch v := value.(type) {
		case string:
			values[v] = true
		case json.Number:
			values[string(v)] = true
		case []any:
			for _, element := range v {
				add(element)
			}
		case map[string]any:
			for _, member := range v {
				add(member)
			}
		}
	}
	for _, document := range documents {
		add(Decode(document))
	}
	return values
}

// Decode returns a document's value, with the digits of its numbers as they are. It returns the document itself if that is not JSON.
func Decode(document string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return document
	}
	return value
}
