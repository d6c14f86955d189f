package event

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/jsonsafe"
)

type metadataKey struct{}

// WithMetadata adds md to the metadata that ctx carries.
func WithMetadata(ctx context.Context, md map[string]any) context.Context {
	return context.WithValue(ctx, metadataKey{}, MergedMetadata(ctx, md))
}

// MergedMetadata returns what ctx carries, overlaid with md.
func MergedMetadata(ctx context.Context, md map[string]any) map[string]any {
	carried, _ := ctx.Value(metadataKey{}).(map[string]any)
	if len(md) == 0 {
		return carried
	}
	merged := make(map[string]any, len(carried)+len(md))
	maps.Copy(merged, carried)
	maps.Copy(merged, md)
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
	if len(data) > maxMetadata {
		return "", fmt.Errorf("metadata of %d bytes is over the limit of 64 KiB", len(data))
	}
	return string(data), nil
}

// DecodeMetadata never returns a nil map. Whole numbers come back as int64, or uint64 above that.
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
	exact(md)
	return md, nil
}

func exact(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = exact(v[key])
		}
	case []any:
		for i := range v {
			v[i] = exact(v[i])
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
