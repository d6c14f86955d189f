package model_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (h *history) randomEvent(position int64, kinds ...kind) *event {
	e := &event{kind: oneOf(h.dice, kinds...), ids: []string{oneOf(h.dice, ids...)}}
	e.Facts = Facts{N: position, Ref: oneOf(h.dice, ids...), Amount: h.Int64N(100), Archived: h.oneIn(10)}
	e.Secret, e.clerk = marker("secret", position), marker("clerk", position)
	if h.planned.hasTenant(e.kind) {
		e.Tenant = oneOf(h.dice, h.tenants[0], h.tenants[0], h.tenants[1])
	}
	switch h.IntN(10) {
	case 0:
		e.Ref = nothing
	case 1:
		e.Ref = marker("refer", position) // which becomes a key downstream
	}
	// Only an import's id is known here.
	causes := filter(h.log, func(cause *event) bool { return cause.imported && !cause.erased && cause.Tenant == e.Tenant })
	if len(causes) > 0 && h.oneIn(6) {
		e.cause = oneOf(h.dice, causes...)
		e.clerk = e.cause.clerk
	}
	if e.kind == spreading || e.kind == buying {
		e.ids = append(e.ids, upTo(h.dice, 3, ids)...)[:h.IntN(5)] // with repeats, or none
	}
	return e
}

func (h *history) randomEvents() []*event {
	events := make([]*event, 1+h.IntN(8))
	for i := range events {
		events[i] = h.randomEvent(h.head()+int64(i)+1, posting, posting, posting, pricing, spreading, spreading, buying, closing)
		events[i].imported = h.oneIn(8)
	}
	return events
}

// addFault makes the event fail in one of the projections, if it can reach any.
func (h *history) addFault(e *event, among system) {
	reaches := func(s *spec) bool {
		return s.chain().any(func(stage *spec) bool { return len(stage.keysOfEvent(e)) > 0 })
	}
	var possible []fault
	for _, s := range among {
		if len(s.keysOfEvent(e)) > 0 || s.follows.any(reaches) {
			possible = append(possible, fault{in: s, site: inListener})
		}
		if s.fillsFrom().any(reaches) {
			possible = append(possible, fault{in: s, site: inFill})
		}
		if s.totals.any(reaches) {
			possible = append(possible, fault{in: s, site: inTally})
		}
	}
	if len(possible) == 0 {
		return
	}
	e.fault, e.Flaw = new(oneOf(h.dice, possible...)), e.N
	if h.oneIn(3) {
		e.fault.ids = upTo(h.dice, 3, ids)
	}
	h.faults.Store(e.N, e.fault)
	h.troubled = true
	h.noteFault(e.fault.in)
	h.mayPassOver(e.fault)
}

func (e *event) metadata() gormproj.Metadata {
	md := gormproj.Metadata{"n": e.N}
	if e.Tenant != "" {
		md["tenant-id"] = e.Tenant
	}
	if e.clerk != "" {
		md["clerk"] = e.clerk
	}
	if e.cause != nil {
		md["gormproj.causeId"] = e.cause.importID()
	}
	return md
}

func (e *event) importID() string { return fmt.Sprint("imported-", e.N) }

func (e *event) record() gormproj.Record {
	return gormproj.Record{ID: e.importID(), Time: e.time, Event: e.payload(), Metadata: e.metadata()}
}

func (e *event) write(tx *gorm.DB) error {
	if e.imported {
		return gormproj.Import(tx, e.record())
	}
	tx = tx.WithContext(gormproj.WithMetadata(tx.Statement.Context, e.metadata()))
	if e.kind == flashing {
		return gormproj.Publish(tx, e.payload())
	}
	return gormproj.Append(tx, e.payload())
}

func writeAll(tx *gorm.DB, events []*event) (err error) {
	for _, e := range events {
		e.time = time.Now() // so that the log is in the order of time, for At
		err = errors.Join(err, e.write(tx))
	}
	return err
}

