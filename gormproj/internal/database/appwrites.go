package database

import (
	"database/sql"
	"slices"
	"strings"
)

// maxBoundBytes is for one argument, which a prepared statement holds until its next use.
const maxBoundBytes = 16 << 10

// PrepareWritesTo keeps GORM's frequent writes to the tables prepared, if the driver would compile each one every time.
// It would compile the tables' triggers too, which takes longer than all the rest of a small transaction.
func (db *DB) PrepareWritesTo(tables []string) {
	if !db.Syntax.Recompiles || len(tables) == 0 {
		return
	}
	var beginnings []string
	for _, table := range tables {
		beginnings = append(beginnings, "INSERT INTO `"+table+"` ", "UPDATE `"+table+"` ", "DELETE FROM `"+table+"` ")
	}
	writes := newStatements(db.DB)
	db.Hook.UsePrepared(func(pool *sql.DB, query string, args []any) *sql.Stmt {
		isWrite := slices.ContainsFunc(beginnings, func(beginning string) bool { return strings.HasPrefix(query, beginning) })
		if pool != db.DB || !isWrite || !actsTheSamePrepared(query, args) {
			return nil
		}
		return writes.find(query, args)
	})
}

// actsTheSamePrepared rules out columns that a migration may change, and spare arguments, which only a prepared statement refuses.
func actsTheSamePrepared(query string, args []any) bool {
	return !strings.Contains(query, "*") && strings.Count(query, "?") == len(args) && !slices.ContainsFunc(args, isLarge)
}

func isLarge(arg any) bool {
	switch arg := arg.(type) {
	case string:
		return len(arg) > maxBoundBytes
	case []byte:
		return len(arg) > maxBoundBytes
	}
	return false
}
