package dialect

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Capturer puts triggers on one of the app's tables, which log its changes in the app's own transactions.
//
// For each changed row they insert an event of the kind ChangedKind into the outbox, in the terms of RowSQL. A row whose key
// or tenant changes is first logged as deleted. Where they cannot read a row, they add to gormproj_reconciles instead of failing.
type Capturer interface {
	// InspectTracked describes the table, and the triggers with the capture's Name.
	InspectTracked(ctx context.Context, q Querier, c Capture) (TrackedTable, error)
	// CaptureSQL returns the statements that create the triggers, in place of any with that Name. The table need not exist.
	CaptureSQL(ctx context.Context, q Querier, c Capture) ([]string, error)
	// Capture does the same in tx. Once that has committed, no transaction is open that has written the table
	// without them. It holds up writers for about as long as it is patient, and then fails with a transient error.
	Capture(ctx context.Context, tx Querier, c Capture, patience time.Duration) error
	// ReleaseSQL returns the statements that remove the triggers, if there are any.
	ReleaseSQL(name string) []string
	// HasCapture reports whether ReleaseSQL has anything to remove.
	HasCapture(ctx context.Context, q Querier, name string) (bool, error)
	// RowSQL describes the table's row with the alias. Outside the triggers, its transaction must have called PrepareRows.
	RowSQL(c Capture, alias string) RowSQL
	// PrepareRows gives tx the triggers' settings. It must write nothing.
	PrepareRows(ctx context.Context, tx Querier) error
}

// ChangedKind is the kind of the events that the triggers log.
const ChangedKind = 4

// Capture says what is logged of a table. The triggers have it in a comment, as JSON.
type Capture struct {
	// Name is that of the events.
	Name  string `json:"name"`
	Table string `json:"table"`
	// Columns are sorted. They include Key and Tenant, which may be empty.
	Columns []string `json:"columns"`
	Key     []string `json:"key"`
	Tenant  string   `json:"tenant,omitempty"`
	// Flags are the columns that soft-delete a row, each with any number that, like null, does not.
	Flags map[string]*int64 `json:"flags,omitempty"`
}

// Identity returns the Key, and the Tenant if that is no part of it.
func (c Capture) Identity() []string {
	if c.Tenant == "" || slices.Contains(c.Key, c.Tenant) {
		return c.Key
	}
	return append(slices.Clip(c.Key), c.Tenant)
}

// Comment returns one that CaptureIn finds. No name can end it early.
func (c Capture) Comment() string {
	encoded, _ := json.Marshal(c) //nolint:errchkjson // strings and numbers always encode
	return "/* gormproj " + base64.RawURLEncoding.EncodeToString(encoded) + " */"
}

var captureComment = regexp.MustCompile(`/\* gormproj ([\w-]+) \*/`)

// CaptureIn returns the one in a trigger's source, or nil.
func CaptureIn(source string) (c *Capture) {
	found := captureComment.FindStringSubmatch(source)
	if found == nil {
		return nil
	}
	encoded, err := base64.RawURLEncoding.DecodeString(found[1])
	if err != nil || json.Unmarshal(encoded, &c) != nil {
		return nil
	}
	return c
}

// CapturePrefix begins the names of the triggers, and of whatever else they need.
func CapturePrefix(name string) string {
	sum := sha256.Sum256([]byte(name))
	return "gormproj_track_" + hex.EncodeToString(sum[:6])
}

// TrackedTable is what the catalog says of a table.
type TrackedTable struct {
	// Has reports whether it has a column. It may be nil beside a Refusal.
	Has func(column string) bool
	// Refusal, if set, is why its changes cannot all be logged, with the fix.
	Refusal string
	// Key has the capture's, in the order of its index.
	Key []string
	// Installed is nil unless the triggers are there, enabled, and as CaptureSQL makes them.
	Installed *Capture
	// Stamp changes whenever the rows may have changed without the triggers.
	Stamp string
}

// These are the refusals that all databases have.
const (
	NoTable = "does not exist: create it before Start, as the library never migrates it"
	NoIndex = "has no primary key or plain unique index on exactly the key's columns: give the struct the table's primary key"
)

// SameColumns reports whether both have the same ones, in any order.
func SameColumns(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// RowSQL has expressions on one row.
type RowSQL struct {
	// Aggregate, Tenant and Metadata are those of its events. The first two identify it. The Aggregate
	// is the key's encoding if each part of that is an integer, a UUID or a string.
	Aggregate, Tenant, Metadata string
	// State and Deletion are payloads.
	State, Deletion string
	// Present is the condition that it is not soft-deleted.
	Present string
}

// OutboxRow returns the start of a statement that inserts into the outbox, and values for it.
func (c Capture) OutboxRow(s *Syntax, id, aggregate, tenant, metadata, payload string) (insert, values string) {
	return "INSERT INTO gormproj_outbox (id, name, kind, time_us, traceparent, aggregate, tenant, metadata, payload)",
		fmt.Sprintf("%s, %s, %d, %s, '', %s, %s, %s, %s", id, s.Literal(c.Name), ChangedKind, s.Now, aggregate, tenant, metadata, payload)
}

// PresentSQL is RowSQL.Present. number spells a flag's.
func (c Capture) PresentSQL(alias string, number func(int64) string) string {
	conditions := []string{"1 = 1"}
	for _, name := range slices.Sorted(maps.Keys(c.Flags)) {
		column := alias + "." + QuoteColumn(name)
		if c.Flags[name] == nil {
			conditions = append(conditions, column+" IS NULL")
		} else {
			conditions = append(conditions, fmt.Sprintf("(%[1]s IS NULL OR %[1]s = %[2]s)", column, number(*c.Flags[name])))
		}
	}
	return strings.Join(conditions, " AND ")
}

// QuoteColumn is Quote for a name that has no schema.
func QuoteColumn(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// JoinColumns joins an expression for each column, which it is given quoted.
func JoinColumns(columns []string, separator string, expression func(name, quoted string) string) string {
	parts := make([]string, len(columns))
	for i, name := range columns {
		parts[i] = expression(name, QuoteColumn(name))
	}
	return strings.Join(parts, separator)
}

// ColumnsOf lists the columns of the row with the alias.
func ColumnsOf(alias string, columns []string) string {
	return JoinColumns(columns, ", ", func(_, quoted string) string { return alias + "." + quoted })
}
