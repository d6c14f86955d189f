package keys

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Space describes the key of one read-model type, and encodes and decodes its values. It is safe for
// concurrent use.
type Space struct {
	model     reflect.Type
	fields    []field
	keyType   reflect.Type // what Decode gives by default
	fromModel encoder
	fromKey   encoder
	tenanted  bool // its first field is the tenant
	remainder *Space
}

// SpaceOf finds the key of a model as GORM would: the fields tagged
// primaryKey, or else the column id or the field ID. It wraps [ErrNoKey] if
// there is none. Unlike GORM's parser it accepts any other field, as JSON and
// in-memory models need. A field tagged `proj:"tenant"` is always a part of the key.
func SpaceOf(model reflect.Type) (*Space, error) {
	model = pointee(model)
	if model == nil || model.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v has %w: a read model must be a struct", model, ErrNoKey)
	}
	s := &Space{model: model, fields: primaryKey(model)}
	if len(s.fields) > 0 && !slices.ContainsFunc(s.fields, isTenant) {
		s.fields = append(s.fields, where(valueFields(model), isTenant)...)
	}
	if err := s.checkTenantTags(); err != nil {
		return nil, err
	}
	if len(s.fields) == 0 {
		return nil, fmt.Errorf("%v has %w: add a field ID, or tag one `gorm:\"primaryKey\"`", model, ErrNoKey)
	}
	for i, f := range s.fields {
		switch t := indirectType(f.Type); {
		case classOf(t) == notScalar:
			return nil, fmt.Errorf("key field %v.%s: %w, or tag several such fields for a composite key", model, f.Name, notAKey(t))
		case classOf(t) == valuerClass && !reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()):
			return nil, fmt.Errorf("key field %v.%s: %v has a Value method, so it needs a Scan method too", model, f.Name, t)
		case slices.Contains(names(s.fields[:i]), f.Name):
			return nil, fmt.Errorf("%v has two key fields named %s: rename one, as keys are matched by name", model, f.Name)
		}
	}
	if err := s.findTenant(); err != nil {
		return nil, err
	}
	if err := s.buildEncoders(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Space) buildEncoders() (err error) {
	s.keyType = s.defaultType()
	s.fromKey = dynamicEncoder(s.keyEncoder)
	s.fromModel, err = s.fieldsEncoder(s.fields)
	return err
}

func primaryKey(model reflect.Type) []field {
	all := where(valueFields(model), func(f field) bool { return !f.ignored })
	columns := where(all, func(f field) bool {
		owner := shallowest(where(all, func(g field) bool { return g.column == f.column }))[0]
		return slices.Equal(owner.Index, f.Index)
	})
	if tagged := where(columns, func(f field) bool { return f.primary }); len(tagged) > 0 {
		return tagged
	}
	if id := where(columns, func(f field) bool { return f.column == "id" }); len(id) > 0 {
		return id
	}
	id := shallowest(where(columns, func(f field) bool { return f.Name == "ID" }))
	return id[:min(len(id), 1)]
}

func (s *Space) defaultType() reflect.Type {
	first := s.fields[0]
	if len(s.fields) == 1 {
		return first.Type
	}
	for depth := 1; depth < len(first.Index); depth++ {
		if t := pointee(s.model.FieldByIndex(first.Index[:depth]).Type); s.Accepts(t) == nil {
			return t
		}
	}
	fields := make([]reflect.StructField, len(s.fields))
	for i, f := range s.fields {
		fields[i] = reflect.StructField{Name: f.Name, Type: f.Type}
	}
	return reflect.StructOf(fields)
}

// Fields returns the key's fields in order. Index is the full path from the model.
func (s *Space) Fields() []reflect.StructField {
	fields := make([]reflect.StructField, len(s.fields))
	for i, f := range s.fields {
		fields[i] = f.StructField
		fields[i].Index = slices.Clone(f.Index)
	}
	return fields
}

