package postgres

import (
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// errorClasses follows the appendix "PostgreSQL Error Codes". A key is a code or, for the
// codes that have no entry of their own, a class. Classes that are left out are Unknown.
var errorClasses = map[string]dialect.ErrorClass{
	"08":    dialect.Transient, // connection exception
	"08P01": dialect.Unknown,   // protocol violation: a NUL in a statement, or a pooler's complaint
	"21":    dialect.Refused,   // cardinality violation
	"22":    dialect.Refused,   // data exception
	"23":    dialect.Refused,   // integrity constraint violation
	"25006": dialect.ReadOnly,
	"25P02": dialect.Refused,   // the transaction had failed: a listener hid an error
	"25P03": dialect.Transient, // idle in transaction for too long
	"25P04": dialect.Transient, // transaction timeout
	"26":    dialect.Transient, // a pooler has lost a prepared statement
	"27":    dialect.Refused,   // triggered data change violation
	"40":    dialect.Transient, // serialization failure, deadlock
	"40002": dialect.Refused,   // integrity constraint violation at the commit
	"42P05": dialect.Transient, // a pooler has kept a prepared statement
	"44":    dialect.Refused,   // WITH CHECK OPTION violation
	"53":    dialect.Transient, // insufficient resources
	"54":    dialect.Refused,   // program limit exceeded
	"55006": dialect.Transient, // object in use
	"55P03": dialect.Transient, // lock timeout
	"57":    dialect.Transient, // operator intervention
	"57014": dialect.Unknown,   // statement timeout: a busy database, or a statement that is too slow
	"58":    dialect.Transient, // system error
	"72":    dialect.Transient, // snapshot too old
	"P0":    dialect.Refused,   // raised by a trigger or a function
}

func (postgres) Classify(err error) dialect.ErrorClass {
	var connect *pgconn.ConnectError
	if errors.As(err, &connect) || errors.Is(err, driver.ErrBadConn) {
		return dialect.Transient
	}
	var server *pgconn.PgError
	if errors.As(err, &server) && server.Severity == "FATAL" {
		return dialect.Transient // it ended the connection, as a pooler's errors do
	}
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return dialect.Unknown
	}
	code := coded.SQLState()
	if code == "0A000" && strings.Contains(err.Error(), "cached plan") {
		return dialect.Transient
	}
	if class, listed := errorClasses[code]; listed {
		return class
	}
	return errorClasses[code[:min(len(code), 2)]]
}

func (postgres) Disconnected(err error) bool {
	var connectionError interface{ SafeToRetry() bool } // only pgx's connection errors have this method
	return errors.As(err, &connectionError)
}
