package sqlite

import (
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// CreateVeto ignores Transient, as a trigger cannot choose its result code.
func (sqlite) CreateVeto(v dialect.Veto) []string {
	return []string{fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s\n  WHEN %s AND %s\n  BEGIN SELECT RAISE(ABORT, '%s'); END",
		v.Name, v.Write, v.Table, v.Row, v.If, v.Message)}
}
