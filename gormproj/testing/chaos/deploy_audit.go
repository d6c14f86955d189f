//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/projections/projections/gormproj"
)

// errStaleRows marks rows that some other code has made.
var errStaleRows = errors.New("the rows are not those of the surviving code")

// deployedTables holds the rows of a deploy run by key.
type deployedTables struct {
	Balances map[int]Balance
	Bands    map[string]Band
}

// deployAudit reads a deploy run's database, through an engine that has none of its projections.
type deployAudit struct {
	*app
	ticksPerBill int
}

// foldLog folds the log as the release would, and only then groups the balances.
func (a deployAudit) foldLog(ctx context.Context, r release) (deployedTables, error) {
	t := deployedTables{map[int]Balance{}, map[string]Band{}}
	folded := chains{gate.ID: {}}
	for entry, err := range a.Events(gormproj.AllTenants(ctx), gormproj.EventQuery{}) {
		if err != nil {
			return t, err
		}
		if e, isTick := entry.Event.(Ticked); isTick {
			c := folded[e.Account]
			c.add(e.Amount * factors[r])
			folded[e.Account] = c
		}
	}
	for account, c := range folded {
		band := bandOf(account)
		t.Balances[account] = Balance{account, band, c.Seq, c.Digest, c.Amount}
		t.Bands[band] = Band{band, t.Bands[band].Accounts + 1, t.Bands[band].Digests + c.Digest}
	}
	return t, nil
}

// compareRows needs the traffic to stand still.
func (a deployAudit) compareRows(ctx context.Context, r release) error {
	want, err := a.foldLog(ctx, r)
	if err != nil {
		return err
	}
	var got deployedTables
	got.Balances, err = rowsByKey(a.db.WithContext(ctx), "balances", func(b Balance) int { return b.ID })
	if err != nil {
		return err
	}
	got.Bands, err = rowsByKey(a.db.WithContext(ctx), "bands", func(b Band) string { return b.ID })
	if err != nil {
		return err
	}
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("%w (-log +tables):\n%.2000s", errStaleRows, diff)
	}
	return nil
}

// checkDelivered holds whichever releases have made the rows. It needs the traffic to stand still.
func (a deployAudit) checkDelivered(ctx context.Context) error {
	var n struct{ Folded, Bills, Receipts, Receipted int }
	err := a.db.WithContext(ctx).Raw(`SELECT (SELECT sum(seq) FROM balances) AS folded,
		(SELECT count(*) FROM bills) AS bills, (SELECT count(*) FROM receipts) AS receipts,
		(SELECT count(*) FROM bills WHERE id IN (SELECT bill FROM receipts)) AS receipted`).Scan(&n).Error
	switch {
	case err != nil:
		return err
	case n.Folded != n.Bills*a.ticksPerBill:
		return fmt.Errorf("%w: of %d events, %d were folded", errBroken, n.Bills*a.ticksPerBill, n.Folded)
	case n.Receipts != n.Bills || n.Receipted != n.Bills:
		return fmt.Errorf("%w: of %d bills, %d have a receipt, and there are %d receipts", errBroken, n.Bills, n.Receipted, n.Receipts)
	}
	return nil
}

// countEvents returns the number of ticks and bills so far.
func (a deployAudit) countEvents(ctx context.Context) (int, error) {
	var bills int64
	err := a.db.WithContext(ctx).Model(&Bill{}).Count(&bills).Error
	return int(bills) * (1 + a.ticksPerBill), err
}

// checkStatus fails unless both projections have a status for which ok is true. want describes that.
func (a deployAudit) checkStatus(ctx context.Context, want string, ok func(gormproj.Status) bool) error {
	statuses, err := a.Status(ctx)
	if err != nil {
		return err
	}
	for _, name := range []string{"balances", "bands"} {
		i := slices.IndexFunc(statuses, func(s gormproj.Status) bool { return s.Name == name })
		if i < 0 {
			return fmt.Errorf("%s has no status", name)
		}
		if s := statuses[i]; !ok(s) {
			return fmt.Errorf("%s is not %s: %+v, rebuild %+v", name, want, s, s.Rebuild)
		}
	}
	return nil
}

func hasNoRebuild(s gormproj.Status) bool { return s.Rebuild == nil }

func isLive(s gormproj.Status) bool {
	return s.State == gormproj.StateLive && s.Rebuild == nil && s.Error == ""
}

func isOutdated(s gormproj.Status) bool { return s.State == gormproj.StateOutdated && s.Rebuild == nil }

func isRebuilding(s gormproj.Status) bool {
	return s.Rebuild != nil && s.Rebuild.Cause != "" && s.Rebuild.Error == ""
}
