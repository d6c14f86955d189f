package dialect

import (
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fault is what an error's code says about its cause.
type Fault int

// The kinds of Fault.
const (
	// Unknown may be the data's fault or the set-up's: the code does not tell.
	Unknown Fault = iota
	// Trouble is the database's. The same work can succeed later.
	Trouble
	// ReadOnly is Trouble that may stay with the connection, such as one to a demoted primary.
	ReadOnly
	// Refusal is the data's: a constraint, a type or a limit rejects it.
	Refusal
)

// ErrRefused marks a value that the library itself knows the database cannot hold.
var ErrRefused = errors.New("cannot be stored")

// postgresFaults follows the appendix "PostgreSQL Error Codes". A key is a code or, for the
// codes that have no entry of their own, a class. Classes that are left out are Unknown.
var postgresFaults = map[string]Fault{
	"08":    Trouble, // connection exception
	"08P01": Unknown, // protocol violation: a NUL in a statement, or a pooler's complaint
	"21":    Refusal, // cardinality violation
	"22":    Refusal, // data exception
	"23":    Refusal, // integrity constraint violation
	"25006": ReadOnly,
	"25P02": Refusal, // the transaction had failed: a listener hid an error
	"25P03": Trouble, // idle in transaction for too long
	"25P04": Trouble, // transaction timeout
	"26":    Trouble, // a pooler has lost a prepared statement
	"27":    Refusal, // triggered data change violation
	"40":    Trouble, // serialization failure, deadlock
	"40002": Refusal, // integrity constraint violation at the commit
	"42P05": Trouble, // a pooler has kept a prepared statement
	"44":    Refusal, // WITH CHECK OPTION violation
	"53":    Trouble, // insufficient resources
	"54":    Refusal, // program limit exceeded
	"55006": Trouble, // object in use
	"55P03": Trouble, // lock timeout
	"57":    Trouble, // operator intervention
	"57014": Unknown, // statement timeout: a busy database, or a statement that is too slow
	"58":    Trouble, // system error
	"72":    Trouble, // snapshot too old
	"P0":    Refusal, // raised by a trigger or a function
}

func (postgres) Blame(err error) Fault {
	var connect *pgconn.ConnectError
	if errors.As(err, &connect) || errors.Is(err, driver.ErrBadConn) {
		return Trouble
	}
	var server *pgconn.PgError
	if errors.As(err, &server) && server.Severity == "FATAL" {
		return Trouble // it ended the connection, as a pooler's errors do
	}
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return Unknown
	}
	code := coded.SQLState()
	if code == "0A000" && strings.Contains(err.Error(), "cached plan") {
		return Trouble
	}
	if fault, listed := postgresFaults[code]; listed {
		return fault
	}
	return postgresFaults[code[:min(len(code), 2)]]
}

// sqliteFaults follows SQLite's list of primary result codes. Those left out are Unknown.
var sqliteFaults = map[int64]Fault{
	5:  Trouble, // BUSY
	6:  Trouble, // LOCKED
	7:  Trouble, // NOMEM
	8:  ReadOnly,
	9:  Trouble, // INTERRUPT
	10: Trouble, // IOERR
	11: Trouble, // CORRUPT, which no event is to blame for
	13: Trouble, // FULL
	14: Trouble, // CANTOPEN
	15: Trouble, // PROTOCOL
	17: Trouble, // SCHEMA
	18: Refusal, // TOOBIG
	19: Refusal, // CONSTRAINT
	20: Refusal, // MISMATCH
	26: Trouble, // NOTADB
}

func (sqlite) Blame(err error) Fault { return sqliteFaults[resultCode(err)] }
