package eventlog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// maxTenantBytes is well within what PostgreSQL can index.
const maxTenantBytes = 1024

// hashedTenant begins the column tenant where that has a hash.
const hashedTenant = "sha256:"

// tenantColumn returns what the column tenant holds for the events of a tenant, or of none. A name that
// the column or its index would refuse must not keep other events from being numbered, so it is hashed.
func tenantColumn(name string) any {
	switch {
	case name == "":
		return nil
	case len(name) > maxTenantBytes || strings.ContainsRune(name, 0):
		return hashedTenant + hashOf(name)
	}
	return name
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// ofTenant returns the condition that an event is the tenant's. For "" it is true.
func ofTenant(args *arguments, column, name string) string {
	if name == "" {
		return "true"
	}
	return in(args, column, []any{tenantColumn(name)})
}

// ResolveTenants sets the tenant column from the metadata where it is empty, as the upgrade
// leaves it if only a JSON parser can tell. It may be interrupted, and run by several processes at once.
func (l *Log) ResolveTenants(ctx context.Context) error {
	for {
		var position int64
		var metadata string
		positions := map[string][]string{}
		err := dialect.Each(ctx, l.db, fmt.Sprint("SELECT position, metadata FROM gormproj_events WHERE tenant = '' ORDER BY position + 0 LIMIT ", pageRows),
			nil, []any{&position, &metadata}, func() error {
				name := tenant.OfMetadata(metadata)
				positions[name] = append(positions[name], strconv.FormatInt(position, 10))
				return nil
			})
		if err != nil || len(positions) == 0 {
			return err
		}
		for name, list := range positions {
			// The concatenation keeps the planner from scanning all that are left.
			_, err := l.db.ExecContext(ctx, "UPDATE gormproj_events SET tenant = $1 WHERE tenant || '' = '' AND position IN ("+strings.Join(list, ", ")+")", tenantColumn(name))
			if err != nil {
				return err
			}
		}
	}
}

// TenantHash stands for a tenant's name where that must not be stored.
func TenantHash(name string) string { return hashOf(name) }

// lockHashLength is that of either half of a LockName.
const lockHashLength = 16

// LockName stands for a key or an id in gormproj_locks, as no redaction could find it there. It begins with a hash of the tenant.
func LockName(tenantName, key string) string {
	return TenantHash(tenantName)[:lockHashLength] + hashOf(key)[:lockHashLength]
}

// tenantColumnOf returns what the column tenant holds for the tenant with the hash, or nil if it has no event.
// It takes time by the number of tenants.
func tenantColumnOf(ctx context.Context, q dialect.Querier, hash string) (found any, err error) {
	var column string
	err = dialect.Each(ctx, q, `WITH RECURSIVE tenants (value) AS (
			SELECT min(tenant) FROM gormproj_events WHERE tenant IS NOT NULL
			UNION ALL SELECT (SELECT min(tenant) FROM gormproj_events WHERE tenant > value) FROM tenants WHERE value IS NOT NULL)
		SELECT value FROM tenants WHERE value IS NOT NULL UNION SELECT tenant FROM gormproj_pruned`, nil, []any{&column}, func() error {
		if hashOf(column) == hash || column == hashedTenant+hash {
			found = column
		}
		return nil
	})
	return found, err
}
