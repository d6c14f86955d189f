package format_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/release"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// oldApp is the path of testdata/oldapp, built against the release with format 1.
type oldApp string

func buildOldApp(t *testing.T) oldApp {
	tree, err := release.Extract(t.Context(), release.Format1, t.TempDir())
	if errors.Is(err, release.ErrNoCommit) {
		t.Skip(err)
	}
	testapp.Must(t, err)
	testapp.Must(t, tree.Add("oldapp", "testdata/oldapp"))
	program, err := tree.Build(t.Context(), "oldapp")
	testapp.Must(t, err)
	return oldApp(program)
}

// oldProcess runs an oldApp until the test ends.
type oldProcess struct {
	t        *testing.T
	commands io.Writer
	answers  *bufio.Reader

	mu  sync.Mutex
	log strings.Builder
}

// run starts a process, and has it carry out the commands.
func (app oldApp) run(t *testing.T, d dbtest.Database, commands ...string) *oldProcess {
	t.Helper()
	p := &oldProcess{t: t}
	cmd := exec.CommandContext(testapp.Context(t), string(app))
	cmd.Env, cmd.Stderr = append(os.Environ(), "OLDAPP_DATABASE="+d.Name, "OLDAPP_DSN="+d.DSN), p
	stdin, err := cmd.StdinPipe()
	testapp.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testapp.Must(t, err)
	testapp.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	p.commands, p.answers = stdin, bufio.NewReader(stdout)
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

func (p *oldProcess) logged(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Contains(p.log.String(), text)
}
