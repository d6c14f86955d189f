package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sheet is a CSV file being read, below its header.
type sheet struct {
	csv    *csv.Reader
	format format
	header []string
	row    []string
	lines  map[uint64]int // the line of each id so far
}

// format is a kind of file that the bank imports.
type format struct {
	noun    string   // what a row is
	marker  string   // the column by which its header is recognised
	columns []string // must be in the header, in any order, among any others; the first is the id
	read    func(*sheet) (contents, error)
}

// openSheet finds the header of the first of the formats that the data has.
func openSheet(data []byte, formats []format) (*sheet, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	var headers []string
	for _, f := range formats {
		if s := findHeader(text, f); s != nil {
			return s, s.checkHeader()
		}
		headers = append(headers, fmt.Sprintf("%s (%ss)", strings.Join(f.columns, ";"), f.noun))
	}
	return nil, fmt.Errorf("no header found: save the file as CSV, with a line that names the columns %s", strings.Join(headers, " or "))
}

// findHeader finds the row that names the format's marker, below any title, and with it the separator.
func findHeader(text string, f format) *sheet {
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
				header[i] = f.columnName(name)
			}
			if err == nil && slices.Contains(header, f.marker) {
				return &sheet{csv: r, format: f, header: header, lines: map[uint64]int{}}
			}
		}
	}
	return nil
}

var withoutPunctuation = strings.NewReplacer("_", "", "-", "", ".", "")

// columnName returns the column that a header cell such as "Trans ID" names, or "".
func (f format) columnName(cell string) string {
	letters := withoutPunctuation.Replace(strings.Join(strings.Fields(cell), ""))
	for _, name := range f.columns {
		if strings.EqualFold(letters, strings.ReplaceAll(name, "_", "")) {
			return name
		}
	}
	return ""
}

func (s *sheet) checkHeader() error {
	for _, name := range s.format.columns {
		i := slices.Index(s.header, name)
		if i < 0 {
			return fmt.Errorf("line %d: the header has no column %q", s.line(), name)
		}
		if slices.Contains(s.header[i+1:], name) {
			return fmt.Errorf("line %d: the header has two columns %q", s.line(), name)
		}
	}
	return nil
}

// rowReader makes a T of a sheet's current row.
type rowReader[T any] interface {
	parseRow() (T, error)
	// looksLikeTotal is asked about a row that does not parse.
	looksLikeTotal() bool
	checkTotal() error
}

// readRows reads the remaining rows, of which the last may be a total.
func readRows[T any](s *sheet, r rowReader[T]) ([]T, error) {
	var rows []T
	for {
		err := s.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		var row T
		err = s.checkWidth()
		if err == nil {
			row, err = r.parseRow()
		}
		if err == nil {
			rows = append(rows, row)
			continue
		}
		if r.looksLikeTotal() {
			err = s.endWithTotal(r.checkTotal(), err)
		}
		if err != nil {
			return nil, err
		}
		break
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("there are no %ss under the header", s.format.noun)
	}
	return rows, nil
}

// next moves to the next row that is not blank, or returns io.EOF.
func (s *sheet) next() (err error) {
	for {
		s.row, err = s.csv.Read() // a *csv.ParseError has the line and column
		if err != nil || strings.TrimSpace(strings.Join(s.row, "")) != "" {
			return err
		}
	}
}

// checkWidth refuses a row with a field too few or too many, in which one column could be taken for another.
func (s *sheet) checkWidth() error {
	if len(s.row) == len(s.header) {
		return nil
	}
	return fmt.Errorf("line %d, column %d: the header has %d columns and this row has %d",
		s.line(), min(len(s.row), len(s.header))+1, len(s.header), len(s.row))
}

// endWithTotal takes the current row for the total. If other rows follow, it was a row with a mistake.
func (s *sheet) endWithTotal(mismatch, mistake error) error {
	if err := s.next(); !errors.Is(err, io.EOF) {
		return mistake
	}
	return mismatch
}

// field parses one column of the current row, and keeps the row's first mistake.
func field[T any](s *sheet, name string, parse func(string) (T, error), first *error) T {
	i := slices.Index(s.header, name)
	value, err := parse(strings.TrimSpace(s.row[i]))
	if err != nil && *first == nil {
		line, _ := s.csv.FieldPos(i)
		*first = fmt.Errorf("line %d, column %d (%s): found %.40q: %w", line, i+1, name, s.row[i], err)
	}
	return value
}

// cell returns one column of the current row, or "" if the row is too short.
func (s *sheet) cell(name string) string {
	i := slices.Index(s.header, name)
	if i >= len(s.row) {
		return ""
	}
	return strings.TrimSpace(s.row[i])
}

func (s *sheet) line() int {
	line, _ := s.csv.FieldPos(0)
	return line
}

// parseNewID refuses a repeat, as one of the two rows would be lost silently.
func (s *sheet) parseNewID(text string) (uint64, error) {
	id, err := parseNumber(text)
	if err != nil {
		return 0, err
	}
	if line, seen := s.lines[id]; seen {
		return 0, fmt.Errorf("line %d has the same id; give each %s its own", line, s.format.noun)
	}
	s.lines[id] = s.line()
	return id, nil
}
