package eventlog

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// gapKind marks the row of a page that has the position of a gap.
const gapKind = -1

const sizeSQL = "octet_length(payload) + octet_length(metadata)"

// pageColumns are those that every page has after the position. A large event has its size in place of its metadata, and no payload.
// The id is last, as no other can contain a NUL.
var pageColumns = []string{
	"(" + kindAndPlacement + ")", "time_us", "name",
	fmt.Sprintf("CASE WHEN %[1]s <= %[2]d THEN metadata ELSE CAST(%[1]s AS text) END", sizeSQL, inlineBytes),
	fmt.Sprintf("CASE WHEN %s <= %d THEN payload ELSE '' END", sizeSQL, inlineBytes),
	"id",
}

var gapPageColumns = []string{fmt.Sprintf("CAST(%d AS bigint)", gapKind), "0", "''", "''", "''", "''"}

// columns returns what a page selects for an event and for a gap, and the targets that scan either into e and kind.
func (s Selection) columns(e *Event, kind *int64) (ofEvent, ofGap string, targets []any) {
	separator, targets := ", ", []any{&e.Position, kind, &e.Micros, &e.Name, &e.Metadata, &e.Payload, &e.ID}
	if s.costlyColumns {
		separator, targets = " || char(0) || ", []any{&e.Position, joinedColumns{e, kind}}
	}
	ofEvent, ofGap = "position, "+strings.Join(pageColumns, separator), "position, "+strings.Join(gapPageColumns, separator)
	if s.Full {
		ofEvent, ofGap = ofEvent+", aggregate, traceparent, source, fingerprint", ofGap+", NULL, '', NULL, NULL"
		targets = append(targets, &e.Aggregate, &e.Trace, &e.Source, &e.Fingerprint)
	}
	return ofEvent, ofGap, targets
}

// joinedColumns scans the pageColumns from one text, in which NULs separate them.
type joinedColumns struct {
	event *Event
	kind  *int64
}

// Scan copies the parts that a model may keep, which would otherwise keep all of the text alive.
func (j joinedColumns) Scan(value any) error {
	rest, _ := value.(string)
	next := func() (column string) {
		column, rest, _ = strings.Cut(rest, "\x00")
		return column
	}
	kind, kindErr := strconv.ParseInt(next(), 10, 64)
	micros, microsErr := strconv.ParseInt(next(), 10, 64)
	e := j.event
	*j.kind, e.Micros = kind, micros
	e.Name = copyUnlessEqual(next(), e.Name)
	e.Metadata = copyUnlessEqual(next(), e.Metadata)
	e.Payload = next()
	e.ID = strings.Clone(rest)
	return cmp.Or(kindErr, microsErr)
}

func copyUnlessEqual(text, previous string) string {
	if text == previous {
		return previous
	}
	return strings.Clone(text)
}

// setSize follows the scan of a page's row.
func (e *Event) setSize() {
	e.Size = len(e.Metadata) + len(e.Payload)
	if e.Payload != "" {
		return
	}
	if size, err := strconv.Atoi(e.Metadata); err == nil {
		e.Size, e.Metadata = size, ""
	}
}
