package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/keys"
)

// Ref names a model, which need not exist.
type Ref struct {
	Projection string `json:"projection"`
	// Key is whole, and in its stored encoding. Label is the same for a person to read.
	Key   string `json:"key"`
	Label string `json:"label"`
}

func refTo(ctx context.Context, of *plan.Plan, key string) Ref {
	fields := of.Shape.KeyFields
	parts := []string{key}
	if len(fields) > 1 && json.Unmarshal([]byte(key), &parts) != nil || len(parts) != len(fields) {
		return Ref{of.Title, key, key}
	}
	for i, f := range fields {
		if f.Class == shape.Time {
			parts[i] = strings.TrimSuffix(parts[i], "T00:00:00.000000Z")
		}
	}
	if of.Tenanted() && len(parts) > 1 && tenant.ScopeOf(ctx).Confined() {
		parts = parts[1:]
	}
	return Ref{of.Title, key, strings.Join(parts, ", ")}
}

// hidden reports whether the key is another tenant's.
func hidden(ctx context.Context, of *plan.Plan, key string) bool {
	return tenant.ScopeOf(ctx).Hides(of.TenantOfKey(key))
}

// ParseKey returns the stored encoding of a key. It takes that, or a composite's parts with commas between them, and
// numbers and dates as people write them. Text is taken as it is. Under a tenant, the key may leave that part out.
func (m Models) ParseKey(ctx context.Context, text string) (string, error) {
	of, scope := m.p.Plan, tenant.ScopeOf(ctx)
	s := of.Shape
	switch {
	case s.OwnKey == nil && strings.TrimSpace(text) == of.Title && (scope.Confined() || !of.Tenanted()):
		return of.EncodeKey(ctx, of.Title)
	case s.Key == nil:
		return "", badInput("%q has one model, whose key is that name", of.Title)
	}
	whole, err := encodeTyped(s, s.Key, s.KeyFields, text)
	switch {
	case !of.Tenanted():
		return whole, err
	case !scope.Confined() && err != nil:
		return "", InputError{fmt.Errorf("%w: %q is kept per tenant, so its key begins with the tenant: %w", tenant.ErrMissing, of.Title, err)}
	case !scope.Confined():
		return whole, nil
	case err == nil && !hidden(ctx, of, whole) && (s.OwnKey == nil || strings.HasPrefix(text, "[")):
		return whole, nil
	case s.OwnKey == nil:
		return "", badInput("%q has one model for each tenant, whose key is that name", of.Title)
	}
	name, err := scope.One()
	if err != nil {
		return "", err
	}
	own, err := encodeTyped(s, s.OwnKey, s.KeyFields[1:], text)
	if err != nil {
		return "", err
	}
	return s.Key.JoinTenant(name, own)
}

// AppKey returns a stored key as the app would pass it, with a context that has its tenant.
func (m Models) AppKey(ctx context.Context, key string) (context.Context, any) {
	if name := m.p.Plan.TenantOfKey(key); name != "" {
		ctx = tenant.With(ctx, tenant.Only(name))
	}
	return ctx, m.p.Plan.KeyValue(key)
}

// encodeTyped encodes a key of the space, which has the fields.
func encodeTyped(s *shape.Shape, space *keys.Space, fields []*shape.Field, text string) (string, error) {
	parts, names := []string{text}, make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	if len(fields) > 1 {
		parts = splitComposite(text)
	}
	if len(parts) != len(fields) {
		return "", badInput("the key has %d parts: type them as %s or, if one has a comma, as %s", len(fields), strings.Join(names, ","), JSON(names))
	}
	for i, f := range fields {
		parts[i] = tidyPart(f, parts[i])
	}
	encoded := parts[0]
	if len(parts) > 1 {
		encoded = string(JSON(parts))
	}
	model := reflect.ValueOf(s.New()).Elem()
	switch err := space.Set(model, encoded); {
	case errors.As(err, new(*strconv.NumError)) || errors.As(err, new(*time.ParseError)):
		return "", badInput("%.100q is no key: type %s", text, describeParts(fields))
	case err != nil:
		return "", badInput("%.100q is no key of %s: %w", text, s.Type.Name(), err)
	}
	key, err := space.Of(model)
	if err != nil {
		return "", InputError{err}
	}
	return key, nil
}

// splitComposite takes a JSON array of strings or numbers, or else parts with commas between them.
func splitComposite(text string) (parts []string) {
	var elements []json.RawMessage
	if json.Unmarshal([]byte(text), &elements) == nil {
		for _, element := range elements {
			parts = append(parts, unquote(string(element)))
		}
		return parts
	}
	for part := range strings.SplitSeq(text, ",") {
		parts = append(parts, unquote(part))
	}
	return parts
}

// withoutSpaces removes those around a typed key, or around the parts of one in JSON.
func (m Models) withoutSpaces(text string) string {
	var parts []string
	if len(m.p.Plan.Shape.KeyFields) < 2 || json.Unmarshal([]byte(text), &parts) != nil {
		return strings.TrimSpace(text)
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return string(JSON(parts))
}

// timeAsKey returns the stored encoding of a typed time.
func timeAsKey(text string) (key string, ok bool) {
	t, isTime := parseTime(text)
	key, err := keys.Encode(t)
	return key, isTime && err == nil
}

func tidyPart(f *shape.Field, part string) string {
	if f.Base().Kind() == reflect.String {
		return part
	}
	if key, isTime := timeAsKey(part); isTime && f.Class == shape.Time {
		return key
	}
	return PlainNumber(part)
}

func describeParts(fields []*shape.Field) string {
	described := make([]string, len(fields))
	for i, f := range fields {
		described[i] = f.Name + " as " + cmp.Or(examples[f.Class], "text")
	}
	return strings.Join(described, ", and ")
}
