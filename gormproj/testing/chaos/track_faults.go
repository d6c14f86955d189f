//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cenkalti/backoff/v5"
	"gorm.io/gorm"
)

// processFaults are those of an ordinary run. None of them makes the engine compare a table with the log, which would mend a loss.
var processFaults = slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.name == aRebuild.name })

var truncations = []fault{
	{"tickets truncated", 1, false, (*harness).truncateTickets},
	{"wallets truncated", 1, false, (*harness).truncateWallets},
}

// schemaFaults leave the wallets alone, as no history outlasts the loss of its triggers.
var schemaFaults = []fault{
	{"GORM migration", 2, false, (*harness).migrateTickets},
	{"triggers dropped", 2, false, (*harness).dropTriggers},
	{"triggers disabled", 1, true, (*harness).disableTriggers},
	{"bulk update with the triggers off", 1, true, (*harness).updateUnseen},
}

var trackedRebuilds = []fault{
	{"rebuild of a view", 4, false, rebuildOneOf("list", "workloads", "trails")},
	{"rebuild in memory", 1, false, rebuildOneOf("list-in-memory")},
	{"rebuild of a table", 2, false, rebuildOneOf("agents", "tickets", "comments", "wallets")},
}

func rebuildOneOf(names ...string) func(*harness, context.Context) error {
	return func(h *harness, ctx context.Context) error { return h.askForRebuild(ctx, names) }
}

// alterSchema runs one of the app's transactions while the writers wait.
func (h *harness) alterSchema(ctx context.Context, steps ...func(tx *gorm.DB) error) error {
	return retryIfCutOff(ctx, func() error {
		return h.observer.db.WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
			if h.mode != onAFile {
				err = tx.Exec(ownSchemaSQL).Error
			}
			for _, step := range steps {
				if err == nil {
					err = step(tx)
				}
			}
			return err
		})
	})
}

// retryIfCutOff gets past the connections that earlier faults have broken.
func retryIfCutOff(ctx context.Context, try func() error) error {
	return retryUntilOK(ctx, func() error {
		err := try()
		if err != nil && !isCutOff(err) {
			return backoff.Permanent(err)
		}
		return err
	})
}

func statement(sql string, args ...any) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return tx.Exec(sql, args...).Error }
}

// truncateTickets empties them and the comments, and fills both again with fewer rows.
func (h *harness) truncateTickets(ctx context.Context) error {
	empty, rows := "TRUNCATE tickets CASCADE", h.trackedRows/2+h.random.IntN(h.trackedRows/2)
	if h.mode == onAFile {
		empty = "DELETE FROM comments; DELETE FROM tickets"
	}
	return h.alterSchema(ctx, statement(empty), func(tx *gorm.DB) error { return fillTickets(tx, rows) }, fillComments)
}

func (h *harness) truncateWallets(ctx context.Context) error {
	empty, stamp := "TRUNCATE wallets", -2-h.random.Int64N(1<<62)
	if h.mode == onAFile {
		empty = "DELETE FROM wallets"
	}
	return h.alterSchema(ctx, statement(fmt.Sprintf("INSERT INTO wallet_changes (wallet, stamp) SELECT id, %d FROM wallets", deletionStamp)),
		statement(empty), func(tx *gorm.DB) error { return fillWallets(tx, h.trackedRows, stamp) })
}

// migratedTicket has other types for two tracked columns, and a column that is not tracked.
type migratedTicket struct {
	ID       int64  `gorm:"primaryKey;autoIncrement:false"`
	Subject  string `gorm:"size:200;not null;default:''"`
	AgentID  int32
	Priority int64 `gorm:"default:7"`
}

func (migratedTicket) TableName() string { return "tickets" }

// migrateTickets goes there and back in turn. On SQLite, GORM makes the table again, without its triggers.
func (h *harness) migrateTickets(ctx context.Context) error {
	return h.alterSchema(ctx, func(tx *gorm.DB) error {
		m := tx.Migrator()
		if m.HasColumn(&migratedTicket{}, "Priority") {
			return errors.Join(m.DropColumn(&migratedTicket{}, "Priority"), m.AlterColumn(&Ticket{}, "Subject"), m.AlterColumn(&Ticket{}, "AgentID"))
		}
		return errors.Join(m.AutoMigrate(&migratedTicket{}), m.AlterColumn(&migratedTicket{}, "AgentID"))
	})
}

func (h *harness) pickCompactedTable() string {
	return *pick(h.random, slices.Sorted(maps.Keys(compactedTables)))
}

func (h *harness) triggersOn(db *gorm.DB, table string) (names []string, err error) {
	query := "SELECT tgname FROM pg_trigger WHERE tgrelid = to_regclass(?) AND NOT tgisinternal ORDER BY 1"
	if h.mode == onAFile {
		query = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? ORDER BY 1"
	}
	err = db.Raw(query, table).Scan(&names).Error
	return names, err
}

// dropTriggers drops some or all of a table's, and deletes rows before the engine can have noticed.
func (h *harness) dropTriggers(ctx context.Context) error {
	table, all := h.pickCompactedTable(), h.random.IntN(2) == 0
	drop := func(tx *gorm.DB) error {
		names, err := h.triggersOn(tx, table)
		if !all && len(names) > 0 {
			names = []string{*pick(h.random, names)}
		}
		for _, name := range names {
			if h.mode != onAFile {
				name += " ON " + table
			}
			err = errors.Join(err, tx.Exec("DROP TRIGGER IF EXISTS "+name).Error)
		}
		return err
	}
	return h.alterSchema(ctx, drop, statement("DELETE FROM "+table+" WHERE id % 50 = ?", h.random.IntN(50)))
}

func (h *harness) disableTriggers(ctx context.Context) error {
	return h.alterSchema(ctx, statement("ALTER TABLE "+h.pickCompactedTable()+" DISABLE TRIGGER USER"))
}

// updateUnseen leaves the triggers as it found them, so the engine never sees them disabled.
func (h *harness) updateUnseen(ctx context.Context) error {
	return h.alterSchema(ctx,
		statement("ALTER TABLE tickets DISABLE TRIGGER USER"),
		statement("UPDATE tickets SET subject = 'unseen' WHERE id % 10 = ?", h.random.IntN(10)),
		statement("ALTER TABLE tickets ENABLE TRIGGER USER"))
}

// loseChange is the sabotage of a tracking run: a write whose entry in the outbox is deleted.
func (h *harness) loseChange(ctx context.Context) error {
	return h.alterSchema(ctx, statement("UPDATE tickets SET subject = 'lost' WHERE id % 10 = 0"), statement("DELETE FROM gormproj_outbox WHERE payload LIKE '%lost%'"))
}
