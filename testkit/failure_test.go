package testkit_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"gorm.io/driver/postgres"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

// nextLine announces that the test must fail at the line below the call.
func nextLine() {
	_, _, line, _ := runtime.Caller(1)
	fmt.Printf("must fail at %d\n", line+1)
}

func deposit(t *testing.T, amount int) *testkit.Scenario[Balance] {
	return testkit.For[Balance](t, balances).When(Deposited{"a", amount})
}

var (
	stamp         = gormproj.On(func(_ Deposited, v *Visit) { v.Time = time.Now() })
	readsTheClock = gormproj.Entity[Visit]("visits", stamp)
)

func refuseUnlessPositive(e Deposited, b *Balance) error {
	if e.Amount == 0 {
		panic("zero deposit")
	}
	if e.Amount < 0 {
		return ErrNegative
	}
	b.Total += e.Amount
	return nil
}

var (
	skipping = gormproj.Entity[Balance]("skipping", gormproj.Listen(refuseUnlessPositive), gormproj.OnError(gormproj.Skip))
	parking  = gormproj.Entity[Balance]("parking", gormproj.Listen(refuseUnlessPositive), gormproj.OnError(gormproj.Park), gormproj.PublishState())
)

// failures are scenarios that must fail, with a pattern for the message.
var failures = map[string]struct {
	want string
	run  func(*testing.T)
}{
	"wrong_field": {`Balance a differs \(-want \+got\):.*-\s+Total: 2,.*\+\s+Total: 1,`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).Then("a", Balance{"a", 2})
	}},
	"mirror": {`projection "cache": the write of the Mirror at \S+: EOF`, func(t *testing.T) {
		cache := gormproj.Mirror("cache", func(context.Context, []Balance, []Balance) error { return io.EOF })
		nextLine()
		testkit.For[Balance](t, parking, cache).When(Deposited{"a", 1})
	}},
	"absent": {`Balance b is absent, want \{ID:b Total:0\}`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).Then("b", Balance{ID: "b"})
	}},
	"present": {`should be absent, got \{ID:a Total:1\}`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).ThenAbsent("a")
	}},
	"no_error": {`got no error, want negative deposit`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).ThenError(ErrNegative)
	}},
	"another_error": {`got: .*negative deposit.*want: EOF`, func(t *testing.T) {
		nextLine()
		deposit(t, -1).ThenError(io.EOF)
	}},
	"error_before_then": {`negative deposit`, func(t *testing.T) {
		nextLine()
		deposit(t, -1).ThenAbsent("a")
	}},
	"error_at_the_end": {`negative deposit`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, balances).When(Deposited{"a", -1})
	}},
	"event_after_error": {`no event can follow ThenError`, func(t *testing.T) {
		nextLine()
		deposit(t, -1).ThenError(ErrNegative).When(Closed{"a"})
	}},
	"wrong_events": {`events differ \(-want \+got\):.*-.*Amount:\s+2.*\+.*Amount:\s+1`, func(t *testing.T) {
		s := testkit.For[Balance](t, balances).WhenDo(appending(Deposited{"a", 1}))
		nextLine()
		s.ThenEvents(Deposited{"a", 2})
	}},
	"events_without_command": {`ThenEvents must follow WhenDo`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).ThenEvents(Deposited{"a", 1})
	}},
	"command_error": {`the command failed: .*Audited`, func(t *testing.T) {
		s := testkit.For[Balance](t, balances).WhenDo(appending(Audited{"a"}))
		nextLine()
		s.ThenEvents(Audited{"a"})
	}},
	"bad_projection": {`projection "keyless".*Audited`, func(t *testing.T) {
		keyless := gormproj.Entity[Balance]("keyless", gormproj.On(func(Audited, *Balance) {}))
		nextLine()
		testkit.For[Balance](t, keyless).ThenAbsent("a")
	}},
	"wrong_model": {`Visit`, func(t *testing.T) {
		nextLine()
		testkit.For[Visit](t, balances).ThenAbsent("a")
	}},
	"wrong_key_type": {`key`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).ThenAbsent(1.5)
	}},
	"clock_in_another_projection": {`replay of projection "visits" changes 1 of 1 models.*-\s+Time:.*\+\s+Time:`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, balances, readsTheClock).When(Deposited{"a", 1}).Then("a", Balance{"a", 1})
	}},
	"clock_in_a_later_step": {`replay of projection "visits"`, func(t *testing.T) {
		s := testkit.For[Visit](t, readsTheClock).ThenAbsent("b").When(Deposited{"a", 1})
		nextLine()
		s.ThenAbsent("b")
	}},
	"clock_in_a_json_projection": {`replay of projection "visits" changes 1 of 1`, func(t *testing.T) {
		s := testkit.For[Visit](t, gormproj.JSON[Visit]("visits", stamp)).When(Deposited{"a", 1})
		nextLine()
		s.ThenAbsent("b")
	}},
	"clock_in_memory": {`replay of projection "visits" changes 1 of 1`, func(t *testing.T) {
		s := testkit.For[Visit](t, gormproj.InMemory[Visit]("visits", stamp)).When(Deposited{"a", 1})
		nextLine()
		s.ThenAbsent("b")
	}},
	"clock_down_a_chain": {`replay of projection "visits" changes 1 of 1`, func(t *testing.T) {
		visits := gormproj.Entity[Visit]("visits", gormproj.On(func(_ Balance, v *Visit) { v.Time = time.Now() }))
		s := testkit.For[Visit](t, gormproj.InMemory[Balance]("balances", summing...), visits).When(Deposited{"a", 1})
		nextLine()
		s.ThenAbsent("b")
	}},
	"skipped_event": {`projection "skipping" made a dead letter .* key "a": .*negative deposit`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, skipping).When(Deposited{"a", -1}).ThenAbsent("a")
	}},
	"parked_event_at_the_end": {`dead letter .*negative deposit`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, parking).When(Deposited{"a", -1}, Deposited{"a", 1})
	}},
	"skipped_history": {`dead letter .*negative deposit`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, skipping).Given(Deposited{"a", -1}).ThenAbsent("a")
	}},
	"another_dead_letter": {`got: .*negative deposit.*want: EOF`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, skipping).When(Deposited{"a", -1}).ThenError(io.EOF)
	}},
	"one_of_two_dead_letters": {`key "b": .*zero deposit`, func(t *testing.T) {
		nextLine()
		testkit.For[Balance](t, skipping).When(Deposited{"a", -1}, Deposited{"b", 0}).ThenError(ErrNegative)
	}},
	"dead_letter_in_a_later_step": {`position 2, key "a"`, func(t *testing.T) {
		s := testkit.For[Balance](t, skipping).When(Deposited{"a", -1}).ThenError(ErrNegative)
		nextLine()
		s.When(Deposited{"a", -1})
	}},
	"missing_upstream": {`listener takes testkit_test.Balance, which no projection`, func(t *testing.T) {
		visits := gormproj.Entity[Visit]("visits", gormproj.On(func(Balance, *Visit) {}), gormproj.On(func(Closed, *Visit) {}))
		nextLine()
		testkit.For[Visit](t, visits).When(Deposited{"a", 1}).ThenAbsent("a")
	}},
	"missing_upstream_without_tags": {`listener takes testkit_test.plain, which no projection`, func(t *testing.T) {
		type plain struct{ ID string }
		nextLine()
		testkit.For[struct{}](t, gormproj.Effects("mail", gormproj.Listen(func(plain) {}))).When(Deposited{"a", 1})
	}},
	"late_given": {`Given comes after`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).Given(Closed{"a"})
	}},
	"late_on": {`On comes too late`, func(t *testing.T) {
		nextLine()
		deposit(t, 1).On(testkit.SQLite(t))
	}},
	"no_dsn_in_ci": {`CI=true forbids skipping`, func(t *testing.T) {
		t.Setenv("CI", "true")
		nextLine()
		testkit.Postgres(t, postgres.Open, "")
	}},
}

// Each failure runs in a child process, where a real *testing.T reports it.
func TestFailuresAreReportedOnceAtTheCallersLine(t *testing.T) {
	const child = "TESTKIT_CHILD"
	for name, failure := range failures {
		t.Run(name, func(t *testing.T) {
			if os.Getenv(child) != "" {
				failure.run(t)
				return
			}
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=1m", "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), child+"=1")
			output, err := cmd.CombinedOutput()
			text := strings.ReplaceAll(string(output), "\u00a0", " ") // go-cmp varies its spaces

			var line int
			if _, scanErr := fmt.Sscanf(text, "must fail at %d", &line); err == nil || scanErr != nil {
				t.Fatalf("the scenario should fail, got %v:\n%s", err, text)
			}
			want := fmt.Sprintf(`(?s)failure_test.go:%d: testkit: .*%s`, line, failure.want)
			if !regexp.MustCompile(want).MatchString(text) || strings.Count(text, ": testkit: ") != 1 {
				t.Errorf("want one failure, matching %s\ngot:\n%s", want, text)
			}
		})
	}
}
