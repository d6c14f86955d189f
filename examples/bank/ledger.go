package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj"
)

// ledger is a sheet of postings.
type ledger struct {
	*sheet
	currency        string // the first that an amount named
	credits, debits Money
}

func readLedger(s *sheet) (contents, error) {
	records, err := readRows(s, &ledger{sheet: s})
	slices.SortStableFunc(records, func(a, b gormproj.Record) int { return a.Time.Compare(b.Time) })
	return contents{Postings: records}, err
}

// parseRow turns the current row into an event, with an id and a time of its own.
func (l *ledger) parseRow() (gormproj.Record, error) {
	var err error
	id := field(l.sheet, "trans_id", l.parseNewID, &err)
	account := AccountID(strconv.FormatUint(field(l.sheet, "account_id", parseNumber, &err), 10))
	date := field(l.sheet, "date", parseDate, &err)
	credit := field(l.sheet, "type", parseIsCredit, &err)
	amount := field(l.sheet, "amount", l.parseAmount, &err)
	if err != nil {
		return gormproj.Record{}, err
	}

	record := gormproj.Record{ID: fmt.Sprintf("ledger-%d", id), Time: date}
	if credit {
		l.credits += amount
		record.Event = MoneyDeposited{Account: account, Amount: amount, Date: date}
	} else {
		l.debits += amount
		record.Event = MoneyWithdrawn{Account: account, Amount: amount, Date: date}
	}
	return record, nil
}

// parseAmount refuses a second currency, as amounts are not converted.
func (l *ledger) parseAmount(text string) (Money, error) {
	amount, currency, err := parseAmount(text)
	l.currency = cmp.Or(l.currency, currency)
	if currency != "" && currency != l.currency {
		return 0, fmt.Errorf("an earlier amount is in %s; give them all in one currency", l.currency)
	}
	return amount, err
}

// looksLikeTotal reports whether the current row has nothing of a posting but, at most, an amount.
func (l *ledger) looksLikeTotal() bool {
	_, noID := parseNumber(l.cell("trans_id"))
	_, noDate := parseDate(l.cell("date"))
	_, noType := parseIsCredit(l.cell("type"))
	return noID != nil && noDate != nil && noType != nil
}

// checkTotal compares the current row's amount with the postings', added up with or without their signs.
func (l *ledger) checkTotal() error {
	text := l.cell("amount")
	if text == "" {
		return nil
	}
	total, _, err := parseAmount(strings.Replace(text, "-", "", 1))
	if err != nil {
		return fmt.Errorf("line %d: the total %.40q: %w", l.line(), text, err)
	}
	if total != l.credits+l.debits && total != max(l.credits-l.debits, l.debits-l.credits) {
		return fmt.Errorf("line %d: the total is %v, but the amounts above it add up to %v: look for missing rows, or delete this one",
			l.line(), total, l.credits+l.debits)
	}
	return nil
}
