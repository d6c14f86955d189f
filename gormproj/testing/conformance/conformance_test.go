// Package conformance holds the tests that every dialect.Dialect must pass. They never ask which
// database they have, so a new one needs only an entry in dbtest.Each.
package conformance

import (
	"context"
	"database/sql"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/internal/schema"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// checks has the tests of each method. A key names the methods that its test covers, and then what it shows.
var checks = map[string]func(*subject){
	"Inspect,CheckPool/accept a usual set-up":                      acceptsAUsualSetUp,
	"Syntax/tells the time and the server":                         tellsTheTimeAndTheServer,
	"Syntax/finds text":                                            findsText,
	"Syntax/reads times in any zone":                               readsTimesInAnyZone,
	"Syntax/orders as Go does":                                     ordersAsGoDoes,
	"Classify,Disconnected/tell data from database":                classifiesErrors,
	"ReachesReadOnlyServer/agrees with a write":                    findsReadOnlyConnections,
	"Begin/commits or rolls back":                                  commitsOrRollsBack,
	"OneWriter/tells what blocks a writer":                         tellsWhatBlocksAWriter,
	"BeginSnapshot/hides later commits":                            hidesLaterCommits,
	"Watchdog/frees a silent client's locks":                       freesASilentClientsLocks,
	"Enqueue,Sequence,VacuumOutbox/number in order":                numbersInOrder,
	"Sequence/uses no position twice":                              usesNoPositionTwice,
	"Sequence/moves a bounded number":                              movesABoundedNumber,
	"Sequence/numbers once in a race":                              numbersOnceInARace,
	"Sequence/notices another log":                                 noticesAnotherLog,
	"Requeue/gives commit order":                                   givesCommitOrder,
	"Enqueue/stores nothing under other stamps":                    checksTheStamps,
	"LockKey,LockRules/wait for each other":                        keepsTheRulesWhileAKeyIsLocked,
	"Enqueue,LockKey,LockIDs/wait for the same key":                waitsForTheSameKey,
	"LockKey,Contended/refuse a snapshot that is out of date":      refusesAnOldSnapshot,
	"TryLockAllIDs/excludes LockIDs":                               locksAllIDs,
	"Doubt/is for errors that either side can cause":               doubtsOnlyWhatEitherSideCanCause,
	"OpenIdle/leaves a connection for the caller":                  opensAnIdleConnection,
	"RolledBack/is false while a transaction can be undone":        tellsAnOpenTransaction,
	"HasTriggers/leaves out foreign keys":                          findsTriggers,
	"Migrator/keeps a composite key":                               keepsACompositeKey,
	"Contended/is false for other errors":                          tellsContentionFromOtherErrors,
	"UnawareTransactions/lists those that could still append":      listsUnawareTransactions,
	"Syntax/tells what a transaction sees":                         tellsWhatATransactionSees,
	"Notify,Listen/carry news":                                     carriesNews,
	"Upsert,Match/take any number of rows":                         takesAnyNumberOfRows,
	"Match/does not go on scanning a table that has grown":         followsAGrowingTable,
	"UsingIndexes/leaves the plans of other queries alone":         leavesOtherPlansAlone,
	"Collates/agrees with a new column":                            agreesOnCollation,
	"HasIndex/finds only a usable one on that table":               findsUsableIndexes,
	"CheckUpsert/needs a unique key":                               needsAUniqueKey,
	"DDL,Columns,Preserves/keep values":                            keepsValues,
	"Coerce,Evaluate/agree with the database":                      agreesWithTheDatabase,
	"SchemaSteps/are part of the script":                           arePartOfTheScript,
	"RecordDeletions/leaves out published events":                  recordsDeletions,
	"Refuse/fails only if the condition holds":                     refuses,
	"Locate/finds a table":                                         locatesATable,
	"LockSchema/admits one transaction":                            admitsOneTransaction,
	"References/lists foreign keys":                                listsForeignKeys,
	"AutoMigrate/changes tables and keeps what they had":           migratesAndKeepsIndexes,
	"RowSQL/spells a binary key as BytesAsText does":               spellsABinaryKey,
	"Capture/logs each change":                                     logsEachChange,
	"InspectTracked/refuses what cannot be tracked":                refusesToTrack,
	"CaptureSQL,ReleaseSQL,HasCapture/add and remove the triggers": addsAndRemovesTriggers,
	"RowSQL,PrepareRows/agree with the triggers":                   readsRowsAsTheTriggersDo,
	"Syntax/formats and parses an image":                           formatsAndParsesAnImage,
}

func TestDialect(t *testing.T) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, d dbtest.Database) { check(newSubject(t, d)) })
		})
	}
}

