package dbtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log"
	"os"
	"strings"

	"go.uber.org/goleak"
)

// ownDatabase is set in the environment of a test binary that has its database, and so in that of its child processes.
const ownDatabase = "GORMPROJ_TEST_DATABASE"

// Main runs a package's tests, from its TestMain, and fails on leaked goroutines. On PostgreSQL they get a
// database of their own, as the first Lock waits for every older snapshot there, even another package's.
func Main(m goleak.TestingM) {
	goleak.VerifyTestMain(inOwnDatabase{m},
		// GORM's cache of prepared statements starts a goroutine that cannot be stopped.
		goleak.IgnoreTopFunction("gorm.io/gorm/internal/lru.NewLRU[...].func1"),
		// An embedded NATS server that is shut down sometimes leaves a stream's store open.
		goleak.IgnoreTopFunction("github.com/nats-io/nats-server/v2/server.(*fileStore).flushStreamStateLoop"),
		goleak.IgnoreTopFunction("github.com/nats-io/nats-server/v2/server/ats.Register.func1"))
}

type inOwnDatabase struct{ tests goleak.TestingM }

func (m inOwnDatabase) Run() int {
	server := configuredServer()
	if server.DSN == "" || os.Getenv(ownDatabase) != "" {
		return m.tests.Run()
	}
	name := "test_" + strings.ToLower(rand.Text())
	err := errors.Join(server.exec("CREATE DATABASE "+name), os.Setenv(ownDatabase, name), os.Setenv("GORMPROJ_TEST_DSN", server.With("dbname", name).DSN))
	if err != nil {
		log.Print("create the tests' database: ", err)
		return 1
	}
	code := m.runWithSpareSessions()
	if err := server.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
		log.Print("drop the tests' database: ", err)
		return 1
	}
	return code
}

func (m inOwnDatabase) runWithSpareSessions() int {
	var err error
	spareSessions, err = newSpareSessions(configuredServer())
	if err != nil {
		log.Print("pool the tests' sessions: ", err)
		return 1
	}
	code := m.tests.Run()
	if err := closeSpareSessions(); err != nil {
		log.Print(err)
		return 1
	}
	return code
}

func (d Database) exec(statement string) error {
	pool, err := sql.Open("pgx", d.DSN)
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(context.Background(), statement)
	return errors.Join(err, pool.Close())
}
