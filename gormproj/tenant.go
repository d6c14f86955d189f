package gormproj

import (
	"context"

	tenancy "github.com/projections/projections/gormproj/internal/tenant"
)

// WithTenant confines the calls that are made with the context to one tenant. Events that
// are appended with it become that tenant's, through the [Metadata] key "tenant-id".
//
// A model with a key field tagged `proj:"tenant"` is kept per tenant. The engine sets
// that field, and everything else, such as [Key] and [Repository.Get], deals in the rest
// of the key. Reading such models without a tenant fails with [ErrNoTenant].
// A listener's context is confined to the tenant that it is working for.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return tenancy.With(WithMetadata(ctx, Metadata{tenancy.MetadataKey: tenant}), tenancy.Only(tenant))
}

// AllTenants lets the queries that are made with the context, and [Engine.Redact], reach every
// tenant's data. A call that takes a key still needs [WithTenant].
func AllTenants(ctx context.Context) context.Context { return tenancy.With(ctx, tenancy.All()) }
