package shape

import (
	"database/sql/driver"
	"strings"
	"time"
)

// undoDriverGuess returns the value that the column holds, where a driver has read it as another.
func (f *Field) undoDriverGuess(value driver.Value) driver.Value {
	switch v := value.(type) {
	case []byte:
		if v == nil { // an empty blob, as NULL is an untyped nil
			return []byte{}
		}
	case time.Time:
		if f.Class == Time {
			return value
		}
		// A driver that takes text for a time does so only if this gives the text back.
		kind := strings.ToLower(f.column.Load().Type)
		if !strings.Contains(kind, "date") && !strings.Contains(kind, "time") && kind != "" {
			return v.Format(time.RFC3339Nano)
		}
	}
	return value
}
