package hook

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
)

// GORM has no method that lists callbacks, so HasQueryPlugins reads these fields. An index is nil if GORM has renamed its field.
var callbacksField, nameField, replaceField = func() (callbacks, name, replace []int) {
	list, found := reflect.TypeOf((&gorm.DB{}).Callback).Out(0).MethodByName("Query")
	if !found {
		return nil, nil, nil
	}
	field, _ := list.Type.Out(0).Elem().FieldByName("callbacks")
	if field.Index == nil {
		return nil, nil, nil
	}
	named, _ := field.Type.Elem().Elem().FieldByName("name")
	replaces, _ := field.Type.Elem().Elem().FieldByName("replace")
	return field.Index, named.Index, replaces.Index
}()

var ownQueryCallbacks = []string{"gorm:query", "gorm:preload", "gorm:after_query", readsName}

// HasQueryPlugins reports whether db's queries may pass through a callback that is neither GORM's nor the library's.
func HasQueryPlugins(db *gorm.DB) bool {
	if nameField == nil || replaceField == nil {
		return true
	}
	callbacks := reflect.ValueOf(db.Callback().Query()).Elem().FieldByIndex(callbacksField)
	for i := range callbacks.Len() {
		callback := callbacks.Index(i).Elem()
		if callback.FieldByIndex(replaceField).Bool() || !slices.Contains(ownQueryCallbacks, callback.FieldByIndex(nameField).String()) {
			return true
		}
	}
	return false
}
