//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// eraser is the process that erases the tenants that are leaving. They stay so
// until EraseTenant has returned nil, so the process that replaces it calls that again.
type eraser struct {
	*app
	random *rand.Rand
}

func (e eraser) run(ctx context.Context) {
	for pause(ctx, 20*time.Millisecond) == nil {
		names, err := e.leavingTenants(ctx)
		for i := 0; i < len(names) && err == nil; i++ {
			err = e.erase(ctx, names[i])
		}
		if errors.Is(err, errBroken) {
			sendReport(report{Flaw: err.Error()})
		} else if err != nil {
			slog.Warn("erasure failed", "error", err)
		}
	}
}

func (e eraser) erase(ctx context.Context, name string) error {
	if err := e.number(ctx, name); err != nil { // so that the positions can be counted at the end
		return err
	}
	if e.random.IntN(2) == 0 {
		if err := e.eraseUnderTraffic(ctx, name); err != nil {
			return err
		}
	}
	// Wait for a visit whose process was killed, or whose connection broke, as it may still commit.
	if err := e.db.WithContext(ctx).Exec("UPDATE tenants SET events = events WHERE name = ?", name).Error; err != nil {
		return err
	}
	if err := e.eraseAndReport(ctx, name); err != nil {
		return err
	}
	if err := e.checkErased(ctx, name); err != nil {
		return err
	}
	return e.db.WithContext(ctx).Select("state", "meters").Updates(&Tenant{Name: name, State: erased}).Error
}

// number gives all that was appended its positions, as Events does that first.
func (e eraser) number(ctx context.Context, name string) error {
	for _, err := range e.Events(gormproj.WithTenant(ctx, name), gormproj.EventQuery{Limit: 1}) {
		return err
	}
	return nil
}

// eraseUnderTraffic keeps one of the tenant's events at the end of the log, so that
// the erasure deletes that while another tenant's are being numbered.
func (e eraser) eraseUnderTraffic(ctx context.Context, name string) error {
	var traffic sync.WaitGroup
	var returned atomic.Bool
	defer traffic.Wait()
	defer returned.Store(true)
	traffic.Go(func() {
		for i := 0; i < 20 && !returned.Load(); i++ {
			_ = e.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { // the tenants' rows tell whether it committed
				if err := meter(tx, e.random, tenantName(0)); err != nil {
					return err
				}
				if err := tx.Exec("UPDATE tenants SET visits = visits + 1 WHERE name = ?", name).Error; err != nil {
					return err
				}
				return appendFor(tx, name, Visited{})
			})
			_ = pause(ctx, time.Duration(e.random.IntN(2000))*time.Microsecond)
			_ = e.number(ctx, name) // a fault may fail it
		}
	})
	return e.eraseAndReport(ctx, name)
}

func (e eraser) eraseAndReport(ctx context.Context, name string) error {
	sendReport(report{Erasure: erasureBegan})
	stale, err := e.EraseTenant(ctx, name)
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		return fmt.Errorf("%w: the erasure of %s has not rebuilt %q, though nothing prevents that", errBroken, name, stale)
	}
	sendReport(report{Erasure: erasureEnded})
	return nil
}

// erasureStep is what the eraser reports of a call of EraseTenant.
type erasureStep string

const (
	erasureBegan erasureStep = "began"
	erasureEnded erasureStep = "ended" // it returned nil
)

// dismissTenants has some tenants leave, and the erased ones start afresh. It does not wait, so that later faults hit the erasures.
func (h *harness) dismissTenants(ctx context.Context) error {
	count := 10
	if h.mode != onAFile {
		count = 1 // an erasure waits for each projection's transaction in turn, which takes seconds under a backlog
	}
	var chosen []string
	for _, i := range h.random.Perm(tenants - keptTenants)[:count] {
		chosen = append(chosen, tenantName(keptTenants+i))
	}
	return retryUntilOK(ctx, func() error {
		return h.observer.db.WithContext(ctx).Exec("UPDATE tenants SET state = CASE WHEN name IN ? THEN ? ELSE ? END WHERE name IN ? OR state = ?",
			chosen, leaving, active, chosen, erased).Error
	})
}

// killEraser kills the eraser within a call of EraseTenant, unless that returns first.
func (h *harness) killEraser(ctx context.Context) error {
	began := h.erasuresBegun.Load()
	err := retryUntilOK(ctx, func() error {
		due, err := h.observer.leavingTenants(ctx)
		if err == nil && len(due) == 0 {
			err = h.dismissTenants(ctx)
		}
		if h.erasuresBegun.Load() > began {
			return nil
		}
		return errors.Join(errors.New("no erasure begins"), err)
	})
	if err != nil {
		return err
	}
	return h.replace(&h.erasers[0])
}

// finishErasures stops the eraser once no tenant is leaving.
func (h *harness) finishErasures(ctx context.Context) error {
	err := retryUntilOK(ctx, func() error {
		due, err := h.observer.leavingTenants(ctx)
		if len(due) > 0 {
			return errors.New("the erasures do not end")
		}
		return err
	})
	if err != nil {
		return err
	}
	return stopAll(ctx, h.erasers)
}
