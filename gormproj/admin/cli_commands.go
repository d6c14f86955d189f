package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/runner"
)

// cliPerProcess stands for the state of an in-memory projection. The command
// line could see only a copy of its own, which says nothing of the servers'.
const cliPerProcess gormproj.State = "per-process"

func (c *cliCall) run(ctx context.Context) (_ cliResult, err error) {
	if c.command.name != "sql" {
		if c.Engine == nil {
			return cliResult{}, errors.New("CLI.Engine is nil")
		}
		if c.engine, err = c.Engine(); err != nil {
			return cliResult{}, err
		}
	}
	if c.name != "" {
		if err := c.checkName(ctx); err != nil {
			return cliResult{}, err
		}
	}
	return c.command.run(c, ctx)
}

func (c *cliCall) checkName(ctx context.Context) error {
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
	case all[i].Store == string(plan.Memory) && c.command.name != "status":
		return fmt.Errorf("projection %q lives in the memory of each process, out of the command line's reach: use that process's dashboard, or restart it", c.name)
	}
	return nil
}

// plan is nil unless the projection is in this binary.
func (c *cliCall) plan() *plan.Plan { return (*engine.Engine)(c.engine).Find(c.name).Plan }

type cliStatuses struct {
	Projections []statusView `json:"projections"`
}

func (c *cliCall) statuses(ctx context.Context) ([]statusView, error) {
	all, err := c.engine.Status(ctx)
	views := []statusView{}
	for _, s := range all {
		if s.Store == string(plan.Memory) {
			s = gormproj.Status{Name: s.Name, State: cliPerProcess, Store: s.Store, Version: s.Version, Upstreams: s.Upstreams}
		}
		if c.name == "" || c.name == s.Name {
			views = append(views, viewOfStatus(s))
		}
	}
	return views, err
}

func (c *cliCall) status(ctx context.Context) (cliResult, error) {
	views, err := c.statuses(ctx)
	return cliResult{cliStatuses{views}, cliStatusText(views), slices.ContainsFunc(views, cliNeedsPerson)}, err
}

// cliNeedsPerson reports what will not come right by itself, as lag does.
func cliNeedsPerson(s statusView) bool {
	moving := s.State == gormproj.StateLive || s.State == gormproj.StateCatchingUp || s.State == cliPerProcess
	return !moving || s.Skipped+s.Parked > 0 || s.Rebuild != nil && s.Rebuild.Error != ""
}

// acted is the result of every command that changes something: the projection's status afterwards.
func (c *cliCall) acted(ctx context.Context, done string, err error) (cliResult, error) {
	if err != nil {
		return cliResult{}, err
	}
	views, err := c.statuses(ctx)
	text := done + "\n"
	if len(views) > 0 {
		text += "\n" + cliStatusText(views)
	}
	return cliResult{view: cliStatuses{views}, text: text}, err
}

func (c *cliCall) deadLetters(ctx context.Context) (cliResult, error) {
	letters, err := c.engine.DeadLetters(ctx, c.name, c.after, c.limit+1)
	page := lettersPage{Letters: []letterView{}}
	if len(letters) > c.limit {
		letters = letters[:c.limit]
		page.Next = letters[c.limit-1].Seq
	}
	for _, l := range letters {
		page.Letters = append(page.Letters, viewOfLetter(l))
	}
	return cliResult{view: page, text: cliLettersText(page)}, err
}

func (c *cliCall) retry(ctx context.Context) (cliResult, error) {
	return c.acted(ctx, "Retried.", cliPartly(c.engine.Retry(ctx, c.name, c.id)))
}

func (c *cliCall) discard(ctx context.Context) (cliResult, error) {
	return c.acted(ctx, "Discarded.", cliPartly(c.engine.Discard(ctx, c.name, c.id)))
}

// cliPartly warns that the error may be that of a later letter under the same key.
func cliPartly(err error) error {
	if err == nil || cliIsNotFound(err) {
		return err
	}
	return fmt.Errorf("%w\nLetters before the one that failed stay dealt with: dead-letters lists what is left", err)
}

func (c *cliCall) pause(ctx context.Context) (cliResult, error) {
	return c.acted(ctx, "Paused.", c.engine.Pause(ctx, c.name))
}

func (c *cliCall) resume(ctx context.Context) (cliResult, error) {
	return c.acted(ctx, "Resumed.", c.engine.Resume(ctx, c.name))
}

func (c *cliCall) rebuild(ctx context.Context) (cliResult, error) {
	stop := c.showProgress(ctx)
	var err error
	if c.key == nil {
		err = c.engine.Rebuild(ctx, c.name)
	} else {
		err = c.rebuildKey(ctx, *c.key)
	}
	stop()
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w\nA running process, or the next rebuild, carries on from here", err)
	}
	done := "Rebuilt."
	for _, p := range (*engine.Engine)(c.engine).Projections() {
		if p.Volatile() && slices.ContainsFunc(p.Upstreams, func(up *runner.Projection) bool { return up.Name == c.name }) {
			done += fmt.Sprintf("\nThe in-memory downstream %q has not followed: rebuild it on each process's dashboard, or restart them.", p.Name)
		}
	}
	return c.acted(ctx, done, err)
}

// rebuildKey reads the key as it is stored, which is how dead-letters and verify print it.
func (c *cliCall) rebuildKey(ctx context.Context, key string) error {
	p := c.plan()
	if p == nil || p.Shape == nil || p.Shape.Key == nil {
		return c.engine.RebuildKey(ctx, c.name, key)
	}
	typed, err := p.Shape.Key.Decode(key, nil)
	if err != nil {
		return fmt.Errorf("-key: %w", err)
	}
	return c.engine.RebuildKey(ctx, c.name, typed.Interface())
}

func (c *cliCall) verify(ctx context.Context) (cliResult, error) {
	found, err := c.engine.Verify(ctx, c.name)
	view := viewOfVerification(found)
	return cliResult{view, cliVerificationText(view), view.Differing > 0}, err
}

func (c *cliCall) retire(ctx context.Context) (cliResult, error) {
	// The engine would allow it while the servers are down, and they would then refuse to start.
	if c.plan() != nil {
		return cliResult{}, fmt.Errorf("projection %q is still in this binary: remove it from the code and deploy that first", c.name)
	}
	return c.acted(ctx, "Retired. Its table stays.", c.engine.Retire(ctx, c.name))
}

func (c *cliCall) sql(context.Context) (cliResult, error) {
	if c.DB == nil {
		return cliResult{}, errors.New("CLI.DB is nil")
	}
	script, err := gormproj.SchemaSQL(c.DB)
	return cliResult{view: script, text: strings.TrimSpace(script) + "\n"}, err
}