// Encode encodes a key given by the application: a scalar of the key's class,
// such as a string for a named string type or any integer in range; a struct
// with the key's field names; or a pointer to either.
func (s *Space) Encode(key any) (string, error) {
	encoded, err := s.fromKey.safely(reflect.ValueOf(key))
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.wanted(), err)
	}
	return encoded, nil
}

// Of returns the encoded key of a model, which is a struct of the Space's type.
func (s *Space) Of(model reflect.Value) (string, error) {
	return s.fromModel.safely(model)
}

// Set sets the key fields of a model, an addressable struct of the Space's type.
func (s *Space) Set(model reflect.Value, key string) error {
	if len(s.fields) == 1 {
		return setField(model, s.fields[0].Index, key)
	}
	return setFields(model, s.fields, key)
}

// Accepts returns nil if [Space.Decode] can produce a t, and otherwise an error that says why not.
func (s *Space) Accepts(t reflect.Type) error {
	if s.takesDefault(t) {
		return nil
	}
	_, err := s.layout(t)
	return err
}

// Decode turns an encoded key into a t. If t is nil the result has the key
// field's type; for a composite key, the type of the embedded key struct if
// there is one, or else of an unnamed struct of the key fields.
func (s *Space) Decode(key string, t reflect.Type) (reflect.Value, error) {
	if s.takesDefault(t) {
		t = s.keyType
	}
	fields, err := s.layout(t)
	if err != nil {
		return reflect.Value{}, err
	}
	v := reflect.New(t).Elem()
	if err := setFields(allocate(v), fields, key); err != nil {
		return reflect.Value{}, err
	}
	return v, nil
}

func (s *Space) takesDefault(t reflect.Type) bool {
	return t == nil || t.Kind() == reflect.Interface && s.keyType.Implements(t)
}

// layout returns the field of t that receives each part of the key. For a scalar t it returns one field
// with an empty index path.
func (s *Space) layout(t reflect.Type) ([]field, error) {
	mismatch := func() error { return fmt.Errorf("%s, not %v: use that type", s.wanted(), t) }
	fields := []field{{StructField: reflect.StructField{Name: s.fields[0].Name, Type: t}}}
	if base := indirectType(t); isComposite(base) {
		fields = valueFields(base)
	}
	order, err := s.match(names(fields))
	if err != nil {
		return nil, mismatch()
	}
	ordered := make([]field, len(order))
	for i, from := range order {
		ordered[i] = fields[from]
		if !fits(indirectType(ordered[i].Type), s.partType(i)) {
			return nil, mismatch()
		}
	}
	return ordered, nil
}

func setFields(v reflect.Value, fields []field, key string) error {
	parts, err := splitParts(key, len(fields))
	if err != nil {
		return err
	}
	for i, f := range fields {
		if err := setField(v, f.Index, parts[i]); err != nil {
			return err
		}
	}
	return nil
}

// match returns, for each part of the key, the index of its name in given. A nil Space accepts any names,
// in the order given. The other methods that build encoders also treat a nil Space as accepting any key.
func (s *Space) match(given []string) ([]int, error) {
	if len(given) == 0 {
		return nil, errors.New("a composite key needs exported fields")
	}
	var order []int
	if s == nil {
		for i := range given {
			order = append(order, i)
		}
		return order, nil
	}
	for _, f := range s.fields {
		order = append(order, slices.Index(given, f.Name))
	}
	if len(given) != len(order) || slices.Contains(order, -1) {
		return nil, fmt.Errorf("fields {%s} do not match {%s}", strings.Join(given, ", "), strings.Join(names(s.fields), ", "))
	}
	return order, nil
}

func (s *Space) partType(i int) reflect.Type {
	if s == nil {
		return nil
	}
	return indirectType(s.fields[i].Type)
}

func (s *Space) wanted() string {
	return fmt.Sprintf("%v is keyed by %s", s.model, describe(s.fields))
}
