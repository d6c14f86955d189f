package main

import (
	"fmt"
	"slices"
	"sync"

	"github.com/projections/projections/gormproj"
)

// Notifications has side effects and no read model. Like any fx component, it
// gets what it needs through its constructor.
type Notifications struct{ mailer *Mailer }

func NewNotifications(mailer *Mailer) Notifications { return Notifications{mailer: mailer} }

func (n Notifications) Define() gormproj.Definition {
	// IgnoreOnRebuild makes a listener live-only: no one is told again in a
	// rebuild, or about imported history, but downtime loses no message.
	return gormproj.Effects("notifications",
		gormproj.Listen(n.deposited, gormproj.IgnoreOnRebuild()),
		gormproj.Listen(n.declined, gormproj.IgnoreOnRebuild()),
	)
}

func (n Notifications) deposited(e MoneyDeposited) {
	n.mailer.Send(e.Account, fmt.Sprintf("We received your deposit of %v.", e.Amount))
}

func (n Notifications) declined(e WithdrawalDeclined) {
	n.mailer.Send(e.Account, fmt.Sprintf("We declined a withdrawal of %v.", e.Amount))
}

// Message is a note to an account's owner.
type Message struct {
	To   AccountID
	Text string
}

// keptMessages bounds the memory of a server that runs for long.
const keptMessages = 100

// Mailer keeps the latest messages for the story to print, where a real one would send them.
type Mailer struct {
	mu   sync.Mutex
	sent []Message
}

func NewMailer() *Mailer { return &Mailer{} }

func (m *Mailer) Send(to AccountID, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(m.sent, Message{To: to, Text: text})
	m.sent = m.sent[max(0, len(m.sent)-keptMessages):]
}

func (m *Mailer) Sent() []Message {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sent)
}
