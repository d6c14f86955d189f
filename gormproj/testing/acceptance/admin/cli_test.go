package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestCLIPausesAndResumesAnotherProcess(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt)
		w.Deliver(paid{Account: "a", Amount: 1})
		w.want(0, "status", "balances live entity 1 1 0 0s 0 0")

		w.want(0, "pause balances", "Paused.")
		w.Append(paid{Account: "a", Amount: 2})
		for _, line := range []string{"-json status", "status --json balances", "status -json -- balances"} {
			w.want(4, line, `{ "projections": [ { "name": "balances", "state": "paused"`, `"position": 1,`)
		}
		testapp.Want(w.App, "a", balance{"a", 1})

		w.want(0, "resume balances -json", `"name": "balances"`)
		w.MustSync()
		testapp.Want(w.App, "a", balance{"a", 3})
		w.MustStop()
		w.want(4, "status", "balances stopped")
	})
}

func TestCLITellsWhyItHalted(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt)
		w.Append(paid{"a", 1, "no rate"})
		testapp.Mentions(t, w.Sync(testapp.Context(t)), "no rate")
		w.want(4, "status", "balances halted", "no rate")

		w.fixed.Store(true)
		w.want(0, "resume balances")
		w.MustSync()
		w.want(0, "status balances", "balances live")

		w.fixed.Store(false)
		w.want(1, "rebuild balances", "no rate")
	})
}

func TestCLIAcceptsTheLossOfDeletedEvents(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt)
		w.Deliver(paid{Account: "a", Amount: 1}, paid{Account: "a", Amount: 2})
		testapp.Must(t, w.DB.Exec("DELETE FROM gormproj_events WHERE position = 1").Error)
		w.want(1, "rebuild balances", "positions 1 to 1", "accept-loss")
		w.want(0, "accept-loss", "Accepted.")
		w.want(0, "rebuild balances")
		testapp.Want(w.App, "a", balance{"a", 2})
	})
}

func TestCLIPagesRetriesAndDiscardsLetters(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Park)
		w.want(0, "dead-letters balances -json", `{ "letters": [] }`)
		w.Deliver(paid{"a", 1, "no rate"}, paid{"a", 2, ""}, paid{"b", 4, "no rate"}, paid{"b", 8, ""})
		w.want(4, "status", "balances live entity 1 4 0 0s 4 0")

		first := w.letters("-limit 2")
		second := w.letters(fmt.Sprint("--limit=2 -after ", first.Next))
		testapp.Equal(t, []any{len(first.Letters), len(second.Letters), second.Next}, []any{2, 2, int64(0)})
		a, b := first.Letters[0].ID, second.Letters[0].ID
		w.want(0, "dead-letters balances -limit 2", "id "+a, "key a", `"Amount":1`, "no rate", "behind an earlier", fmt.Sprint("-after ", first.Next))

		w.want(1, "retry balances "+a, "no rate") // not 3, though the listener's error wraps ErrNotFound
		w.want(0, "discard balances "+b, "Discarded.")
		w.fixed.Store(true)
		w.want(0, "retry balances "+a, "Retried.")
		w.want(3, "retry balances "+a, a)
		w.want(0, "dead-letters balances", "No dead letters.")

		w.Deliver(paid{Account: "a", Amount: 16})
		testapp.Want(w.App, "a", balance{"a", 19})
		testapp.Want(w.App, "b", balance{"b", 8})
	})
}

type count struct {
	Amount int `gorm:"primaryKey;autoIncrement:false"`
	N      int
}

func TestCLIVerifiesAndRebuilds(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt,
			gormproj.Entity[count]("counts", gormproj.Key[paid]("Amount"), gormproj.On(func(_ paid, c *count) { c.N++ })),
			gormproj.Effects("mail", gormproj.Listen(func(paid) {})))
		w.Deliver(paid{Account: "a", Amount: 1}, paid{Account: "a", Amount: 2})
		testapp.Must(t, w.DB.Exec("UPDATE counts SET n = 9").Error)
		w.want(4, "verify counts", `key 1 live {"Amount":1,"N":9} replayed {"Amount":1,"N":1}`, "checked: 2. Differing: 2.")

		w.want(1, "rebuild counts -key one", "type Amount as a whole number", `"one"`)
		w.want(0, "rebuild counts -key 1", "Rebuilt.")
		w.want(4, "verify counts -json", `"differing": 1`, `"key": "2"`)
		w.want(0, "rebuild counts", "Rebuilt.")
		w.want(0, "verify counts", "Differing: 0.")
		w.want(1, "verify mail", "unsupported")
		w.want(1, "rebuild mail -key a", "no models")

		w.Deliver(paid{Account: "a", Amount: 2})
		testapp.Want(w.App, 2, count{2, 2})
	})
}

