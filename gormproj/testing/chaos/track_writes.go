//go:build linux

package main

import (
	"fmt"
	"strings"

	"gorm.io/gorm/clause"
)

// singleRowWrites need no block of their own, and so meet other writers at the row's lock.
var singleRowWrites = []func(blockWriter) error{blockWriter.retitleTicket, blockWriter.stampWallet}

var blockWrites = []func(blockWriter) error{
	blockWriter.upsertAgent, blockWriter.deleteAgent,
	blockWriter.retitleTicket, blockWriter.reassignTickets, blockWriter.upsertTickets, blockWriter.moveTicket,
	blockWriter.softDeleteTicket, blockWriter.restoreTickets, blockWriter.deleteTickets,
	blockWriter.upsertComment, blockWriter.upsertComment, blockWriter.deleteComment,
	blockWriter.stampWallet, blockWriter.stampWallets, blockWriter.upsertWallet, blockWriter.moveWallet, blockWriter.deleteWallet, blockWriter.touchWallets,
}

func (w blockWriter) firstKey() int64 { return w.block*blockKeys + 1 }
func (w blockWriter) lastKey() int64  { return (w.block + 1) * blockKeys }

// key favours the block's first keys, so that a transaction often changes a row twice.
func (w blockWriter) key() int64 { return w.firstKey() + w.random.Int64N(1+w.random.Int64N(blockKeys)) }

// keys returns a condition for at most so many.
func (w blockWriter) keys(most int64) string {
	from := w.key()
	return fmt.Sprintf("id BETWEEN %d AND %d", from, min(from+w.random.Int64N(most), w.lastKey()))
}

func (w blockWriter) agent() int64 { return 1 + w.random.Int64N(agentCount) }
func (w blockWriter) stamp() int64 { return 1 + w.random.Int64N(1<<62) }

func (w blockWriter) text() string {
	return fmt.Sprint(w.random.IntN(1000), strings.Repeat(`,"'\) `, w.random.IntN(3)))
}

func (w blockWriter) upsert(rows any) error {
	return w.tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(rows).Error
}

func (w blockWriter) upsertAgent() error {
	if w.mode == onAFile {
		return w.exec("INSERT OR REPLACE INTO agents (id, name) VALUES (?, ?)", w.key(), w.text())
	}
	return w.upsert(&Agent{w.key(), w.text()})
}

func (w blockWriter) deleteAgent() error { return w.tx.Delete(&Agent{}, w.key()).Error }

func (w blockWriter) retitleTicket() error {
	return w.tx.Model(&Ticket{ID: w.key()}).Update("subject", w.text()).Error
}

func (w blockWriter) reassignTickets() error {
	return w.exec("UPDATE tickets SET agent_id = ? WHERE "+w.keys(blockKeys), w.agent())
}

func (w blockWriter) upsertTickets() error {
	var tickets []Ticket
	for key := w.key(); key <= w.lastKey() && len(tickets) < 3; key++ {
		tickets = append(tickets, Ticket{ID: key, Subject: w.text(), AgentID: w.agent()})
	}
	return w.upsert(tickets)
}

// moveTicket changes a key, which cascades to the comments.
func (w blockWriter) moveTicket() error {
	to := w.key()
	return w.exec("UPDATE tickets SET id = ? WHERE id = ? AND NOT EXISTS (SELECT 1 FROM tickets WHERE id = ?)", to, w.key(), to)
}

func (w blockWriter) softDeleteTicket() error { return w.tx.Delete(&Ticket{}, w.key()).Error }

func (w blockWriter) restoreTickets() error {
	return w.tx.Unscoped().Model(&Ticket{}).Where(w.keys(5)).Update("deleted_at", nil).Error
}

// deleteTickets cascades to the comments.
func (w blockWriter) deleteTickets() error { return w.exec("DELETE FROM tickets WHERE " + w.keys(3)) }

func (w blockWriter) upsertComment() error {
	return w.exec(`INSERT INTO comments (id, ticket_id, body) SELECT CAST(? AS bigint), id, CAST(? AS text) FROM tickets WHERE id = ?
		ON CONFLICT (id) DO UPDATE SET ticket_id = excluded.ticket_id, body = excluded.body`, w.key(), w.text(), w.key())
}

func (w blockWriter) deleteComment() error { return w.tx.Delete(&Comment{}, w.key()).Error }

func (w blockWriter) stampWallet() error {
	stamp := w.stamp()
	return w.noteStamp(stamp, w.tx.Model(&Wallet{ID: w.key()}).Update("stamp", stamp).Error)
}

func (w blockWriter) stampWallets() error {
	stamp := w.stamp()
	return w.noteStamp(stamp, w.exec("UPDATE wallets SET stamp = ? WHERE "+w.keys(20), stamp))
}

func (w blockWriter) upsertWallet() error {
	stamp := w.stamp()
	return w.noteStamp(stamp, w.upsert(&Wallet{w.key(), stamp}))
}

func (w blockWriter) moveWallet() error {
	from, to, stamp := w.key(), w.key(), w.stamp()
	moved := w.tx.Exec("UPDATE wallets SET id = ?, stamp = ? WHERE id = ? AND NOT EXISTS (SELECT 1 FROM wallets WHERE id = ?)", to, stamp, from, to)
	if moved.RowsAffected == 0 {
		return moved.Error
	}
	return w.noteStamp(stamp, w.noteDeletion(from))
}

func (w blockWriter) deleteWallet() error {
	key := w.key()
	if deleted := w.tx.Delete(&Wallet{}, key); deleted.RowsAffected == 0 {
		return deleted.Error
	}
	return w.noteDeletion(key)
}

// touchWallets changes nothing, so no listener may hear of it.
func (w blockWriter) touchWallets() error {
	return w.exec("UPDATE wallets SET stamp = stamp WHERE " + w.keys(20))
}

// noteStamp records the changes of a write that has given wallets the stamp, unless that has failed.
func (w blockWriter) noteStamp(stamp int64, failed error) error {
	if failed != nil {
		return failed
	}
	return w.exec("INSERT INTO wallet_changes (wallet, stamp) SELECT id, stamp FROM wallets WHERE stamp = ? AND id BETWEEN ? AND ?", stamp, w.firstKey(), w.lastKey())
}

func (w blockWriter) noteDeletion(wallet int64) error {
	return w.tx.Create(&WalletChange{Wallet: wallet, Stamp: deletionStamp}).Error
}
