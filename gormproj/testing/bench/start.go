package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/projections/projections/gormproj/testing/release"
)

var startBaseline = flag.String("start-baseline", release.Commits[2], "the `commit` that start-unchanged compares with")

// starter is the program in ./starter, with a database of its own.
type starter struct {
	program     string
	d           *database
	projections int
}

// buildStarter compiles it in the library's own module, as a release's is, so that both have a new app's dependencies.
func buildStarter(dir string) string {
	program := filepath.Join(dir, "starter")
	command := exec.Command("go", "-C", "../..", "build", "-buildvcs=false", "-o", program, "gormproj/testing/bench/starter/main.go")
	command.Stderr = os.Stderr
	check(command.Run())
	return program
}

// run returns the time of Start, and that of New, Register and Start together.
func (s starter) run(args ...string) (start, whole time.Duration) {
	command := exec.Command(s.program, append(args, "-kind", s.d.kind, "-projections", fmt.Sprint(s.projections))...)
	command.Env, command.Stderr = append(os.Environ(), "BENCH_DSN="+s.d.dsn), os.Stderr
	var before time.Duration
	must(fmt.Sscan(string(must(command.Output())), &before, &start))
	return start, before + start
}

// recompiled makes the program another file, with the same behaviour.
func (s starter) recompiled() starter {
	check(os.WriteFile(s.program, append(must(os.ReadFile(s.program)), rand.Text()...), 0o700))
	return s
}

// expect checks that every projection has applied so many events.
func (s starter) expect(events int) {
	for i := range s.projections {
		s.d.expect(fmt.Sprint("summaries_", i+1), totals{int64(events), int64(events)})
	}
}

// fill has the projections catch up on a log of so many events, with an audit at each end. SQL copies the first event for the others.
func (s starter) fill(events int) {
	s.run("-moves", "1")
	s.d.exec(fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO gormproj_events (position, id, name, aggregate, source, form, kind, time_us, traceparent, metadata, payload)
		SELECT n, '0199c82c-c000-7000-8000-' || (100000000000 + n), name, 'acct-' || (n %% 1000), source, form, kind, time_us, traceparent, metadata,
			'{"account":"acct-' || (n %% 1000) || '","amount":1}' FROM numbers, gormproj_events WHERE position = 1`, events-2))
	s.d.exec(fmt.Sprint("UPDATE gormproj_log_head SET position = ", events-2))
	s.d.finishSetup()
	s.run("-moves", "1")
	s.d.finishSetup()
}

// compareStarts runs the two in turn. A start is short, so it gets three times the rounds.
func compareStarts(what string, ours, theirs func() starter) {
	var starts, wholes [2][]time.Duration
	var d *database
	for range 3 * *rounds {
		for i, next := range []func() starter{ours, theirs} {
			s := next()
			start, whole := s.run()
			d, starts[i], wholes[i] = s.d, append(starts[i], start), append(wholes[i], whole)
		}
	}
	d.compareTimes(what, median(starts[0]), median(starts[1]))
	d.compareTimes("the same with New and Register", median(wholes[0]), median(wholes[1]))
}

// startUnchanged restarts an executable that has made the rows, beside the same program built from an earlier commit.
func startUnchanged(d *database) {
	const moves = 10_000
	dir := must(os.MkdirTemp("", "gormproj-bench"))
	defer os.RemoveAll(dir)
	tree := must(release.Extract(ctx, *startBaseline, dir))
	check(tree.Add("starter", "bench/starter"))
	today, earlier := buildStarter(dir), must(tree.Build(ctx, "starter"))
	for _, projections := range []int{1, 20} {
		ours, theirs := starter{today, newDatabase(d.kind), projections}, starter{earlier, newDatabase(d.kind), projections}
		for _, s := range []starter{ours, theirs} {
			s.run("-moves", fmt.Sprint(moves))
			s.expect(moves + 1)
			s.d.finishSetup()
		}
		compareStarts(fmt.Sprintf("Start of %d projections, unchanged, to %s", projections, *startBaseline),
			func() starter { return ours }, func() starter { return theirs })
		for _, s := range []starter{ours, theirs} {
			s.expect(moves + 1)
			s.d.remove()
		}
	}
}

// startNew starts an executable that the database has never seen, which must compare itself with the one before.
func startNew(d *database) {
	dir := must(os.MkdirTemp("", "gormproj-bench"))
	defer os.RemoveAll(dir)
	program := buildStarter(dir)
	long, short := starter{program, d, 20}, starter{program, newDatabase(d.kind), 20}
	defer short.d.remove()
	many, few := sized(2_000_000), sized(100_000)
	long.fill(many)
	short.fill(few)
	compareStarts(fmt.Sprintf("Start of a new executable, %d events to %d", many, few), long.recompiled, short.recompiled)
	long.expect(many)
	short.expect(few)
}