func TestCLILeavesMemoryToEachProcess(t *testing.T) {
	w := startConsole(t, dbtest.SQLite(t), gormproj.Halt,
		gormproj.InMemory[count]("counts", gormproj.Key[paid]("Amount"), gormproj.On(func(_ paid, c *count) { c.N++ })))
	w.Deliver(paid{Account: "a", Amount: 1})
	w.want(0, "status", "counts per-process memory 1 - - - - -", "each process keeps its own")
	w.want(0, "status counts -json", `"state": "per-process"`, `"lag": 0,`)
	for _, line := range []string{"pause counts", "resume counts", "rebuild counts", "verify counts", "dead-letters counts", "retry counts 1", "discard counts 1", "retire counts"} {
		w.want(1, line, "memory of each process")
	}
}

func TestCLIRebuildsBetweenInMemoryProjections(t *testing.T) {
	type tally struct {
		ID string
		N  int
	}
	type echo tally
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt,
			gormproj.InMemory[tally]("above", gormproj.PublishState(), gormproj.On(func(_ paid, m *tally) { m.N++ })),
			gormproj.Entity[count]("counts", gormproj.PublishState(), gormproj.Key[tally]("N"), gormproj.On(func(_ tally, c *count) { c.N++ })),
			gormproj.InMemory[echo]("below", gormproj.Global(), gormproj.On(func(_ count, m *echo) { m.N++ })))
		w.Deliver(paid{Account: "a"}, paid{Account: "b"})
		testapp.Must(t, w.DB.Exec("UPDATE counts SET n = 9").Error)
		w.want(4, "verify counts")
		w.want(0, "rebuild counts", "Rebuilt.")
		w.Deliver(paid{Account: "c"})
		testapp.Want(w.App, 1, count{1, 3})
		testapp.Want(w.App, "below", echo{"below", 3})
	})
}

func TestCLIRetiresOnlyWhatHasLeftTheCode(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		w := startConsole(t, d, gormproj.Halt)
		without := admin.CLI{Engine: func() (*gormproj.Engine, error) { return gormproj.New(d.Open(t), gormproj.Config{}) }}
		wantCommand(t, without, 1, "retire balances", "a process still runs it")
		w.MustStop()
		w.want(1, "retire balances", "still in this binary")
		wantCommand(t, without, 0, "retire balances -json", `{ "projections": [] }`)
		wantCommand(t, without, 0, "status", "No projections.")
		w.want(3, "pause balance", `"balance"`, `there are ["balances"]`)
	})
}

func TestCLIPrintsTheSQLBeforeTheTablesExist(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		cli := admin.CLI{DB: db, Engine: func() (*gormproj.Engine, error) { return gormproj.New(db, gormproj.Config{ExternalSchema: true}) }}
		wantCommand(t, cli, 1, "status", "SchemaSQL")
		script := wantCommand(t, cli, 0, "sql")
		var quoted string
		testapp.Must(t, json.Unmarshal([]byte(wantCommand(t, cli, 0, "sql -json")), &quoted))
		testapp.Equal(t, strings.TrimSpace(quoted), strings.TrimSpace(script))

		testapp.Must(t, db.Exec(script).Error)
		wantCommand(t, cli, 0, "status")
		testapp.Equal(t, strings.Contains(wantCommand(t, cli, 0, "sql -from 1", "CREATE TABLE gormproj_locks"), "CREATE TABLE gormproj_events"), false)
		wantCommand(t, cli, 1, "sql -from 9", "no format 9")
		wantCommand(t, cli, 2, "sql -from 1 -models", "leave")

		type wallet struct{ ID string }
		cli.Engine = func() (*gormproj.Engine, error) {
			wallets := gormproj.Entity[wallet]("wallets", gormproj.On(func(paid, *wallet) {}))
			return testapp.New(t, db, gormproj.Config{ExternalSchema: true}, wallets).Engine, nil
		}
		wantCommand(t, cli, 0, "sql -models", "CREATE TABLE", "wallets")
	})
}

