package database

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// CreateTableSQL returns the statements with which GORM would create the models' tables. It runs none.
func (db *DB) CreateTableSQL(ctx context.Context, models ...any) ([]string, error) {
	recorder := &statementRecorder{Interface: logger.Discard}
	err := db.Dialect.Migrator(db.DryRun(ctx).Session(&gorm.Session{Logger: recorder})).CreateTable(models...)
	return recorder.statements, err
}

// statementRecorder is a logger, as that is the only place where GORM's migrator shows its SQL.
type statementRecorder struct {
	logger.Interface
	statements []string
}

func (r *statementRecorder) Trace(_ context.Context, _ time.Time, describe func() (string, int64), _ error) {
	statement, _ := describe()
	r.statements = append(r.statements, statement)
}
