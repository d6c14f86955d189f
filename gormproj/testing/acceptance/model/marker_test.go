package model_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"

	"github.com/projections/projections/gormproj"
)

// A marker is a string that only one event brings, in its payload or its metadata.
// The app's code passes it on to models, to keys downstream and to errors.
func marker(what string, position int64) string { return fmt.Sprintf("%s%04dx", what, position) }

// markedTenant is a tenant whose name is a marker too.
var markedTenant = marker("tenant", 0)

var (
	markerPattern = regexp.MustCompile(`(secret|clerk|refer|tenant)\d{4}x`)
	base64Pattern = regexp.MustCompile(`[A-Za-z0-9+/]{16,}`)
)

// markersIn also finds those in bytes that JSON has encoded.
func markersIn(text string) []string {
	found := markerPattern.FindAllString(text, -1)
	for _, encoded := range base64Pattern.FindAllString(text, -1) {
		decoded, _ := base64.RawStdEncoding.DecodeString(encoded) // other text gives no marker
		found = append(found, markerPattern.FindAllString(string(decoded), -1)...)
	}
	return found
}

// markers returns those that the log has.
func (p past) markers() map[string]bool {
	found := map[string]bool{}
	for _, e := range filter(p.log, func(e *event) bool { return !e.erased }) {
		for _, m := range markersIn(fmt.Sprint(e.payload(), e.metadata())) {
			found[m] = true
		}
	}
	return found
}

// debts returns Status.Erasure by the projection's title, where that is set.
func (h *history) debts(p *process, keep func(gormproj.Status) bool) map[string]string {
	statuses, err := p.Status(h.context())
	h.must(err)
	debts := map[string]string{}
	for _, status := range filter(statuses, keep) {
		if status.Erasure != "" {
			debts[status.Name] = status.Erasure
		}
	}
	return debts
}

func isStored(status gormproj.Status) bool { return status.Store != "memory" }

// checkForgottenUnlessOwed checks that removed markers are gone wherever Status shows no debt.
func (h *history) checkForgottenUnlessOwed() {
	if !h.hasRemoved {
		return
	}
	if len(h.debts(h.main, isStored)) == 0 {
		h.checkTablesHaveForgotten()
	}
	h.checkMemoryForgets()
}

// checkNothingIsOwed needs a system without faults or outdated rows, in which every debt must go by itself.
func (h *history) checkNothingIsOwed() {
	for _, p := range h.residents() {
		h.await(func() string {
			if debts := h.debts(p, func(gormproj.Status) bool { return true }); len(debts) > 0 {
				return fmt.Sprintf("%s owes %q", p.name, debts)
			}
			return ""
		})
	}
}

// checkTablesHaveForgotten leaves out only the effects, which are the app's to remove.
func (h *history) checkTablesHaveForgotten() {
	h.t.Helper()
	tables, err := h.main.DB.Migrator().GetTables()
	h.must(err)
	kept := h.markers()
	for _, table := range filter(tables, func(name string) bool { return name != "effects" }) {
		for _, text := range h.dump(h.main.DB, table) {
			h.checkLacksRemoved(text, kept, "the table "+table)
		}
	}
	for name, o := range h.outsides {
		h.checkLacksRemoved(fmt.Sprint(o.snapshot()), kept, "what "+name+" writes to")
	}
}

func (h *history) checkLacksRemoved(text string, kept map[string]bool, where string) {
	h.t.Helper()
	for _, m := range markersIn(text) {
		if !kept[m] {
			h.t.Fatalf("the removed %s is in %s: %q", m, where, text)
		}
	}
}

// checkMemoryForgets waits until each process has followed the removals, unless a fault keeps it from that.
func (h *history) checkMemoryForgets() {
	kept := h.markers()
	for _, s := range filter(h.system, func(s *spec) bool { return s.store == memoryStore }) {
		for _, p := range h.running(s) {
			var status gormproj.Status
			h.await(func() string {
				status = p.StatusOf(s.title)
				if status.Erasure == "" || h.justifiesDebt(s, status.Erasure) {
					return ""
				}
				return fmt.Sprintf("%s in %s owes: %s", s.name, p.name, status.Erasure)
			})
			if status.Erasure == "" {
				h.checkLacksRemoved(fmt.Sprint(status, h.readable(p, s)), kept, s.name+" in "+p.name)
			}
		}
	}
}

// readable returns a projection's letters, and its rows unless a read would wait for a first catch-up that cannot end.
func (h *history) readable(p *process, s *spec) []any {
	own, copies := h.letters(p, s)
	all := []any{slices.Concat(own, copies)}
	if !h.troubled && len(h.paused) == 0 || h.caughtUp(p, s) {
		all = append(all, h.rows(p, s))
	}
	return all
}
