package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/tenant"
)

var errBadKey = errors.New("the key is not in the model's encoding")

// rebuildKey takes the key as parseKey does.
func rebuildKey(ctx context.Context, engine *gormproj.Engine, name, text string) error {
	ctx, key, err := parseKey(ctx, core(engine).Find(name).Plan, text)
	if err != nil {
		return err
	}
	return engine.RebuildKey(ctx, name, key)
}

// parseKey takes a key in its stored encoding, which is how dead letters and verifications show it.
// It moves the key's tenant, if it has one, to the context. Under a tenant, the key may leave that part out.
func parseKey(ctx context.Context, p *plan.Plan, text string) (context.Context, any, error) {
	if p == nil || p.Shape == nil {
		return ctx, text, nil
	}
	if owner := p.TenantOfKey(text); owner != "" && !tenant.ScopeOf(ctx).Hides(owner) {
		ctx, text = gormproj.WithTenant(ctx, owner), p.WithoutTenant(text)
	}
	if _, err := tenant.ScopeOf(ctx).One(); p.Tenanted() && err != nil {
		return ctx, nil, fmt.Errorf(`%w: %q is kept per tenant: give the whole key, such as ["acme","o-1"], or add -tenant NAME to the command`, tenant.ErrMissing, p.Title)
	}
	if p.Shape.OwnKey == nil {
		return ctx, text, nil
	}
	key, err := p.Shape.OwnKey.Decode(text, nil)
	if err != nil {
		return ctx, nil, fmt.Errorf("%w: %w", errBadKey, err)
	}
	return ctx, key.Interface(), nil
}
