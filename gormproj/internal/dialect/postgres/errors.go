package postgres

import (
	"database/sql/driver"
	"errors"
	"reflect"
	"slices"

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

// transientRoutines lists the server's functions that report passing trouble under a code which is otherwise the
// work's fault. Unlike the messages, their names are not translated.
var transientRoutines = map[string][]string{
	"0A000": {"RevalidateCachedQuery"},                                        // a table has changed under a prepared statement
	"54000": {"GetNewMultiXactId", "GetNewTransactionId", "PreCommit_Notify"}, // the server is out of ids, or of room for notifications
}

var doubts = map[string]dialect.Doubt{
	"54000": dialect.OverLimit,
	"57014": dialect.TimedOut,
	"57P01": dialect.Interrupted, // a shutdown, or pg_terminate_backend
}

// codeOf returns the SQLSTATE of the server's error in err's tree, and the function that raised it.
func codeOf(err error) (code, routine string) {
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return "", ""
	}
	// The errors of pgx and of lib/pq both have this field, and no method for it.
	if v := reflect.Indirect(reflect.ValueOf(coded)); v.Kind() == reflect.Struct {
		routine = v.FieldByName("Routine").String()
	}
	return coded.SQLState(), routine
}

func (postgres) Doubt(err error) dialect.Doubt {
	code, routine := codeOf(err)
	switch {
	case errors.As(err, new(*pgconn.ConnectError)) || slices.Contains(transientRoutines[code], routine):
		return dialect.NoDoubt
	case code == "" && errors.Is(err, driver.ErrBadConn):
		return dialect.Interrupted
	}
	return doubts[code]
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
	code, routine := codeOf(err)
	if slices.Contains(transientRoutines[code], routine) {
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
