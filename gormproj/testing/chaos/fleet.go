//go:build linux

package main

import (
	"bytes"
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

// errBroken marks the failures that are a broken promise, and not the harness's own trouble.
var errBroken = errors.New("delivery is broken")

// member is a worker or a writer.
type member struct {
	*process
	h      *harness
	role   role
	orders io.WriteCloser
	ready  chan struct{}
	unread []byte
	thaw   *time.Timer
}

// hold says that a worker has begun to apply a probe.
type hold struct {
	by    *member
	probe int
	at    time.Time
}

// spawn runs this binary again, in a role.
func (h *harness) spawn(r role) (*member, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	m := &member{h: h, role: r, ready: make(chan struct{})}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), roleVariable+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stdout = m
	if m.orders, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	m.process, err = launch(cmd, h.log, nil, syscall.SIGKILL, h.fail)
	return m, err
}

// enlist adds n members to a crew.
func (h *harness) enlist(ctx context.Context, crew *[]*member, n int, r role) error {
	for range n {
		r.Seed = h.random.Uint64()
		m, err := h.spawn(r)
		if err != nil {
			return err
		}
		*crew = append(*crew, m)
	}
	return muster(ctx, *crew)
}

// replace kills a member and starts another in its place.
func (h *harness) replace(place **member) error {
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

// muster thaws a crew, and waits until all of it has started.
func muster(ctx context.Context, crew []*member) error {
	for _, m := range crew {
		m.wake()
	}
	for _, m := range crew {
		select {
		case <-m.ready:
		case <-time.After(patience):
			return errors.New("a process does not start")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// dismiss has a crew stop in good order.
func dismiss(ctx context.Context, crew []*member) error {
	if err := muster(ctx, crew); err != nil {
		return err
	}
	for _, m := range crew {
		m.expected.Store(true)
		m.orders.Close()
	}
	for _, m := range crew {
		select {
		case <-m.exited:
			if m.err != nil {
				return fmt.Errorf("stop a process: %w", m.err)
			}
		case <-time.After(patience):
			return errors.New("a process does not stop")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (m *member) freeze(d time.Duration) {
	m.wake()
	m.signal(syscall.SIGSTOP)
	m.thaw = time.AfterFunc(d, func() { m.signal(syscall.SIGCONT) })
}

func (m *member) wake() {
	if m.thaw != nil && m.thaw.Stop() {
		m.signal(syscall.SIGCONT)
	}
}

// Write takes the member's standard output.
func (m *member) Write(output []byte) (int, error) {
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
		case r.Rebuilt:
			m.h.switches.Add(1)
		default:
			select {
			case m.h.holds <- hold{m, r.Probe, time.Now()}:
			default: // no takeover is being timed
			}
		}
	}
}
