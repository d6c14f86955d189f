package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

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
	var records []gormproj.Record
	for {
		l.row, err = l.csv.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err // a *csv.ParseError, with line and column
		}
		if strings.TrimSpace(strings.Join(l.row, "")) == "" {
			continue
		}
		record, err := l.posting()
		if err != nil {
			return nil, err
		}
		records = append(records, record)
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
				header[i] = strings.ToLower(strings.TrimSpace(name))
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
	amount := field(l, "amount", parseMoney, &err)

	record := gormproj.Record{ID: fmt.Sprintf("ledger-%d", id), Time: date}
	if credit {
		record.Event = MoneyDeposited{Account: account, Amount: amount, Date: date}
	} else {
		record.Event = MoneyWithdrawn{Account: account, Amount: amount, Date: date}
	}
	return record, err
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

// parseNewID refuses a repeat, which Import would skip without a word.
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

func parseNumber(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("write a whole number, in digits only")
	}
	return n, nil
}

// parseDate takes no layout in which day and month could be confused.
func parseDate(text string) (time.Time, error) {
	for _, layout := range []string{"060102", "20060102", time.DateOnly} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, errors.New("write a real date as YYMMDD or YYYY-MM-DD")
}

func parseIsCredit(text string) (bool, error) {
	switch strings.ToUpper(text) {
	case "PRIJEM":
		return true, nil
	case "VYDAJ", "VYBER":
		return false, nil
	}
	return false, errors.New("write PRIJEM for a credit, or VYDAJ or VYBER for a debit")
}
