package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/projections/projections/gormproj"
)

// ledgerColumns must be in a ledger's header, in any order, among any others.
// The format is that of trans.asc in the Czech bank data that Petr Berka and
// Marta Sochorova prepared for the PKDD'99 Discovery Challenge.
var ledgerColumns = []string{"trans_id", "account_id", "date", "type", "amount"}

// readLedger returns a file's postings, oldest first, or its first mistake.
func readLedger(path string) ([]gormproj.Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := parseLedger(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return records, nil
}

func parseLedger(data []byte) ([]gormproj.Record, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	l, err := findHeader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err != nil {
		return nil, err
	}
	records, err := l.postings()
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errors.New("there are no postings under the header")
	}
	slices.SortStableFunc(records, func(a, b gormproj.Record) int { return a.Time.Compare(b.Time) })
	return records, nil
}

// ledger is a file being read, below its header.
type ledger struct {
	csv    *csv.Reader
	header []string
	row    []string
	lines  map[uint64]int // the line of each trans_id so far

	currency        string // the first that an amount named
	credits, debits Money
}

// next moves to the next row that is not blank, or returns io.EOF.
func (l *ledger) next() (err error) {
	for {
		l.row, err = l.csv.Read() // a *csv.ParseError has the line and column
		if err != nil || strings.TrimSpace(strings.Join(l.row, "")) != "" {
			return err
		}
	}
}

// postings reads the remaining rows, of which the last may be a total.
func (l *ledger) postings() (records []gormproj.Record, err error) {
	for {
		err := l.next()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return nil, err
		}
		record, err := l.posting()
		if err != nil && l.looksLikeTotal() {
			return records, l.endWithTotal(err)
		}
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
}

// endWithTotal checks the current row as the total. If other rows follow, it was a posting with a mistake.
func (l *ledger) endWithTotal(mistake error) error {
	mismatch := l.checkTotal()
	if err := l.next(); !errors.Is(err, io.EOF) {
		return mistake
	}
	return mismatch
}

var withoutPunctuation = strings.NewReplacer("_", "", "-", "", ".", "")

// columnName returns the ledger column that a header cell such as "Trans ID" names, or "".
func columnName(cell string) string {
	letters := withoutPunctuation.Replace(strings.Join(strings.Fields(cell), ""))
	for _, name := range ledgerColumns {
		if strings.EqualFold(letters, strings.ReplaceAll(name, "_", "")) {
			return name
		}
	}
	return ""
}

// findHeader finds the row that names trans_id, below any title, and with it
// the separator.
func findHeader(text string) (*ledger, error) {
	for _, separator := range ";,\t|" {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord = separator, -1
		r.TrimLeadingSpace = separator != '\t'
		for {
			header, err := r.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			for i, name := range header {
				header[i] = columnName(name)
			}
			if err == nil && slices.Contains(header, ledgerColumns[0]) {
				l := &ledger{csv: r, header: header, lines: map[uint64]int{}}
				return l, l.checkHeader()
			}
		}
	}
	return nil, fmt.Errorf("no header found: save the ledger as CSV, with a line that names the columns %s",
		strings.Join(ledgerColumns, ";"))
}

func (l *ledger) checkHeader() error {
	for _, name := range ledgerColumns {
		i := slices.Index(l.header, name)
		if i < 0 {
			return fmt.Errorf("line %d: the header has no column %q", l.line(), name)
		}
		if slices.Contains(l.header[i+1:], name) {
			return fmt.Errorf("line %d: the header has two columns %q", l.line(), name)
		}
	}
	return nil
}

// posting turns the current row into an event, with an id and a time of its own.
func (l *ledger) posting() (gormproj.Record, error) {
	// With a field too few or too many, a balance could be taken for an amount.
	if len(l.row) != len(l.header) {
		return gormproj.Record{}, fmt.Errorf("line %d, column %d: the header has %d columns and this row has %d",
			l.line(), min(len(l.row), len(l.header))+1, len(l.header), len(l.row))
	}
	var err error
	id := field(l, "trans_id", l.parseNewID, &err)
	account := AccountID(strconv.FormatUint(field(l, "account_id", parseNumber, &err), 10))
	date := field(l, "date", parseDate, &err)
	credit := field(l, "type", parseIsCredit, &err)
	amount := field(l, "amount", l.parseAmount, &err)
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

// field parses one column of the current row, and keeps the row's first mistake.
func field[T any](l *ledger, name string, parse func(string) (T, error), first *error) T {
	i := slices.Index(l.header, name)
	value, err := parse(strings.TrimSpace(l.row[i]))
	if err != nil && *first == nil {
		line, _ := l.csv.FieldPos(i)
		*first = fmt.Errorf("line %d, column %d (%s): found %.40q: %w", line, i+1, name, l.row[i], err)
	}
	return value
}

func (l *ledger) line() int {
	line, _ := l.csv.FieldPos(0)
	return line
}

// parseNewID refuses a repeat, which Import would skip silently.
func (l *ledger) parseNewID(text string) (uint64, error) {
	id, err := parseNumber(text)
	if err != nil {
		return 0, err
	}
	if line, seen := l.lines[id]; seen {
		return 0, fmt.Errorf("line %d has the same id; give each posting its own", line)
	}
	l.lines[id] = l.line()
	return id, nil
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

// cell returns one column of the current row, or "" if the row is too short.
func (l *ledger) cell(name string) string {
	i := slices.Index(l.header, name)
	if i >= len(l.row) {
		return ""
	}
	return strings.TrimSpace(l.row[i])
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
