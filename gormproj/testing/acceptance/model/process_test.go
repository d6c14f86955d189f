package model_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// fleet is the processes on a history's database.
type fleet struct {
	database dbtest.Database
	faults   sync.Map
	rebuilds rebuildLog
	// main has every projection, and runs except within a restart. peer runs some, or is nil.
	main, peer *process
	// visitors are never started, like a command line, and last for one move.
	visitors []*process
	// others have other code than the main process, and are set only for a removal within a deploy.
	others []*process
}

type process struct {
	*testapp.App
	name    string
	has     system
	started bool
}

func (h *history) setUp(d dbtest.Database) {
	h.database = d
	h.main = h.open("main", h.system)
	h.must(h.main.DB.AutoMigrate(&effect{}))
	h.checkThatLockableIsRefused()
	h.checkThatAnUnmarkedModelIsRefused()
	h.checkThatSharedDataTakesNoTenant()
	h.start(h.main)
}

func (h *history) open(name string, specs system) *process {
	config := gormproj.Config{Events: eventTypes, BatchSize: oneOf(h.dice, 0, 0, 1, 2, 5), Attempts: 1 + h.IntN(2)}
	config.Logger = slog.New(rebuildHandler{log: &h.rebuilds})
	partitions := 1 + h.IntN(4)
	h.step("open %s with %v, batch size %d, %d partitions", name, specs.names(), config.BatchSize, partitions)
	var projections []gormproj.Projection
	for _, s := range specs {
		var opts []gormproj.Option
		if s.partitioned {
			opts = append(opts, gormproj.Partitions(partitions))
		}
		projections = append(projections, h.define(s, opts...))
	}
	db := h.database.Open(h.t)
	pool, err := db.DB()
	h.must(err)
	pool.SetMaxIdleConns(16) // or opening connections takes most of the time on PostgreSQL
	return &process{App: testapp.New(h.t, db, config, projections...), name: name, has: specs}
}

func (h *history) define(s *spec, opts ...gormproj.Option) gormproj.Definition {
	return s.model.define(code{*s, &h.faults, h.outsides[s.name]}, opts...)
}

func (h *history) start(p *process) {
	if !p.started {
		h.step("start %s", p.name)
		h.must(p.Start(h.context()))
		p.started = true
	}
}

// stop also frees the processes' connections.
func (h *history) stop(processes ...*process) {
	for _, p := range processes {
		if p.started {
			h.step("stop %s", p.name)
		}
		p.MustStop()
		pool, err := p.DB.DB()
		h.must(err)
		h.must(pool.Close())
	}
}

func (h *history) dismissVisitors() {
	h.stop(h.visitors...)
	h.visitors = nil
}

// running returns the processes that run a projection, with the main one last.
func (h *history) running(s *spec) []*process {
	return filter(h.residents(), func(p *process) bool { return p.started && slices.Contains(p.has, s) })
}

func (h *history) residents() []*process {
	return filter([]*process{h.peer, h.main}, func(p *process) bool { return p != nil })
}

// operator returns a process from which to repair a projection. It may lack the downstreams.
func (h *history) operator(s *spec) *process {
	if s.store == memoryStore {
		return h.main
	}
	if len(h.running(s)) > 0 && !h.oneIn(3) {
		return oneOf(h.dice, h.running(s)...)
	}
	h.visitors = append(h.visitors, h.open("visitor", s.chain()))
	return h.visitors[len(h.visitors)-1]
}

// rebuilders returns the processes that must each rebuild a projection, for all to have the new models.
func (h *history) rebuilders(s *spec) []*process {
	if s.store == memoryStore {
		return h.running(s)
	}
	return []*process{h.operator(s)}
}

// succeeded fails the test unless an error is nil, or comes of a pause or of a fault.
func (h *history) succeeded(err error) bool {
	h.t.Helper()
	paused := errors.Is(err, gormproj.ErrPaused) && len(h.paused) > 0
	// A lookup fails rather than read a parked model, and a cause may be hidden from a tenant, or redacted.
	fault := mentions(err, errFault.Error(), "is parked", "not shown") || errors.Is(err, gormproj.ErrHalted) && mentions(err, "since been redacted")
	if !paused && (!h.troubled || !fault) {
		h.must(err)
	}
	return err == nil
}

// mentions goes by the text, which is all that another process has of an error.
func mentions(err error, texts ...string) bool {
	return err != nil && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
}

// sync reports whether every projection has caught up in the main process.
func (h *history) sync() bool {
	h.t.Helper()
	return h.succeeded(h.main.Sync(h.context()))
}

// caughtUp waits for a projection, and reports whether it has reached the head and followed every repair.
func (h *history) caughtUp(p *process, s *spec) bool {
	h.t.Helper()
	if len(s.upstreams()) == 0 && s.hasModels() {
		return h.succeeded(s.model.repository(p.Engine).wait(h.context())) // which a halted downstream does not fail
	}
	return h.succeeded(p.Sync(h.context(), s.title))
}

// letters returns a projection's own dead letters, and its copies of its upstreams'.
func (h *history) letters(p *process, s *spec) (own, copies []gormproj.DeadLetter) {
	all, err := p.DeadLetters(gormproj.AllTenants(h.context()), s.title, gormproj.DeadLetterQuery{Limit: 100_000})
	h.must(err)
	isOwn := func(l gormproj.DeadLetter) bool { return l.Upstream == "" }
	return filter(all, isOwn), slices.DeleteFunc(all, isOwn)
}

func (h *history) hasLetters(specs ...*spec) bool {
	return system(specs).any(func(s *spec) bool {
		own, copies := h.letters(h.main, s)
		return len(own)+len(copies) > 0
	})
}
