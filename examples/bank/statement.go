package main

import (
	"time"

	"github.com/projections/projections/gormproj"
)

// statementLength bounds a row, which is written whole for every movement.
const statementLength = 10

// Statement is an account's latest movements, oldest first.
type Statement struct {
	Account AccountID       `gorm:"primaryKey"`
	Lines   []StatementLine `gorm:"serializer:json"`
}

// StatementLine is one movement, and the balance after it.
type StatementLine struct {
	Time    time.Time
	Change  Money
	Balance Money
}

// Statements has one listener, on an interface. A new kind of Movement will
// appear on statements with no change here.
type Statements struct{}

func NewStatements() Statements { return Statements{} }

func (Statements) Define() gormproj.Definition {
	return gormproj.Entity[Statement]("statement",
		gormproj.Key[MoneyTransferred]("[Source, Target]"),
		gormproj.Listen(addLine),
		gormproj.PublishState(), // others may listen for a Statement, as in peaks.go
	)
}

// addLine takes the time from the delivery. With time.Now, a rebuild would give
// other rows than live delivery did.
func addLine(e Movement, s *Statement, d gormproj.Delivery) {
	line := StatementLine{Time: d.Time, Change: e.Change(s.Account)}
	line.Balance = line.Change
	if n := len(s.Lines); n > 0 {
		line.Balance += s.Lines[n-1].Balance
	}
	s.Lines = append(s.Lines, line)
	s.Lines = s.Lines[max(0, len(s.Lines)-statementLength):]
}