func TestEveryMethodHasACheck(t *testing.T) {
	covered := map[string]bool{}
	for name := range checks {
		methods, _, _ := strings.Cut(name, "/")
		for method := range strings.SplitSeq(methods, ",") {
			covered[method] = true
		}
	}
	methods := reflect.TypeFor[dialect.Dialect]()
	for i := range methods.NumMethod() {
		if name := methods.Method(i).Name; !covered[name] {
			t.Errorf("no check covers %s", name)
		}
	}
}

// subject is a dialect under test, on a new database that has the library's tables.
type subject struct {
	*testing.T
	ctx     context.Context
	dialect dialect.Dialect
	syntax  *dialect.Syntax
	gorm    *gorm.DB
	db      *sql.DB
}

func newSubject(t *testing.T, d dbtest.Database) *subject {
	s := &subject{T: t, ctx: testapp.Context(t), gorm: d.Open(t)}
	var err error
	s.db, err = s.gorm.DB()
	s.must(err)
	s.dialect, err = dialects.Of(s.gorm)
	s.must(err)
	setup, err := s.dialect.Inspect(s.ctx, s.db)
	s.must(err)
	s.syntax = setup.Syntax
	s.exec(s.db, s.script())
	return s
}

func (s *subject) script() string {
	script, err := schema.Script(s.dialect, 0)
	s.must(err)
	return script
}

func (s *subject) must(err error) {
	s.Helper()
	testapp.Must(s, err)
}

func (s *subject) exec(q dialect.Querier, statements ...string) {
	s.Helper()
	for _, statement := range statements {
		s.must(dialect.Exec(s.ctx, q, s.dialect.DDL(statement)))
	}
}

// begin returns a transaction that ends with the test at the latest.
func (s *subject) begin() (tx *sql.Tx, end func()) {
	s.Helper()
	tx, end, err := s.dialect.Begin(s.ctx, s.db, false)
	s.must(err)
	end = sync.OnceFunc(end)
	s.Cleanup(end)
	return tx, end
}

func (s *subject) atomically(fn func(dialect.Querier) error) error {
	tx, end, err := s.dialect.Begin(s.ctx, s.db, false)
	if err != nil {
		return err
	}
	defer end()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// blocks reports whether fn, in a transaction of its own, is still waiting after a short time.
func (s *subject) blocks(fn func(ctx context.Context, tx *sql.Tx) error) bool {
	ctx, cancel := context.WithTimeout(s.ctx, 100*time.Millisecond)
	defer cancel()
	tx, end, err := s.dialect.Begin(ctx, s.db, false)
	if err == nil {
		defer end()
		err = fn(ctx, tx)
	}
	return err != nil && ctx.Err() != nil
}

func (s *subject) conn() *sql.Conn {
	s.Helper()
	conn, err := s.db.Conn(s.ctx)
	s.must(err)
	s.Cleanup(func() { _ = conn.Close() })
	return conn
}

// columns describes the named columns of a table.
func (s *subject) columns(table string, names ...string) (columns []dialect.Column) {
	s.Helper()
	described, err := s.dialect.Columns(s.ctx, s.db, table)
	s.must(err)
	for _, name := range names {
		testapp.Equal(s, described[name].Name, name)
		columns = append(columns, described[name])
	}
	return columns
}

// selectAll returns the results of a query for one column.
func selectAll[T any](s *subject, q dialect.Querier, query string, args ...any) []T {
	s.Helper()
	values, err := dialect.All[T](s.ctx, q, query, args...)
	s.must(err)
	return values
}
