package shape

import (
	"database/sql/driver"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/projections/projections/keys"
)

// identity is the part of a Shape that says which model one is, and whose.
type identity struct {
	// Key is nil only for a global model without a key field.
	Key *keys.Space
	// OwnKey is the part of Key that the app deals in: all but the tenant. It is nil if there is no other.
	OwnKey    *keys.Space
	KeyFields []*Field
	// Tenant is the first of KeyFields, or nil if the models are shared.
	Tenant *Field
}

// HasStringKey reports whether the model's key is a single string field that equals key. It is a fast path
// that avoids encoding the key.
func (id *identity) HasStringKey(model any, key string) bool {
	if len(id.KeyFields) != 1 {
		return false
	}
	v := id.KeyFields[0].in(reflect.ValueOf(model).Elem())
	return v.Kind() == reflect.String && v.String() == key
}

// TenantOf returns a model's tenant, or "" if the models are shared.
func (id *identity) TenantOf(model any) string {
	if id.Tenant == nil {
		return ""
	}
	v := reflect.ValueOf(model).Elem()
	if field := id.Tenant.in(v); field.Kind() == reflect.String {
		return field.String()
	}
	key, _ := id.Key.Of(v) // the engine has set it from a key
	name, _ := id.SplitKey(key)
	return name
}

// SplitKey undoes Key.JoinTenant.
func (id *identity) SplitKey(key string) (tenant, remainder string) {
	if id.OwnKey == nil {
		return key, ""
	}
	var parts []json.RawMessage
	if json.Unmarshal([]byte(key), &parts) != nil || len(parts) < 2 {
		return "", key
	}
	_ = json.Unmarshal(parts[0], &tenant) // a key's parts are strings
	if len(parts) > 2 {
		return tenant, "[" + key[len("[")+len(parts[0])+len(","):]
	}
	_ = json.Unmarshal(parts[1], &remainder)
	return tenant, remainder
}

// CheckTenant fails unless the tenant's field can hold the name as it is spelled.
func (id *identity) CheckTenant(name string) error {
	_, err := id.Key.JoinTenant(name, "")
	return err
}

// TenantValue returns the tenant as its field is stored.
func (id *identity) TenantValue(name string) (driver.Value, error) {
	value, err := id.Key.DecodeTenant(name)
	if err != nil {
		return nil, err
	}
	return id.Tenant.Store(value)
}

// KeyRange holds the encoded keys between its ends, both included, in the order of their bytes.
type KeyRange struct{ From, Through string }

// KeysOf returns the range of a tenant's keys. The name must pass CheckTenant.
func (id *identity) KeysOf(name string) KeyRange {
	if id.OwnKey == nil {
		return KeyRange{name, name}
	}
	key, _ := id.Key.JoinTenant(name, "")
	prefix := strings.TrimSuffix(key, `""]`)
	return KeyRange{prefix + `"`, prefix + "#"} // the next part begins with a quote, and # follows that
}
