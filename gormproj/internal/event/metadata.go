package event

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// CauseKey is the metadata key that holds the id of the event whose listener appended this one. It is part
// of the stored format.
const CauseKey = "gormproj.causeId"

// ContextKey is the context key for a [Carried].
type ContextKey struct{}

// Carried is the metadata in a context. Events that are appended with that context inherit it.
type Carried struct {
	// Cause is set in a listener's context.
	Cause *Cause
	added map[string]any
	// disowned keeps the cause's tenant from being inherited.
	disowned bool
}

// Cause is the event that a listener is handling.
type Cause struct {
	// Process is the engine that delivers it.
	Process  string
	ID       string
	Position int64
	Metadata string // as stored
	// Tenant, if set, is that of the model that the listener is at, which a shared model's event may have changed.
	Tenant string
}

// CarriedBy returns the metadata in ctx, which may be empty.
func CarriedBy(ctx context.Context) Carried {
	carried, _ := ctx.Value(ContextKey{}).(Carried)
	return carried
}

// WithMetadata adds md to the metadata that ctx carries.
func WithMetadata(ctx context.Context, md map[string]any) context.Context {
	carried := CarriedBy(ctx)
	carried.added = overlay(carried.added, md)
	return context.WithValue(ctx, ContextKey{}, carried)
}

// WithoutTenant removes the tenant from the metadata that ctx carries, or inherits from a cause.
func WithoutTenant(ctx context.Context) context.Context {
	carried := CarriedBy(ctx)
	carried.added, carried.disowned = maps.Clone(carried.added), true
	delete(carried.added, tenant.MetadataKey)
	return context.WithValue(ctx, ContextKey{}, carried)
}

// Encode returns a new event's metadata as JSON. It merges the cause's, the context's and own, and a later
// one wins.
func (c Carried) Encode(own map[string]any) (string, error) {
	inherited, err := c.Cause.inheritance(c.disowned)
	if err != nil {
		return "", err
	}
	return EncodeMetadata(overlay(overlay(inherited, c.added), own))
}

// inheritance returns the cause's metadata plus CauseKey. The values stay raw JSON, so that they are copied
// exactly.
func (c *Cause) inheritance(disowned bool) (map[string]any, error) {
	if c == nil {
		return nil, nil
	}
	var values map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(c.Metadata, "{}")), &values); err != nil {
		return nil, fmt.Errorf("decode the metadata of event %s: %w", c.ID, err)
	}
	owner := tenant.OfMetadata(c.Metadata)
	heir := cmp.Or(c.Tenant, owner)
	if disowned {
		heir = ""
	}
	if owner != "" && owner != heir {
		values = nil // they are the owner's data
	}
	inherited := make(map[string]any, len(values)+1)
	for key, value := range values {
		inherited[key] = value
	}
	inherited[CauseKey] = c.ID
	if heir != "" && heir != owner {
		inherited[tenant.MetadataKey] = heir
	}
	return inherited, nil
}

// overlay returns base with top's entries added. It changes neither map, and may return base itself.
func overlay(base, top map[string]any) map[string]any {
	if len(top) == 0 {
		return base
	}
	merged := make(map[string]any, len(base)+len(top))
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}

// EncodeMetadata returns a JSON object, or "" for none.
func EncodeMetadata(md map[string]any) (string, error) {
	if len(md) == 0 {
		return "", nil
	}
	for key, value := range md {
		if v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() == reflect.Struct {
			if damage := jsonsafe.Inspect(v.Type()).Damage; len(damage) > 0 {
				return "", fmt.Errorf("metadata %q: %w", key, damage[0])
			}
		}
	}
	data, err := jsonsafe.Marshal(md)
	if err != nil {
		return "", fmt.Errorf("metadata: %w", err)
	}
	if len(data)-causeSize(md) > maxMetadata {
		return "", fmt.Errorf("metadata of %d bytes is over the limit of 64 KiB", len(data))
	}
	return string(data), nil
}

// causeSize is the number of bytes that the CauseKey entry takes. They do not count towards the size limit,
// or metadata that was just within it could not be inherited.
func causeSize(md map[string]any) int {
	id, ok := md[CauseKey].(string)
	if !ok {
		return 0
	}
	return len(`,"`+CauseKey+`":""`) + min(len(id), maxName)
}

// DecodeMetadata reverses EncodeMetadata, and gives an empty map for "". Whole numbers become int64, or
// uint64 if they are too large for that.
func DecodeMetadata(encoded string) (map[string]any, error) {
	md := map[string]any{}
	if encoded == "" {
		return md, nil
	}
	decoder := json.NewDecoder(strings.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&md); err != nil {
		return nil, fmt.Errorf("decode metadata: %w", err)
	}
	convertNumbers(md)
	return md, nil
}

// convertNumbers replaces each json.Number in value with an int64, uint64 or float64. An integer too large
// for 64 bits stays a json.Number.
func convertNumbers(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = convertNumbers(v[key])
		}
	case []any:
		for i := range v {
			v[i] = convertNumbers(v[i])
		}
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(string(v), 10, 64); err == nil {
			return n
		}
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return f
		}
	}
	return value
}
