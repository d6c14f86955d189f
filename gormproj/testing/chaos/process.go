//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
)

// process is an OS process that the harness started. Signals go through its handle, never to a bare id.
type process struct {
	cmd      *exec.Cmd
	expected atomic.Bool // the harness is ending it
	exited   chan struct{}
	err      error // set once exited
}

// launch starts cmd with its diagnostics in log, and calls fail if it exits unexpectedly. If the harness dies,
// the process gets the signal given as orphaned.
func launch(cmd *exec.Cmd, log *os.File, owner *syscall.Credential, orphaned syscall.Signal, fail func(error)) (*process, error) {
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner, Pdeathsig: orphaned, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		p.err = cmd.Wait()
		if !p.expected.Load() {
			fail(fmt.Errorf("a process ended by itself (%v): see %s", cmd.ProcessState, log.Name()))
		}
	}()
	return p, nil
}

func (p *process) signal(s syscall.Signal) {
	_ = p.cmd.Process.Signal(s) // it fails only if the process has ended, which launch reports
}

// end signals the process and waits for it.
func (p *process) end(s syscall.Signal) {
	p.expected.Store(true)
	p.signal(s)
	<-p.exited
}
