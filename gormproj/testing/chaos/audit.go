//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/projections/projections/gormproj"
)

// chains holds a table's models by account.
type chains map[int]Chain

func load[M Witness | Tally | Mirror](ctx context.Context, a *app) (chains, error) {
	models, err := gormproj.NewRepository[M](a.Engine).Find(ctx, gormproj.Query{})
	all := chains{}
	for _, m := range models {
		all[Source(m).ID] = Source(m).Chain
	}
	return all, err
}

var loaders = map[string]func(context.Context, *app) (chains, error){
	"witness": load[Witness], "tally": load[Tally], "mirror": load[Mirror],
}

// observation is a table's models as the reader saw them, and the timeline on which the read began.
type observation struct {
	models   chains
	timeline int64
}

// watch is a reader that polls through the faults and rebuilds, until done is closed.
// It returns the number of times that it has read every table.
func (h *harness) watch(ctx context.Context, done <-chan struct{}) (polls int) {
	seen := map[string]observation{}
	for {
		select {
		case <-done:
			return polls
		case <-time.After(200 * time.Millisecond):
		}
		switch err := h.inspect(ctx, seen); {
		case err == nil:
			polls++
		case errors.Is(err, errBroken):
			h.fail(err)
		default: // the faults hit the reader too
			fmt.Fprintln(h.log, "reader:", err)
		}
	}
}

// inspect checks the invariants that hold at every moment: no model goes back from what was seen before, no
// bill has two receipts, no team is in two regions, no model has a flaw, and nothing has halted.
func (h *harness) inspect(ctx context.Context, seen map[string]observation) error {
	for name, load := range loaders {
		timeline := h.timeline.Load()
		now, err := load(ctx, h.observer)
		if err != nil {
			return err
		}
		for _, c := range now {
			if c.Flaw != "" {
				return fmt.Errorf("%w: %s", errBroken, c.Flaw)
			}
		}
		if seen[name].timeline != h.timeline.Load() {
			delete(seen, name) // a failover may roll the models back
		}
		for account, was := range seen[name].models {
			if is := now[account]; is.Seq < was.Seq || is.Seq == was.Seq && is != was {
				return fmt.Errorf("%w: %s, account %d: a reader saw %+v, and later %+v", errBroken, name, account, was, is)
			}
		}
		seen[name] = observation{now, timeline}
	}
	if err := h.none(ctx, "have more than one receipt", "SELECT bill FROM receipts GROUP BY bill HAVING count(*) > 1"); err != nil {
		return err
	}
	if err := h.inspectJoined(ctx); err != nil {
		return err
	}
	if err := h.inspectMeters(ctx); err != nil {
		return err
	}
	statuses, err := h.observer.Status(ctx)
	for _, s := range statuses {
		if s.State == gormproj.StateHalted {
			return fmt.Errorf("%w: %s has halted: %s", errBroken, s.Name, s.Error)
		}
		if s.Rebuild != nil && s.Rebuild.Error != "" {
			return fmt.Errorf("%w: the rebuild of %s has halted: %s", errBroken, s.Name, s.Rebuild.Error)
		}
	}
	return err
}

// none fails if the query finds any bills.
func (h *harness) none(ctx context.Context, what, query string) error {
	var bills []string
	err := h.observer.db.WithContext(ctx).Raw(query).Scan(&bills).Error
	if len(bills) > 0 {
		return fmt.Errorf("%w: %d bills %s, such as %s", errBroken, len(bills), what, bills[0])
	}
	return err
}

// written counts the ticks and bills that the writers have committed, from their own tables.
func (h *harness) written(ctx context.Context) (int, error) {
	return retry(ctx, func() (n int, err error) {
		err = h.observer.db.WithContext(ctx).Raw("SELECT (SELECT sum(seq) FROM sources) + (SELECT count(*) FROM bills)").Scan(&n).Error
		return n, err
	})
}

// awaitAndCompare waits for the rebuilds and the backlog, and then compares everything with the writers' rows or the log.
func (h *harness) awaitAndCompare(ctx context.Context) error {
	if err := awaitReady(ctx, h.workers); err != nil {
		return err
	}
	if err := h.awaitCatchUp(ctx); err != nil {
		return err
	}
	return retryUntilOK(ctx, func() error {
		err := h.observer.Sync(ctx)
		if err == nil {
			err = h.compare(ctx)
		}
		if errors.Is(err, errBroken) {
			return backoff.Permanent(err)
		}
		return err
	})
}

// awaitCatchUp waits for as long as the projections that are behind make progress.
func (h *harness) awaitCatchUp(ctx context.Context) error {
	var reached int64
	for moved := time.Now(); ; {
		statuses, err := retry(ctx, func() ([]gormproj.Status, error) { return h.observer.Status(ctx) })
		behind := slices.DeleteFunc(statuses, func(s gormproj.Status) bool { return s.Rebuild == nil && s.Lag == 0 })
		if err != nil || len(behind) == 0 {
			return err
		}
		if sum := sumOfPositions(behind); sum != reached {
			reached, moved = sum, time.Now()
		}
		if s := behind[0]; time.Since(moved) > hangTimeout {
			return fmt.Errorf("%s does not catch up: %+v, rebuild %+v", s.Name, s, s.Rebuild)
		}
		if err := pause(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func sumOfPositions(statuses []gormproj.Status) (sum int64) {
	for _, s := range statuses {
		sum += s.Position
		if s.Rebuild != nil {
			sum += s.Rebuild.Position
		}
	}
	return sum
}

func (h *harness) compare(ctx context.Context) error {
	db := h.observer.db.WithContext(ctx)
	var sources []Source
	if err := db.Find(&sources).Error; err != nil {
		return err
	}
	if h.failovers > 0 {
		if err := h.compareLog(ctx, sources); err != nil {
			return err
		}
	}
	for name, load := range loaders {
		models, err := load(ctx, h.observer)
		if err != nil {
			return err
		}
		for _, s := range sources {
			if models[s.ID] != s.Chain {
				return fmt.Errorf("%w: %s, account %d: has %+v, but the writers committed %+v", errBroken, name, s.ID, models[s.ID], s.Chain)
			}
		}
	}
	if err := h.compareJoined(ctx); err != nil {
		return err
	}
	if err := h.compareTenants(ctx); err != nil {
		return err
	}
	var n struct{ Bills, Receipts, Folded int }
	err := db.Raw(`SELECT (SELECT count(*) FROM bills) AS bills, (SELECT count(*) FROM receipts) AS receipts,
		(SELECT coalesce(sum(bills), 0) FROM billings) AS folded`).Scan(&n).Error
	if err != nil {
		return err
	}
	if n.Receipts != n.Bills || n.Folded != n.Bills {
		return fmt.Errorf("%w: of %d bills, %d were folded, and there are %d receipts", errBroken, n.Bills, n.Folded, n.Receipts)
	}
	return h.none(ctx, "have no receipt", "SELECT id FROM bills EXCEPT SELECT bill FROM receipts")
}
