//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// beforeFailover lists the extra faults to inject once the standby has stopped replicating. Each failover
// takes the next one.
var beforeFailover = []func(*harness, context.Context) error{
	func(*harness, context.Context) error { return nil },
	(*harness).freezeWorker, // it may wake only when the new log has passed the end of the old one
	(*harness).rebuild,      // the projection's state goes back with the log
}

// runFailovers runs after the other faults. They restart workers, and the point is to test workers that still
// remember the lost events.
func (h *harness) runFailovers(ctx context.Context, r *result) error {
	for i := range h.failovers {
		if err := awaitReady(ctx, h.workers); err != nil {
			return err
		}
		lost, err := h.failOver(ctx, beforeFailover[i%len(beforeFailover)])
		if err != nil {
			return fmt.Errorf("failover %d: %w", i+1, err)
		}
		r.lostPositions = append(r.lostPositions, lost)
	}
	return nil
}

// failOver promotes a standby that lacks events which the workers have applied.
// It returns how far the log went back, once they have applied a new event.
func (h *harness) failOver(ctx context.Context, meanwhile func(*harness, context.Context) error) (lost int64, err error) {
	standby, err := h.cluster.replicate(ctx)
	if err != nil {
		return 0, err
	}
	if err := meanwhile(h, ctx); err != nil {
		return 0, err
	}
	if err := pause(ctx, time.Duration(h.random.Int64N(int64(time.Second)))); err != nil {
		return 0, err
	}
	if err := h.awaitNewEventApplied(ctx); err != nil {
		return 0, err
	}
	oldHead, err := h.head(ctx)
	if err != nil {
		return 0, err
	}
	fmt.Fprintf(h.log, "%s FAULT failover, at position %d\n", time.Now().Format(time.RFC3339Nano), oldHead)
	h.cluster.stopPrimary()
	h.timeline.Add(1)
	if err := h.cluster.replacePrimary(ctx, standby); err != nil {
		return 0, err
	}
	newHead, err := h.head(ctx) // constant until the promotion
	if err != nil {
		return 0, err
	}
	if newHead >= oldHead {
		return 0, fmt.Errorf("the standby lacks nothing: its log ends at %d, and the primary's ended at %d", newHead, oldHead)
	}
	fmt.Fprintf(h.log, "%s promoting the standby, at position %d\n", time.Now().Format(time.RFC3339Nano), newHead)
	if err := h.cluster.promote(ctx); err != nil {
		return 0, err
	}
	return oldHead - newHead, h.awaitNewEventApplied(ctx)
}

// head reads the log's head from the database, as the engine's cached head is under test.
func (h *harness) head(ctx context.Context) (int64, error) {
	return h.number(ctx, "SELECT position FROM gormproj_log_head")
}

// awaitNewEventApplied returns when the witness has passed the log's present end.
func (h *harness) awaitNewEventApplied(ctx context.Context) error {
	head, err := h.head(ctx)
	if err != nil {
		return err
	}
	return retryUntilOK(ctx, func() error {
		applied, err := h.number(ctx, "SELECT min(position) FROM gormproj_checkpoints WHERE projection = 'witness'")
		if err == nil && applied <= head {
			return errors.New("the witness applies no new event")
		}
		return err
	})
}

func (h *harness) number(ctx context.Context, query string) (int64, error) {
	return retry(ctx, func() (n int64, err error) {
		err = h.observer.db.WithContext(ctx).Raw(query).Scan(&n).Error
		return n, err
	})
}

// compareLog checks that the writers' rows, which the models must equal, are a fold of the log.
func (h *harness) compareLog(ctx context.Context, sources []Source) error {
	rows, err := h.observer.db.WithContext(ctx).Raw("SELECT payload FROM gormproj_events WHERE name = 'Ticked' ORDER BY position").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var folded [accounts]Chain
	for rows.Next() {
		var payload []byte
		if err := rows.Scan(&payload); err != nil {
			return err
		}
		var e Ticked
		if err := json.Unmarshal(payload, &e); err != nil {
			return err
		}
		folded[e.Account].add(e.Amount)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	for _, s := range sources {
		if folded[s.ID] != s.Chain {
			return fmt.Errorf("%w: account %d: the log folds to %+v, but the writers committed %+v", errBroken, s.ID, folded[s.ID], s.Chain)
		}
	}
	return nil
}