func (h *history) append(events ...*event) { h.appendFrom(oneOf(h.dice, h.residents()...), events) }

func (h *history) appendFrom(p *process, events []*event) {
	for _, e := range events {
		e.calm = !h.troubled
		h.step("  %v", e)
	}
	h.must(p.DB.Transaction(func(tx *gorm.DB) error { return writeAll(tx, events) }))
	h.log = append(h.log, events...)
	h.mayRetryUnasked()
	for _, e := range filter(events, func(e *event) bool { return e.imported }) {
		h.imports = append(h.imports, *e)
	}
}

// commit does not wait for delivery, so the next move meets it under way.
func (h *history) commit() { h.commitFrom(oneOf(h.dice, h.residents()...)) }

func (h *history) commitFrom(p *process) {
	events := h.randomEvents()
	for _, e := range events {
		if h.oneIn(7) {
			h.addFault(e, h.system)
		}
	}
	h.appendFrom(p, events)
}

// crowd gives one key more members than are filled at every change, if a collection has no limit. That is slow, and so rare.
func (h *history) crowd() {
	const size = 66
	crowded := slices.ContainsFunc(h.log, func(e *event) bool { return len(e.ids) == size })
	if crowded || !h.oneIn(3) || !h.system.any(func(s *spec) bool { return s.collectsAll() && slices.ContainsFunc(s.above(), hearsSpreading) }) {
		return
	}
	e := h.randomEvent(h.head()+1, spreading)
	e.ids, e.Ref, e.Archived = nil, oneOf(h.dice, ids...), false
	for i := range size {
		e.ids = append(e.ids, fmt.Sprint("m", i))
	}
	h.append(e)
}

func hearsSpreading(s *spec) bool { return slices.Contains(s.hears, spreading) }

func (h *history) rollBack() {
	h.step("roll back a commit")
	tx := h.main.DB.Begin()
	h.must(errors.Join(writeAll(tx, h.randomEvents()), tx.Rollback().Error))
}

// reimport imports events again as they first were, and tries another event under each one's id.
func (h *history) reimport() {
	h.step("import again")
	for _, e := range filter(h.imports, func(e event) bool { return !h.at(e.N).erased }) {
		h.must(e.write(h.main.DB))
		e.Amount = -1
		testapp.Mentions(h.t, e.write(h.main.DB), "has the id of another event")
	}
}

// publish waits until no rebuild is owed, as that might or might not lose the events.
func (h *history) publish() {
	if !h.sync() {
		return
	}
	h.append(h.randomEvent(h.head()+1, flashing), h.randomEvent(h.head()+2, flashing))
	if h.sync() && !h.hasLetters(h.system...) {
		h.delivered = h.head()
	}
}

// restart may commit and repair while the main process is down.
func (h *history) restart() {
	h.stop(h.main)
	h.main = h.open("main", h.system)
	h.restarted()
	for range h.IntN(3) {
		oneOf(h.dice, h.commit, h.commit, h.retry, h.rebuildAnyKey, h.rebuildAny, h.removeAny)()
	}
	h.start(h.main)
}

func (h *history) replacePeer() {
	h.dismissPeer()
	if h.oneIn(4) {
		return
	}
	// The past has one set of late and published work for each projection, so only the main process keeps any in memory.
	alike := filter(h.system, func(s *spec) bool {
		return s.store != memoryStore || s.policy == gormproj.Halt && !slices.Contains(s.hears, flashing)
	})
	chosen := system(upTo(h.dice, 1+h.IntN(3), alike))
	for _, s := range filter(h.system, func(s *spec) bool { return s.store == memoryStore }) {
		h.mayReplay(s)
	}
	h.peer = h.open("peer", filter(h.system, func(s *spec) bool { return len(chosen.from(s)) > 0 }))
	h.start(h.peer)
}

func (h *history) dismissPeer() {
	if h.peer != nil {
		h.stop(h.peer)
		h.peer = nil
	}
}