func TestCLIKeepsControlCharactersFromTheTerminal(t *testing.T) {
	const controls = "\x1b\r\x7f\u009b\u202e\U000e0001"
	const text = "é" + controls + "\nforged"
	w := startConsole(t, dbtest.SQLite(t), gormproj.Park, gormproj.Effects("mail\u202e", gormproj.Listen(func(e paid) {
		if e.Memo != "" {
			panic(e.Memo)
		}
	})))
	w.Deliver(paid{Account: text + "2"})
	w.Append(paid{text, 1, text})
	w.MustSync("balances")
	testapp.Mentions(t, w.Sync(testapp.Context(t)), "forged")
	testapp.Must(t, w.DB.Exec("UPDATE balances SET total = 9").Error)

	letter := w.letters("").Letters[0]
	testapp.Equal(t, []string{letter.Key, letter.Payload.Memo}, []string{text, text})
	for line, code := range map[string]int{"status": 4, "dead-letters balances": 0, "verify balances": 4, "retry balances " + letter.ID: 1, "-\x1b": 2} {
		for _, flag := range []string{"", " -json"} {
			if said := w.want(code, line+flag, `\u001b`); strings.ContainsAny(said, controls) || strings.Contains(said, "\nforged") {
				t.Errorf("%s printed %q", line+flag, said)
			}
		}
	}
}

func TestCLIClipsALongPayloadOnlyInText(t *testing.T) {
	w := startConsole(t, dbtest.SQLite(t), gormproj.Skip)
	fault := strings.Repeat("x", 5000)
	w.Deliver(paid{"a", 1, fault})
	w.want(0, "dead-letters balances", "state skipped, attempt 3 failed", "x… (5036 bytes: -json shows all)")
	testapp.Equal(t, w.letters("").Letters[0].Payload.Memo, fault)
}

func TestCLIChecksArgumentsBeforeItOpensTheEngine(t *testing.T) {
	cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return nil, errors.New("opened") }}
	for line, want := range map[string]string{
		"":                           "give a command",
		"stats":                      `unknown command "stats"`,
		"status a b":                 "usage: status [NAME]",
		"retry a":                    "usage: retry NAME ID",
		"sql a":                      "usage: sql",
		"pause a -- -json":           "usage: pause NAME",
		"status -verbose":            "not defined: -verbose",
		"verify a -key b":            "verify has no flag -key",
		"dead-letters a -limit 0":    "from 1 to 1000",
		"dead-letters a -limit 1001": "from 1 to 1000",
		"dead-letters a -after -1":   "negative",
	} {
		wantCommand(t, cli, 2, line, want, "Commands:")
	}
	for _, line := range []string{"help", "-h", "rebuild --help"} {
		wantCommand(t, cli, 0, line, "Exit codes")
	}
	wantCommand(t, cli, 1, "status", "opened")
	wantCommand(t, admin.CLI{}, 1, "status", "CLI.Engine is nil")
	wantCommand(t, admin.CLI{}, 1, "sql", "CLI.DB is nil")
	cli.Stderr = io.Discard
	testapp.Equal(t, cli.Run(t.Context(), []string{"status", ""}), 2)
}

func TestCLIInterruptedRebuildIsFinishedByTheServer(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		ctx, interrupt := context.WithCancel(testapp.Context(t))
		defer interrupt()
		returned := make(chan struct{})
		w := startConsole(t, d, gormproj.Halt, gormproj.Entity[count]("counts", gormproj.Key[paid]("Amount"),
			gormproj.Listen(func(ctx context.Context, _ paid, c *count, delivery gormproj.Delivery) error {
				if c.N++; !delivery.Replay {
					return nil
				}
				interrupt()
				select {
				case <-returned:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})))
		w.Deliver(paid{Account: "a", Amount: 1})
		testapp.Must(t, w.DB.Exec("UPDATE counts SET n = 9").Error)

		var stderr strings.Builder
		w.cli.Stderr = &stderr
		testapp.Equal(t, w.cli.Run(ctx, []string{"rebuild", "counts"}), 1)
		testapp.Mentions(t, errors.New(stderr.String()), "carries on")
		w.want(0, "status counts", "counts: rebuilding version 1, at 0 of 1")
		close(returned)
		testapp.Until(t, "the rebuild ends", func() bool { return w.StatusOf("counts").Rebuild == nil })
		testapp.Want(w.App, 1, count{1, 1})
	})
}
