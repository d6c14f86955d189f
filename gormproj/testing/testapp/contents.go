package testapp

import (
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"
)

// Contents returns the values of a table as one text, as the driver gives them.
func Contents(t testing.TB, db *gorm.DB, table string) string {
	t.Helper()
	rows, err := db.Raw(fmt.Sprintf("SELECT * FROM %q", table)).Rows()
	Must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Must(t, err)
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var all strings.Builder
	for rows.Next() {
		Must(t, rows.Scan(targets...))
		fmt.Fprintf(&all, "%s\n", values)
	}
	Must(t, rows.Err())
	return all.String()
}
