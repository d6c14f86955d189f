package gormproj

import (
	"context"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/plan"
	tenancy "github.com/projections/projections/gormproj/internal/tenant"
)

// WithTenant confines the calls that are made with the context to one tenant. Events that
// are appended with it become that tenant's, through the [Metadata] key "tenant-id".
//
// A model with a key field tagged `proj:"tenant"` is kept per tenant. The engine sets
// that field, and everything else, such as [Key] and [Repository.Get], deals in the rest
// of the key. Reading such models without a tenant fails with [ErrNoTenant].
// A listener's context is confined to the tenant that it is working for.
//
// A tenant is a non-empty string or an integer. An event without one fails when it reaches a tenanted model, or already in Append if the process
// has registered that. Setting "tenant-id" with [WithMetadata] confines nothing, and an event that names another tenant is refused. A [Global]
// model has the tenant as its whole key, and the key of an entity's child must include the tenant's column.
//
// Positions are the log's, which all tenants share. The History of a shared model has only the tenant's events, the errors of Sync, Wait and
// Rebuild lack their cause, and Verify is refused.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return tenancy.With(WithMetadata(ctx, Metadata{tenancy.MetadataKey: tenant}), tenancy.Only(tenant))
}

// AllTenants lets the calls that are made with the context reach every tenant's data: queries, [Engine.Events],
// [Engine.Redact], those on dead letters, and the dashboard's. A call that takes a key still needs [WithTenant].
//
// Events that are appended with it do not get the tenant that ctx had. In a listener they
// inherit neither the tenant of the event being handled, nor that tenant's other metadata.
func AllTenants(ctx context.Context) context.Context {
	return tenancy.With(event.WithoutTenant(ctx), tenancy.All())
}

// Shared says that every tenant may read the projection's models. Beside a model with a field
// tagged `proj:"tenant"`, [Engine.Register] refuses one that has neither. Adding it rebuilds nothing.
//
// If a tenanted model joins or looks up a shared one, the events of that one and of its shared upstreams
// are refused if they have a tenant, as they would be erased with it. Append them under [AllTenants].
//
// For [Import], also leave "tenant-id" out of the record. An event that both kinds of model need has to be split in two. Only a process that has
// registered the projections can check this, and an ingester takes whatever its source has accepted.
//
// Register refuses a shared model that joins a tenanted one, a tenanted total of a shared one, a [From] or [Collect] between the two
// kinds, and Shared on an [Effects] projection.
func Shared() Option { return Option{func(d *plan.Definition) { d.Shared = true }} }
