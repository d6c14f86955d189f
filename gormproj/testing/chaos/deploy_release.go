//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// release names an executable of a deploy run: a copy of the harness with this byte appended.
type release byte

const (
	original   release = 'o'
	recompiled release = 'r'
	canary     release = 'c'
	successor  release = 's'
)

// factors are what each release multiplies amounts by. Only the sample can tell that, as their source is the same.
var factors = map[release]int64{original: 1, recompiled: 1, canary: 2, successor: 3}

func (r release) pathIn(dir string) string { return filepath.Join(dir, "release-"+string(r)) }

// writeReleases makes each release's executable.
func writeReleases(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	// A process forked meanwhile would inherit the open file, which cannot be run while anyone may write it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for r := range factors {
		if err := os.WriteFile(r.pathIn(dir), append(program, byte(r)), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func ownRelease() (release, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return 0, err
	}
	defer self.Close()
	if _, err := self.Seek(-1, io.SeekEnd); err != nil {
		return 0, err
	}
	var last [1]byte
	_, err = self.Read(last[:])
	return release(last[0]), err
}

type (
	// Balance depends on the release.
	Balance struct {
		ID                  int `gorm:"primaryKey;autoIncrement:false"`
		Band                string
		Seq, Digest, Amount int64
	}
	// Band totals some balances. Its own code is the same in every release.
	Band struct {
		ID                string
		Accounts, Digests int64
	}
)

func bandOf(account int) string { return fmt.Sprint("band-", account%7) }

// gate is the first event of a deploy run's log, so each rebuild meets it. It is keyed to no real account.
var gate = Probed{ID: accounts}

// projections has a worker report each time that it meets the gate, and wait there until open is closed.
func (r release) projections(partitions int, open <-chan struct{}) []gormproj.Projection {
	factor := factors[r]
	return []gormproj.Projection{
		gormproj.Entity[Balance]("balances", gormproj.Partitions(partitions), gormproj.PublishState(),
			gormproj.On(func(e Ticked, m *Balance) {
				c := Chain{Seq: m.Seq, Digest: m.Digest}
				c.add(e.Amount * factor)
				*m = Balance{e.Account, bandOf(e.Account), c.Seq, c.Digest, c.Amount}
			}),
			gormproj.Key[Probed]("ID"),
			// It takes a context, so no sample calls it.
			gormproj.Listen(func(ctx context.Context, e Probed, m *Balance) error {
				sendReport(report{Probe: e.ID})
				m.Band = bandOf(e.ID)
				select {
				case <-open:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})),
		gormproj.Entity[Band]("bands", gormproj.Key[Balance]("Band"),
			gormproj.Listen(func(e Billed, tx *gorm.DB) error { return tx.Create(&Receipt{e.Bill}).Error }),
			gormproj.Group(func(m Balance, sign int64, b *Band) {
				b.Accounts += sign
				b.Digests += sign * m.Digest
			})),
	}
}

// order is a line on a release's standard input. It is answered with orderDone, or with an error.
type order string

const (
	orderSync     order = "Sync"
	orderWait     order = "Wait"
	orderRebuild  order = "Rebuild"
	orderOpenGate order = "open the gate"

	orderDone = "done"
)

// runRelease is a worker of a deploy run.
func runRelease(ctx context.Context, r role, orders <-chan string) error {
	own, err := ownRelease()
	if err != nil {
		return err
	}
	held, openGate := context.WithCancel(context.Background())
	defer openGate()
	if !r.HoldsRebuilds {
		openGate()
	}
	a, err := r.openWith(events, func(partitions int) []gormproj.Projection { return own.projections(partitions, held.Done()) })
	if err != nil {
		return err
	}
	if err := a.Start(ctx); err != nil {
		return errors.Join(err, a.close())
	}
	sendReport(report{Ready: true})
	for {
		select {
		case line := <-orders:
			answer := orderDone
			if err := order(line).obey(ctx, a.Engine, openGate); err != nil {
				answer = err.Error()
			}
			sendReport(report{Answer: answer})
		case <-ctx.Done():
			return a.close()
		}
	}
}

func (o order) obey(ctx context.Context, engine *gormproj.Engine, openGate func()) error {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	switch o {
	case orderSync:
		return engine.Sync(ctx)
	case orderWait:
		return errors.Join(gormproj.NewRepository[Balance](engine).Wait(ctx), gormproj.NewRepository[Band](engine).Wait(ctx))
	case orderRebuild:
		return engine.Rebuild(ctx, "balances")
	case orderOpenGate:
		openGate()
		return nil
	}
	return fmt.Errorf("no order %q", o)
}

// give has each of the workers carry out the order in turn.
func (o order) give(ctx context.Context, workers ...*child) error {
	for _, w := range workers {
		fmt.Fprintf(w.h.log, "%s ORDER %s, to process %d\n", time.Now().Format(time.RFC3339Nano), o, w.cmd.Process.Pid)
		if _, err := fmt.Fprintln(w.stdin, o); err != nil {
			return err
		}
		select {
		case answer := <-w.answers:
			if answer != orderDone {
				return fmt.Errorf("%s: %s", o, answer)
			}
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", o, context.Cause(ctx))
		}
	}
	return nil
}
