//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// errBroken marks a violated delivery guarantee, as opposed to a failure of the harness itself.
var errBroken = errors.New("delivery is broken")

// child is a worker, a writer or the eraser.
type child struct {
	*process
	h       *harness
	role    role
	stdin   io.WriteCloser
	ready   chan struct{}
	answers chan string
	unread  []byte
	thaw    *time.Timer
}

// hold records that a worker has begun to apply a probe event, and so holds its checkpoint's lock.
type hold struct {
	by    *child
	probe int
	at    time.Time
}

// spawn runs this binary again, or a copy of it, in a role.
func (h *harness) spawn(r role) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	m := &child{h: h, role: r, ready: make(chan struct{}), answers: make(chan string, 1)}
	cmd := exec.Command(cmp.Or(r.Executable, self))
	cmd.Env = append(os.Environ(), roleVariable+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stdout = m
	m.stdin, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	m.process, err = launch(cmd, h.log, nil, syscall.SIGKILL, h.fail)
	return m, err
}

// spawnAll starts n processes, adds them to children, and waits until all are ready.
func (h *harness) spawnAll(ctx context.Context, children *[]*child, n int, r role) error {
	for range n {
		r.Seed = h.random.Uint64()
		m, err := h.spawn(r)
		if err != nil {
			return err
		}
		*children = append(*children, m)
	}
	return awaitReady(ctx, *children)
}

// replace kills a child and starts another in its place.
func (h *harness) replace(place **child) error {
	old := *place
	old.end(syscall.SIGKILL)
	r := old.role
	r.Seed, r.Partitions = h.random.Uint64(), h.partitions
	m, err := h.spawn(r)
	if err == nil {
		*place = m
	}
	return err
}

// awaitReady resumes any frozen children, and waits until all have started.
func awaitReady(ctx context.Context, children []*child) error {
	for _, m := range children {
		m.wake()
	}
	for _, m := range children {
		select {
		case <-m.ready:
		case <-time.After(hangTimeout):
			return errors.New("a process does not start")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// stopAll stops the children gracefully, by closing their standard input.
func stopAll(ctx context.Context, children []*child) error {
	if err := awaitReady(ctx, children); err != nil {
		return err
	}
	for _, m := range children {
		m.expected.Store(true)
		m.stdin.Close()
	}
	for _, m := range children {
		select {
		case <-m.exited:
			if m.err != nil {
				return fmt.Errorf("stop a process: %w", m.err)
			}
		case <-time.After(hangTimeout):
			return errors.New("a process does not stop")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (m *child) freeze(d time.Duration) {
	m.wake()
	m.signal(syscall.SIGSTOP)
	m.thaw = time.AfterFunc(d, func() { m.signal(syscall.SIGCONT) })
}

func (m *child) wake() {
	if m.thaw != nil && m.thaw.Stop() {
		m.signal(syscall.SIGCONT)
	}
}

// Write receives the child's standard output, and handles each report in it.
func (m *child) Write(output []byte) (int, error) {
	m.unread = append(m.unread, output...)
	for {
		line, rest, whole := bytes.Cut(m.unread, []byte("\n"))
		if !whole {
			return len(output), nil
		}
		m.unread = rest
		var r report
		switch err := json.Unmarshal(line, &r); {
		case err != nil:
			m.h.fail(fmt.Errorf("a child said %q: %w", line, err))
		case r.Ready:
			close(m.ready)
		case r.Flaw != "":
			m.h.fail(fmt.Errorf("%w: %s", errBroken, r.Flaw))
		case r.Answer != "":
			m.answers <- r.Answer
		case r.Write != nil:
			m.h.writes.add(*r.Write)
		case r.Rebuilt:
			m.h.cutovers.Add(1)
		case r.Erasure == erasureBegan:
			m.h.erasuresBegun.Add(1)
		case r.Erasure == erasureEnded:
			m.h.erasuresEnded.Add(1)
		default:
			select {
			case m.h.holds <- hold{m, r.Probe, time.Now()}:
			default: // no takeover is being timed
			}
		}
	}
}
