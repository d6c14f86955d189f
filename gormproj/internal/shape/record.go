package shape

import (
	"reflect"

	gormschema "gorm.io/gorm/schema"
)

// OfRecord describes one of the library's own types, which is stored as JSON beside the models.
func OfRecord[T any]() *Shape {
	s, _ := OfDocument(gormschema.NamingStrategy{}, reflect.TypeFor[T](), false, true) // these types have no problems
	return s
}
