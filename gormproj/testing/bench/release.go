package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var release = flag.String("release", "e56c426", "the `commit` that append-release compares with")

// output runs a program in dir, and returns what it printed.
func output(dir, program string, args ...string) string {
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	return strings.TrimSpace(string(must(command.Output())))
}

// buildAppenders builds the program in ./appender into dir twice: with today's library, and with the release.
func buildAppenders(dir string) (today, released string) {
	root := output(".", "git", "rev-parse", "--show-toplevel")
	source := filepath.Join(root, "gormproj", "testing", "bench", "appender")
	today, released = filepath.Join(dir, "today"), filepath.Join(dir, "released")
	output(source, "go", "build", "-o", today)

	archive, copied := filepath.Join(dir, "release.tar"), filepath.Join(dir, "release", "appender")
	output(root, "git", "archive", "--prefix=release/", "-o", archive, *release)
	output(dir, "tar", "-xf", archive)
	check(os.Mkdir(copied, 0o700))
	check(os.WriteFile(filepath.Join(copied, "main.go"), must(os.ReadFile(filepath.Join(source, "main.go"))), 0o600))
	output(copied, "go", "build", "-o", released)
	return today, released
}

// appendToRelease gives each program a database of its own, in the format that it creates.
func appendToRelease(d *database) {
	const each = 4000
	if exec.Command("git", "cat-file", "-e", *release+"^{commit}").Run() != nil {
		d.note("Append, to the release", "SKIPPED: git finds no commit %s here", *release)
		return
	}
	dir := must(os.MkdirTemp("", "gormproj-bench-release"))
	defer os.RemoveAll(dir)
	today, released := buildAppenders(dir)
	old := newDatabase(d.kind)
	defer old.remove()
	for _, writers := range []int{1, 16} {
		contender := func(program string, on *database) func() time.Duration {
			return func() (took time.Duration) {
				command := exec.Command(program, "-database", on.kind, "-writers", fmt.Sprint(writers), "-events", fmt.Sprint(each))
				command.Env, command.Stderr = append(os.Environ(), "BENCH_DSN="+on.dsn), os.Stderr
				must(fmt.Sscan(string(must(command.Output())), &took))
				if added := on.count("gormproj_outbox"); added != each {
					log.Panicf("%s appended %d events, want %d", program, added, each)
				}
				on.exec("DELETE FROM gormproj_outbox")
				on.finishSetup()
				return took
			}
		}
		t := medians(contender(today, d), contender(released, old))
		d.compareRates(fmt.Sprintf("Append alone, %d at a time, to the release", writers), each, t[0], t[1])
	}
}
