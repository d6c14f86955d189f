package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/inspect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/repair"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// perProcess is shown as the state of an in-memory projection. Each process has its own copy, and the command
// line cannot see those of the servers.
const perProcess gormproj.State = "per-process"

func (c *invocation) run(ctx context.Context) (_ result, err error) {
	if c.command.name != "sql" || c.models {
		if c.Engine == nil {
			return result{}, errors.New("CLI.Engine is nil")
		}
		c.engine, err = c.Engine()
		if err != nil {
			return result{}, err
		}
	}
	if c.name != "" {
		if err := c.checkName(ctx); err != nil {
			return result{}, err
		}
	}
	if c.tenant != "" {
		ctx = gormproj.WithTenant(ctx, c.tenant)
	} else if !tenant.ScopeOf(ctx).Confined() { // an app may have confined the whole command line
		ctx = gormproj.AllTenants(ctx)
	}
	found, err := c.command.run(c, ctx)
	if errors.As(err, new(inspect.InputError)) && errors.Is(err, gormproj.ErrNoTenant) {
		err = fmt.Errorf("%w\nGive the whole key, or add -tenant NAME", err)
	}
	return found, err
}

func (c *invocation) checkName(ctx context.Context) error {
	all, err := c.engine.Status(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range all {
		names = append(names, s.Name)
	}
	switch i := slices.Index(names, c.name); {
	case i < 0:
		return fmt.Errorf("projection %q: %w; there are %q", c.name, gormproj.ErrNotFound, names)
	case isInMemory(all[i]) && c.command.name != "status" && c.command.name != "graph":
		return fmt.Errorf("projection %q lives in the memory of each process, out of the command line's reach: use that process's dashboard, or restart it", c.name)
	}
	return nil
}

// plan returns the projection's plan, or nil if it is not registered in this binary.
func (c *invocation) plan() *plan.Plan { return core(c.engine).Find(c.name).Plan }

func (c *invocation) statuses(ctx context.Context) ([]statusView, error) {
	all, err := c.engine.Status(ctx)
	if err != nil {
		return nil, err
	}
	views := []statusView{}
	for _, s := range all {
		if c.name != "" && c.name != s.Name {
			continue
		}
		if isInMemory(s) {
			s = gormproj.Status{Name: s.Name, State: perProcess, Store: s.Store, Version: s.Version, Upstreams: s.Upstreams}
		}
		view, p := viewOfStatus(s), core(c.engine).Find(s.Name)
		records, err := p.View.Read(ctx)
		if err == nil {
			view.Owed, err = repair.Outstanding(ctx, p, records)
		}
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

func (c *invocation) status(ctx context.Context) (result, error) {
	views, err := c.statuses(ctx)
	return result{statusesView{views}, statusText(views), slices.ContainsFunc(views, needsOperator)}, err
}

// needsOperator reports whether the projection has a problem that will not clear by itself. Lag is not one.
func needsOperator(s statusView) bool {
	moving := s.State == gormproj.StateLive || s.State == gormproj.StateCatchingUp || s.State == perProcess
	return !moving || s.Error != "" || s.Skipped+s.Parked > 0 || s.Rebuild != nil && s.Rebuild.Error != ""
}

// actionResult returns the output of a command that changes something: done, then the projection's new status.
func (c *invocation) actionResult(ctx context.Context, done string, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	views, err := c.statuses(ctx)
	text := done + "\n"
	if len(views) > 0 {
		text += "\n" + statusText(views)
	}
	return result{view: statusesView{views}, text: text}, err
}

func (c *invocation) pause(ctx context.Context) (result, error) {
	return c.actionResult(ctx, "Paused.", c.engine.Pause(ctx, c.name))
}

func (c *invocation) resume(ctx context.Context) (result, error) {
	return c.actionResult(ctx, "Resumed.", c.engine.Resume(ctx, c.name))
}

func (c *invocation) rebuild(ctx context.Context) (result, error) {
	stop := c.showProgress(ctx)
	var err error
	if c.key == nil {
		err = c.engine.Rebuild(ctx, c.name)
	} else {
		err = rebuildKey(ctx, c.engine, c.name, *c.key)
	}
	stop()
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w\nA running process, or the next rebuild, carries on from here", err)
	}
	return c.actionResult(ctx, "Rebuilt.", err)
}

func (c *invocation) verify(ctx context.Context) (result, error) {
	found, err := c.engine.Verify(ctx, c.name)
	view := viewOfVerification(found)
	return result{view, verificationText(view), view.Differing > 0}, err
}

func (c *invocation) retire(ctx context.Context) (result, error) {
	// The engine would allow it while the servers are down, and they would then refuse to start.
	if c.plan() != nil {
		return result{}, fmt.Errorf("projection %q is still in this binary: remove it from the code and deploy that first", c.name)
	}
	return c.actionResult(ctx, "Retired. Drop its table, if it has one: no erasure reaches that any more, and a rollback would refuse its rows.", c.engine.Retire(ctx, c.name))
}

func (c *invocation) acceptLoss(ctx context.Context) (result, error) {
	return c.actionResult(ctx, "Accepted.", c.engine.AcceptLoss(ctx))
}

func (c *invocation) sql(ctx context.Context) (_ result, err error) {
	var script string
	switch {
	case c.models:
		script, err = c.engine.ModelsSQL(ctx)
	case c.DB == nil:
		err = errors.New("CLI.DB is nil")
	default:
		script, err = gormproj.UpgradeSQL(c.DB, c.from)
	}
	return result{view: script, text: strings.TrimSpace(script) + "\n"}, err
}
