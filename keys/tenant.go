package keys

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

func isTenant(f field) bool {
	return slices.Contains(strings.Split(f.Tag.Get("proj"), ","), "tenant")
}

func (s *Space) checkTenantTags() error {
	tagged := where(fieldsOf(s.model), isTenant)
	switch {
	case len(tagged) == 0:
		return nil
	case len(tagged) > 1:
		return fmt.Errorf(`%v has several fields tagged proj:"tenant": keep one of %s`, s.model, strings.Join(names(tagged), ", "))
	case !slices.ContainsFunc(s.fields, isTenant):
		return fmt.Errorf(`the tenant %v.%s must be part of the primary key: tag it, and the other key fields, gorm:"primaryKey"`, s.model, tagged[0].Name)
	}
	return nil
}

// findTenant moves the tenant to the front of the key, so that a tenant's encoded keys share a prefix.
func (s *Space) findTenant() error {
	tenant, others := where(s.fields, isTenant), where(s.fields, func(f field) bool { return !isTenant(f) })
	if len(tenant) == 0 {
		return nil
	}
	s.fields, s.tenanted = slices.Concat(tenant, others), true
	if len(others) == 0 {
		return nil
	}
	s.remainder = &Space{model: s.model, fields: others}
	return s.remainder.buildEncoders()
}

// Remainder returns the key without its field that is tagged `proj:"tenant"`.
// That is s itself if there is no such field, and nil if there is no other.
func (s *Space) Remainder() *Space {
	if !s.tenanted {
		return s
	}
	return s.remainder
}

// JoinTenant returns the encoded key of a tenanted model, given the encoded key of its [Space.Remainder].
func (s *Space) JoinTenant(tenant, remainder string) (string, error) {
	if s.fields[0].Type != stringType || checkText(tenant) != nil {
		if _, err := s.DecodeTenant(tenant); err != nil {
			return "", err
		}
	}
	switch len(s.fields) {
	case 1:
		return tenant, nil
	case 2:
		return joinParts([]string{tenant, remainder})
	}
	key := appendQuoted(append(make([]byte, 0, 128), '['), tenant)
	key = append(append(key, ','), strings.TrimPrefix(remainder, "[")...)
	return string(key), checkLength(len(key))
}

// DecodeTenant returns the tenant as a value of its field's type. It refuses a name that the
// field would spell otherwise, such as 007 for an integer, as two tenants would then share rows.
func (s *Space) DecodeTenant(tenant string) (reflect.Value, error) {
	v := reflect.New(s.partType(0)).Elem()
	c, spelled := classOf(v.Type()), tenant
	err := c.parse(tenant, v)
	if err == nil {
		spelled, err = c.format(v)
	}
	if err == nil && spelled != tenant {
		err = fmt.Errorf("spell it %q", spelled)
	}
	if err != nil {
		return v, fmt.Errorf("the tenant %.100q does not fit %v.%s: %w", tenant, s.model, s.fields[0].Name, err)
	}
	return v, nil
}
