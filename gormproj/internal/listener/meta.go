package listener

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/event"
)

// The errors of a tagged field that cannot be filled from the metadata.
var (
	ErrMissingMetadata = errors.New("missing metadata")
	ErrMetadataType    = errors.New("metadata of the wrong type")
)

// Tagged returns the Argument that fills a struct's `meta:"key"` fields from the event's metadata. marker
// is the embedded type that identifies such a struct.
func Tagged(t, marker reflect.Type) (Argument, error) {
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(t) {
		switch {
		case field.Tag.Get("meta") != "" && field.IsExported():
			fields = append(fields, field)
		case field.Type != marker && (!field.Anonymous || field.Type.Kind() != reflect.Struct):
			return nil, fmt.Errorf(`takes %s, whose field %s would never be set: export it and tag it meta:"key"`, t, field.Name)
		}
	}
	return func(c *Call) (reflect.Value, error) {
		var values map[string]json.RawMessage
		if c.Event.Metadata != "" {
			if err := json.Unmarshal([]byte(c.Event.Metadata), &values); err != nil {
				return reflect.Value{}, fmt.Errorf("decode metadata: %w", err)
			}
		}
		bound := reflect.New(t).Elem()
		for _, field := range fields {
			key := field.Tag.Get("meta")
			if err := bind(bound.FieldByIndex(field.Index), values[key]); err != nil {
				return bound, fmt.Errorf("key %q for field %s: %w", key, field.Name, err)
			}
		}
		return bound, nil
	}, nil
}

func bind(field reflect.Value, value json.RawMessage) error {
	switch kind := field.Kind(); {
	case value == nil && kind != reflect.Pointer:
		return ErrMissingMetadata
	case value == nil:
		return nil
	case string(value) == "null" && kind != reflect.Pointer && kind != reflect.Map && kind != reflect.Slice && kind != reflect.Interface:
		return fmt.Errorf("%w: null is no %s", ErrMetadataType, field.Type())
	case field.Type() == reflect.TypeFor[any]():
		exact, err := event.DecodeMetadata(`{"":` + string(value) + `}`)
		*field.Addr().Interface().(*any) = exact[""]
		return err
	}
	if err := json.Unmarshal(value, field.Addr().Interface()); err != nil {
		return fmt.Errorf("%w: %w", ErrMetadataType, err)
	}
	return nil
}
