package main

import "github.com/projections/projections/gormproj"

// largeAmount is where the bank starts to take an interest.
const largeAmount Money = 10_000_00

// RiskLog counts an account's large movements. It outlives the account.
type RiskLog struct {
	Account     AccountID `gorm:"primaryKey"`
	CashOut     int       // large withdrawals
	TransfersIn int       // large transfers received
	LastChannel string    // where the last large withdrawal was made, if known
}

// Origin receives the metadata that was on the command's context. A pointer
// makes a value optional: imported postings have no channel.
type Origin struct {
	gormproj.Meta
	Channel *string `meta:"channel"`
}

// Risks declares a key for each event type: a withdrawal counts against its
// account, but a transfer against its target.
type Risks struct{}

func NewRisks() Risks { return Risks{} }

func (Risks) Define() gormproj.Definition {
	return gormproj.Entity[RiskLog]("risk-log",
		gormproj.KeyFunc(func(e MoneyWithdrawn) *AccountID { return ifLarge(e.Amount, e.Account) }),
		// Listen binds parameters by type, in any order.
		gormproj.Listen(func(_ MoneyWithdrawn, log *RiskLog, origin Origin) {
			log.CashOut++
			log.LastChannel = ""
			if origin.Channel != nil {
				log.LastChannel = *origin.Channel
			}
		}),

		gormproj.KeyFunc(func(e MoneyTransferred) *AccountID { return ifLarge(e.Amount, e.Target) }),
		gormproj.On(func(_ MoneyTransferred, log *RiskLog) { log.TransfersIn++ }),
	)
}

// ifLarge gives a small amount a nil key, which skips the event.
func ifLarge(amount Money, account AccountID) *AccountID {
	if amount < largeAmount {
		return nil
	}
	return &account
}
