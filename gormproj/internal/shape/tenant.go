package shape

import (
	"database/sql/driver"
	"encoding/json"
	"reflect"
	"strings"
)

// TenantOf returns a model's tenant, or "" if the models are shared.
func (s *Shape) TenantOf(model any) string {
	if s.Tenant == nil {
		return ""
	}
	v := reflect.ValueOf(model).Elem()
	if field := s.Tenant.in(v); field.Kind() == reflect.String {
		return field.String()
	}
	key, _ := s.Key.Of(v) // the engine has set it from a key
	name, _ := s.SplitKey(key)
	return name
}

// SplitKey undoes Key.JoinTenant.
func (s *Shape) SplitKey(key string) (tenant, remainder string) {
	if s.OwnKey == nil {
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
func (s *Shape) CheckTenant(name string) error {
	_, err := s.Key.JoinTenant(name, "")
	return err
}

// TenantValue returns the tenant as its field is stored.
func (s *Shape) TenantValue(name string) (driver.Value, error) {
	value, err := s.Key.DecodeTenant(name)
	if err != nil {
		return nil, err
	}
	return s.Tenant.Store(value)
}

// KeyRange holds the encoded keys between its ends, both included, in the order of their bytes.
type KeyRange struct{ From, Through string }

// KeysOf returns the range of a tenant's keys. The name must pass CheckTenant.
func (s *Shape) KeysOf(name string) KeyRange {
	if s.OwnKey == nil {
		return KeyRange{name, name}
	}
	key, _ := s.Key.JoinTenant(name, "")
	prefix := strings.TrimSuffix(key, `""]`)
	return KeyRange{prefix + `"`, prefix + "#"} // the next part begins with a quote, and # follows that
}
