//go:build linux

package main

import (
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// The app's tables in a tracking run.
type (
	Agent struct {
		ID   int64 `gorm:"primaryKey;autoIncrement:false"`
		Name string
	}
	Ticket struct {
		ID        int64 `gorm:"primaryKey;autoIncrement:false"`
		Subject   string
		AgentID   int64
		DeletedAt gorm.DeletedAt
	}
	Comment struct {
		ID       int64   `gorm:"primaryKey;autoIncrement:false"`
		TicketID int64   `gorm:"index"`
		Ticket   *Ticket `gorm:"constraint:OnUpdate:CASCADE,OnDelete:CASCADE"`
		Body     string
	}
	// Wallet keeps its history. Each change gives it a Stamp that it has never had.
	Wallet struct {
		ID    int64 `gorm:"primaryKey;autoIncrement:false"`
		Stamp int64
	}
	// WalletChange is not tracked. A writer adds it while it has the wallet's lock, so Seq gives each wallet's commit order.
	WalletChange struct {
		Seq           int64 `gorm:"primaryKey"`
		Wallet, Stamp int64
	}
)

// deletionStamp stands for the deletion of a wallet.
const deletionStamp = 0

// The views, and what the listeners make of the wallets' history.
type (
	TicketRow struct {
		ID                          int64 `gorm:"primaryKey;autoIncrement:false"`
		AgentID                     int64
		Subject, Agent, LastComment string
	}
	TicketInMemory TicketRow
	Workload       struct {
		ID               int64 `gorm:"primaryKey;autoIncrement:false"`
		Tickets, Letters int64
	}
	Trail struct {
		ID     int64   `gorm:"primaryKey;autoIncrement:false"`
		Stamps []int64 `gorm:"serializer:json"`
	}
	HeardChange WalletChange
)

// compactedTables has the condition for a row of each to be present.
var compactedTables = map[string]string{"agents": "1 = 1", "tickets": "deleted_at IS NULL", "comments": "1 = 1"}

func trackingProjections(partitions int) []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Track[Agent]("agents"),
		gormproj.Track[Ticket]("tickets"),
		gormproj.Track[Comment]("comments"),
		gormproj.Track[Wallet]("wallets", gormproj.KeepHistory()),

		gormproj.Entity[TicketRow]("list", ticketList(func(r *TicketRow) *TicketRow { return r })...),
		gormproj.InMemory[TicketInMemory]("list-in-memory", ticketList(func(r *TicketInMemory) *TicketRow { return (*TicketRow)(r) })...),
		gormproj.Entity[Workload]("workloads", gormproj.Key[Ticket]("AgentID"), gormproj.Group(func(t Ticket, sign int64, w *Workload) {
			w.Tickets += sign
			w.Letters += sign * int64(len(t.Subject))
		})),
		gormproj.Entity[Trail]("trails", gormproj.Partitions(partitions), gormproj.Listen(func(w Wallet, d gormproj.Delivery, t *Trail) {
			t.Stamps = append(t.Stamps, stampOf(w, d))
		})),
		gormproj.Effects("hearing", gormproj.Listen(func(w Wallet, d gormproj.Delivery, tx *gorm.DB) error {
			return tx.Create(&HeardChange{Wallet: w.ID, Stamp: stampOf(w, d)}).Error
		}, gormproj.IgnoreOnRebuild())),
	}
}

func ticketList[M any](row func(*M) *TicketRow) []gormproj.Option {
	last := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Desc()}, Limit: 1}
	return []gormproj.Option{
		gormproj.From(func(t Ticket, m *M) { row(m).Subject, row(m).AgentID = t.Subject, t.AgentID }),
		gormproj.Join[Agent]("AgentID", func(a Agent, m *M) { row(m).Agent = a.Name }),
		gormproj.Collect("TicketID", last, func(comments []Comment, m *M) {
			for _, c := range comments {
				row(m).LastComment = c.Body
			}
		}),
	}
}

func stampOf(w Wallet, d gormproj.Delivery) int64 {
	if d.Deleted {
		return deletionStamp
	}
	return w.Stamp
}

// agentCount is how many agents the tickets refer to.
const agentCount = 2 * blockKeys

// createTrackedTables gives them the rows for the first intake.
func createTrackedTables(db *gorm.DB, rows int) error {
	if err := db.AutoMigrate(&Agent{}, &Ticket{}, &Comment{}, &Wallet{}, &WalletChange{}, &HeardChange{}); err != nil {
		return err
	}
	return errors.Join(fill(db, "agents (id, name)", "i, 'agent ' || i", agentCount), fillTickets(db, rows), fillComments(db), fillWallets(db, rows, -1))
}

// fill inserts the values for each i from 1 to n.
func fill(db *gorm.DB, into, values string, n int) error {
	return db.Exec(fmt.Sprintf("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO %s SELECT %s FROM n", n, into, values)).Error
}

func fillTickets(db *gorm.DB, rows int) error {
	return fill(db, "tickets (id, subject, agent_id)", fmt.Sprint("i, 'ticket ' || i, 1 + i % ", agentCount), rows)
}

func fillComments(db *gorm.DB) error {
	return db.Exec("INSERT INTO comments (id, ticket_id, body) SELECT id, id, 'on ' || subject FROM tickets WHERE id % 2 = 0").Error
}

func fillWallets(db *gorm.DB, rows int, stamp int64) error {
	if err := fill(db, "wallets (id, stamp)", fmt.Sprint("i, ", stamp), rows/4); err != nil {
		return err
	}
	return db.Exec("INSERT INTO wallet_changes (wallet, stamp) SELECT id, stamp FROM wallets").Error
}
