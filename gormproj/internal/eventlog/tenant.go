package eventlog

import (
	"fmt"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// A tenant's events are found through an index on an expression of their metadata, so that any process
// may write them. Parsing JSON there could fail an insert, and with it the numbering of every event. So
// the expression only cuts out the text after the key. That puts each event in a bucket, and the reader checks the rest.

const (
	bucketLength = 64
	// mixedBucket has the events whose tenant is spelled with an escape, or whose metadata has the key more than once.
	mixedBucket = "*"
)

func tenantBucketSQL(syntax *dialect.Syntax) string {
	key := "'" + tenant.QuotedKey + "'"
	found := syntax.Find("metadata", key)
	value := fmt.Sprintf("substr(replace(replace(substr(metadata, %s + %d, 2048), ' ', ''), '}', ','), 1, %d) || ','", found, len(tenant.QuotedKey), bucketLength)
	bucket := fmt.Sprintf("substr(%s, 1, %s)", value, syntax.Find(value, "','"))
	repeated := fmt.Sprintf("length(metadata) - length(replace(metadata, %s, '')) > %d", key, len(tenant.QuotedKey))
	return fmt.Sprintf("(CASE WHEN %s = 0 THEN NULL WHEN %s OR %s > 0 THEN '%s' ELSE %s END)", found, repeated, syntax.Find(bucket, syntax.Backslash), mixedBucket, bucket)
}

// tenantBuckets returns the buckets that the tenant's events can be in.
func tenantBuckets(name string) []string {
	bucket := func(spelled string) string {
		value := []rune(strings.NewReplacer(" ", "", "}", ",", "\x00", "").Replace(":" + spelled))
		kept, _, _ := strings.Cut(string(value[:min(len(value), bucketLength)]), ",")
		return kept + ","
	}
	buckets := []string{mixedBucket, bucket(`"` + name + `"`)}
	if strings.Trim(name, "-0123456789") == "" {
		buckets = append(buckets, bucket(name))
	}
	return buckets
}

// amongTenants returns a condition that all of a tenant's events meet, and few others. For "" it is true.
func amongTenants(args *arguments, syntax *dialect.Syntax, name string) string {
	if name == "" {
		return "true"
	}
	return in(args, tenantBucketSQL(syntax), tenantBuckets(name))
}

// TenantIndex finds a tenant's events. Only an app with tenanted models gets it.
func TenantIndex(syntax *dialect.Syntax) dialect.Index {
	return dialect.Index{Name: "gormproj_events_tenant", Table: "gormproj_events", On: "(" + tenantBucketSQL(syntax) + ", (position + 0))"}
}
