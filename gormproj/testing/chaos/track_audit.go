//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj"
)

const (
	listSQL = `SELECT t.id, t.agent_id, t.subject, coalesce(a.name, '') AS agent, coalesce(c.body, '') AS last_comment FROM tickets t
		LEFT JOIN agents a ON a.id = t.agent_id
		LEFT JOIN (SELECT ticket_id, max(id) AS id FROM comments GROUP BY 1) newest ON newest.ticket_id = t.id
		LEFT JOIN comments c ON c.id = newest.id
		WHERE t.deleted_at IS NULL ORDER BY t.id`
	workloadsSQL = "SELECT agent_id AS id, count(*) AS tickets, sum(length(subject)) AS letters FROM tickets WHERE deleted_at IS NULL GROUP BY 1 ORDER BY 1"
)

// orderCompare is for the workers of a tracking run, as only they have the view in memory.
const orderCompare order = "Sync, and compare the views"

// answerCompare carries that out. The writers must stand still.
func answerCompare(ctx context.Context, a *app) string {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	err := a.Sync(ctx)
	if err == nil {
		err = errors.Join(compareView[TicketRow](ctx, a, listSQL), compareView[TicketInMemory](ctx, a, listSQL), compareView[Workload](ctx, a, workloadsSQL))
	}
	if err != nil {
		return err.Error()
	}
	return orderDone
}

func compareView[M comparable](ctx context.Context, a *app, query string) error {
	var got, want []M
	err := retryIfCutOff(ctx, func() (err error) {
		if got, err = gormproj.NewRepository[M](a.Engine).Find(ctx, gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Asc()}}); err != nil {
			return err
		}
		// A statement that is prepared would not outlast a migration.
		return a.db.WithContext(ctx).Raw(fmt.Sprint(query, " -- ", rand.Text())).Scan(&want).Error
	})
	if err != nil || slices.Equal(got, want) {
		return err
	}
	for len(got) > 0 && len(want) > 0 && got[0] == want[0] {
		got, want = got[1:], want[1:]
	}
	return fmt.Errorf("%T differs from its query: it has %+v in place of %+v", *new(M), got[:min(1, len(got))], want[:min(1, len(want))])
}

// awaitCompaction returns once the log has one entry for each present row, and no other.
func (t *trackingRun) awaitCompaction(ctx context.Context) error {
	for table, present := range compactedTables {
		query := fmt.Sprintf(`SELECT aggregate FROM (
				SELECT aggregate, 1 AS entries, 0 AS stored FROM gormproj_events WHERE name = 'gormproj.table:%s'
				UNION ALL SELECT CAST(id AS text), 0, 1 FROM %[1]s WHERE %s) both_sides
			GROUP BY 1 HAVING sum(entries) <> sum(stored) LIMIT 10`, table, present)
		err := retryUntilOK(ctx, func() error {
			var keys []string
			if err := t.observer.db.WithContext(ctx).Raw(query).Scan(&keys).Error; err != nil || len(keys) == 0 {
				return err
			}
			return fmt.Errorf("the log of %s is not compacted to its present rows, at the keys %v", table, keys)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// markHistory waits for the wallets' triggers. The changes that commit after that are owed to the listeners.
func (t *trackingRun) markHistory(ctx context.Context) error {
	db := t.observer.db.WithContext(ctx)
	return retryUntilOK(ctx, func() error {
		if names, err := t.triggersOn(db, "wallets"); len(names) == 0 {
			return errors.Join(err, errors.New("the wallets get no triggers"))
		}
		return db.Raw("SELECT max(seq) FROM wallet_changes").Scan(&t.owedAfter).Error
	})
}

// deletedFirstSQL finds the wallets that were deleted before the intake came to them. The log has such a deletion, but
// no listener gets it, as there is no final state to give. A run counts them in its result.
const deletedFirstSQL = `SELECT CAST(aggregate AS bigint) FROM gormproj_events WHERE payload LIKE '-%' AND position IN
	(SELECT min(position) FROM gormproj_events WHERE name = 'gormproj.table:wallets' GROUP BY aggregate)`

// compareHistories checks what both listeners have had against the writers' own record.
func (t *trackingRun) compareHistories(ctx context.Context) error {
	var deletedFirst []int64
	var committed []WalletChange
	var heard []HeardChange
	var trails []Trail
	db := t.observer.db.WithContext(ctx)
	err := retryIfCutOff(ctx, func() error {
		return errors.Join(db.Order("seq").Find(&committed).Error, db.Order("seq").Find(&heard).Error, db.Find(&trails).Error,
			db.Raw(deletedFirstSQL).Scan(&deletedFirst).Error)
	})
	if err != nil {
		return err
	}
	t.result.walletChanges, t.result.unheard = len(committed), len(deletedFirst)
	live, folded := map[int64][]int64{}, map[int64][]int64{}
	for _, wallet := range deletedFirst {
		live[wallet], folded[wallet] = []int64{deletionStamp}, []int64{deletionStamp}
	}
	for _, change := range heard {
		live[change.Wallet] = append(live[change.Wallet], change.Stamp)
	}
	for _, trail := range trails {
		folded[trail.ID] = append(folded[trail.ID], trail.Stamps...)
	}
	if err := checkHistory(committed, live, func(c WalletChange, _ bool) bool { return c.Seq > t.owedAfter }); err != nil {
		return fmt.Errorf("the live-only listener: %w", err)
	}
	// A fold also gets the rows that were taken in.
	if err := checkHistory(committed, folded, func(c WalletChange, last bool) bool { return c.Seq > t.owedAfter || last && c.Stamp != deletionStamp }); err != nil {
		return fmt.Errorf("the trails: %w", err)
	}
	return nil
}

// checkHistory fails unless each wallet's stamps are the end of its committed changes, with all that are owed.
func checkHistory(committed []WalletChange, stamps map[int64][]int64, owed func(c WalletChange, last bool) bool) error {
	matched, seen := map[int64]int{}, map[int64]bool{}
	for _, change := range slices.Backward(committed) {
		wallet := change.Wallet
		left := stamps[wallet][:len(stamps[wallet])-matched[wallet]]
		switch {
		case len(left) > 0 && left[len(left)-1] == change.Stamp:
			matched[wallet]++
		case len(left) > 0 || owed(change, !seen[wallet]):
			return fmt.Errorf("%w: the change %+v should end %v", errBroken, change, left[max(0, len(left)-5):])
		}
		seen[wallet] = true
	}
	for wallet, all := range stamps {
		if extra := all[:len(all)-matched[wallet]]; len(extra) > 0 {
			return fmt.Errorf("%w: wallet %d begins with the changes %v, which were not committed then", errBroken, wallet, extra)
		}
	}
	return nil
}
