// Package tenant says whose an event is, and whose data a call may see.
package tenant

import (
	"encoding/json"
	"errors"
	"strings"
)

// MetadataKey holds an event's tenant. It is part of the stored format.
const MetadataKey = "tenant-id"

// QuotedKey is MetadataKey as it appears in stored metadata.
const QuotedKey = `"` + MetadataKey + `"`

// ErrMissing is gormproj.ErrNoTenant.
var ErrMissing = errors.New("no tenant")

// OfMetadata returns the tenant in an event's stored metadata: a string, or an integer's digits. Otherwise it returns "".
func OfMetadata(metadata string) string {
	before, after, found := strings.Cut(metadata, QuotedKey)
	if !found {
		return ""
	}
	// Most metadata is flat and has no escapes, and then needs no parser.
	after, isString := strings.CutPrefix(after, `:"`)
	name, _, _ := strings.Cut(after, `"`)
	if isString && strings.Count(before, "{") == 1 && !strings.Contains(before, `\`) && !strings.Contains(name, `\`) {
		return name
	}
	return parse(metadata)
}

func parse(metadata string) (name string) {
	var values map[string]json.RawMessage
	if json.Unmarshal([]byte(metadata), &values) != nil {
		return ""
	}
	value := string(values[MetadataKey])
	if strings.Trim(value, "-0123456789") == "" {
		return value
	}
	_ = json.Unmarshal([]byte(value), &name) // any other value is no tenant
	return name
}
