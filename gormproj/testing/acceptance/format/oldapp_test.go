package format_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/release"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// oldApp is testdata/oldapp, built against an earlier release, with a broker.
type oldApp struct {
	program string
	format  int
	broker  *natstest.Cluster
}

func buildOldApp(t *testing.T, format int, broker *natstest.Cluster) oldApp {
	tree, err := release.Extract(t.Context(), release.Commits[format], t.TempDir())
	if errors.Is(err, release.ErrNoCommit) {
		t.Skip(err)
	}
	testapp.Must(t, err)
	testapp.Must(t, tree.Add("oldapp", "testdata/oldapp"))
	program, err := tree.Build(t.Context(), "oldapp")
	testapp.Must(t, err)
	return oldApp{program, format, broker}
}

// oldProcess runs an oldApp until the test ends.
type oldProcess struct {
	t        *testing.T
	process  *os.Process
	commands io.Writer
	answers  *bufio.Reader

	mu  sync.Mutex
	log strings.Builder
}

// run starts a process, and has it carry out the commands.
func (app oldApp) run(t *testing.T, d dbtest.Database, commands ...string) *oldProcess {
	t.Helper()
	p := &oldProcess{t: t}
	cmd := exec.CommandContext(testapp.Context(t), app.program)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OLDAPP_DATABASE="+d.Name, "OLDAPP_DSN="+d.DSN, "OLDAPP_NATS="+app.broker.URL()), p
	stdin, err := cmd.StdinPipe()
	testapp.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testapp.Must(t, err)
	testapp.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	p.process, p.commands, p.answers = cmd.Process, stdin, bufio.NewReader(stdout)
	p.must(commands...)
	return p
}

// try returns the error that a command gave in the process.
func (p *oldProcess) try(command string) error {
	p.t.Helper()
	_, err := fmt.Fprintln(p.commands, command)
	testapp.Must(p.t, err)
	answer, err := p.answers.ReadString('\n')
	testapp.Must(p.t, err)
	if answer == "ok\n" {
		return nil
	}
	return fmt.Errorf("%s: %s", command, strings.TrimSpace(answer))
}

func (p *oldProcess) must(commands ...string) {
	p.t.Helper()
	for _, command := range commands {
		testapp.Must(p.t, p.try(command))
	}
}

// Write receives the process's log.
func (p *oldProcess) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(text)
}

// logged reports whether the process's log matches the pattern.
func (p *oldProcess) logged(pattern string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return regexp.MustCompile(pattern).MatchString(p.log.String())
}
