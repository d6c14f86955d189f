package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/runner"
)

// Steer runs an operation on the named projection.
func (e *Engine) Steer(ctx context.Context, operation, name string, fn func(*runner.Projection) error) error {
	if err := notInListener(ctx, operation); err != nil {
		return err
	}
	return about(name, fn(e.Find(name)))
}

// SteerRegistered is Steer for an operation that runs the projection's code.
func (e *Engine) SteerRegistered(ctx context.Context, operation, name string, fn func(*runner.Projection) error) error {
	return e.Steer(ctx, operation, name, func(p *runner.Projection) error {
		if p.Plan == nil {
			return fmt.Errorf("%w: %s needs it registered in this process", runner.ErrNotFound, operation)
		}
		return fn(p)
	})
}

// All returns the registered projections and those that only the database knows, by name.
func (e *Engine) All(ctx context.Context) ([]*runner.Projection, error) {
	s, err := book.Look(ctx, e.env.DB, e.env.Log.Tip().Tip)
	if err != nil {
		return nil, fmt.Errorf("gormproj: %w", err)
	}
	for _, p := range e.Projections() {
		s.Projections[p.Name] = book.Summary{}
	}
	var all []*runner.Projection
	for _, name := range slices.Sorted(maps.Keys(s.Projections)) {
		all = append(all, e.Find(name))
	}
	return all, nil
}

// reachable leaves out the in-memory projections of an engine that has not started.
func (e *Engine) reachable(projections []*runner.Projection) []*runner.Projection {
	return slices.DeleteFunc(projections, func(p *runner.Projection) bool { return p.Volatile() && e.phase.Load() != started })
}

// Rebuild rebuilds p and then its downstreams, whose copies of its models would otherwise stay as they were.
func (e *Engine) Rebuild(ctx context.Context, p *runner.Projection, request runner.Request) error {
	chain := append([]*runner.Projection{p}, e.reachable(e.downstreams(p))...)
	requests := make([]runner.Request, len(chain))
	for i, member := range chain {
		requests[i] = request
		if member != p {
			requests[i].Quiet = request.Quiet || member.Plan.Kind == plan.Effects
			if member.Plan.Rekeys() || member.Plan.Kind == plan.Effects {
				requests[i].Key = nil
			}
		}
		if err := member.CanRebuild(requests[i]); err != nil {
			return inChain(p, member, err)
		}
	}
	ids := make([]int64, len(chain))
	for i, member := range chain {
		var err error
		if ids[i], err = member.RequestRebuild(ctx, requests[i]); err != nil {
			return inChain(p, member, err)
		}
	}

	// The engine may not be running, or may stop, so the caller lends a hand.
	helping, dismiss := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer dismiss()
	for _, member := range chain {
		helpers.Go(func() { member.Help(helping) })
	}
	for i, member := range chain {
		err := member.AwaitRebuild(ctx, ids[i])
		if errors.Is(err, runner.ErrHalted) {
			for j := len(chain) - 1; j >= i; j-- {
				err = errors.Join(err, chain[j].Abandon(ctx, book.Rebuild, ids[j]))
			}
		}
		if err != nil {
			return inChain(p, member, err)
		}
	}
	for _, member := range chain {
		if err := member.FollowUpstreams(ctx); err != nil {
			return inChain(p, member, err)
		}
	}
	return nil
}

func inChain(p, member *runner.Projection, err error) error {
	if member == p || err == nil {
		return err
	}
	return fmt.Errorf("downstream %q: %w", member.Name, err)
}

// Resolve retries or discards a dead letter, retries what was parked behind it, and has the downstreams follow.
func (e *Engine) Resolve(ctx context.Context, p *runner.Projection, id string, discard bool) error {
	letter, err := p.Letter(ctx, id)
	if err != nil {
		return err
	}
	if discard {
		if err := p.Discard(ctx, id); err != nil {
			return err
		}
	}
	problems := []error{p.Retry(ctx, letter, false)}
	for _, downstream := range e.reachable(e.downstreams(p)) {
		if err := downstream.Retry(ctx, letter, true); !errors.Is(err, runner.ErrNotFound) {
			problems = append(problems, inChain(p, downstream, err))
		}
	}
	return errors.Join(problems...)
}
