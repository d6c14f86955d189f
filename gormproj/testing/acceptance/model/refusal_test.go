package model_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// checkThatAnUnmarkedModelIsRefused leaves Shared off each shared model in turn.
func (h *history) checkThatAnUnmarkedModelIsRefused() {
	if !h.system.any(func(s *spec) bool { return s.tenanted }) {
		return
	}
	p := &process{App: testapp.New(h.t, h.database.Open(h.t), gormproj.Config{Events: eventTypes})}
	defer h.stop(p)
	for _, shared := range filter(h.system, func(s *spec) bool { return s.hasModels() && !s.tenanted }) {
		var projections []gormproj.Projection
		for _, s := range h.system {
			edited := *s
			edited.unmarked = s == shared
			projections = append(projections, h.define(&edited))
		}
		testapp.Mentions(h.t, p.Register(projections...), fmt.Sprintf("projection %q", shared.title), "gormproj.Shared()")
	}
}

// checkThatSharedDataTakesNoTenant tries every kind of event with a tenant, and rolls them back.
func (h *history) checkThatSharedDataTakesNoTenant() {
	tx := h.main.DB.Begin()
	defer tx.Rollback()
	for i, k := range []kind{posting, spreading, pricing, flashing, closing, buying} {
		for _, imported := range []bool{false, true} {
			e := event{Facts: Facts{N: int64(i), Tenant: h.tenants[0]}, kind: k, ids: ids, imported: imported, time: time.Now()}
			err := e.write(tx)
			if h.system.refusesTenant(k) {
				testapp.Mentions(h.t, err, "has a tenant", "AllTenants")
			} else {
				h.must(err)
			}
		}
	}
}

// losesPublished reports whether a call was refused for the sake of what published events did.
func losesPublished(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) && mentions(err, "mark their listeners IgnoreOnRebuild")
}

// mayHavePublished goes by the log. The past counts a downstream's published work as lost once its rebuild is owed.
func (p past) mayHavePublished(s *spec) bool {
	return s.hasModels() && slices.Contains(s.hears, flashing) && slices.ContainsFunc(p.log, func(e *event) bool {
		return e.kind == flashing && (!e.erased || !s.tenanted) // a shared model keeps what an erased tenant did
	})
}

// keepsHistoryOf reports whether a listener or a lookup in the chain takes states that come of the upstream's.
func (s *spec) keepsHistoryOf(up *spec) bool {
	return s.chain().any(func(stage *spec) bool {
		return stage.hasModels() && len(slices.Concat(stage.follows, stage.looksUp).from(up)) > 0
	})
}

// giveUpPublished checks a refusal to rebuild some projections, and takes the way out that it offers. A deploy must follow.
func (h *history) giveUpPublished(refusal error, rebuilt system) {
	h.t.Helper()
	named := filter(h.system, func(of *spec) bool {
		atStake := rebuilt.any(func(s *spec) bool { return s.store != noStore && (s == of || s.keepsHistoryOf(of)) })
		return atStake && h.mayHavePublished(of) && !of.flashesLiveOnly && mentions(refusal, fmt.Sprintf("the models of %q", of.title))
	})
	if len(named) == 0 {
		h.t.Fatalf("nothing justifies the refusal: %v", refusal)
	}
	h.step("refused: make the published events of %s live-only", named[0].name)
	named[0].flashesLiveOnly = true
}

// checkNothingIsLost follows a rebuild of some keys that was not refused, before the past knows of it.
func (h *history) checkNothingIsLost(s *spec, keys func(key) bool) {
	h.t.Helper()
	applied := slices.ContainsFunc(h.published(s), func(w work) bool { return keys(w.key) && w.position <= h.delivered })
	if applied && s.hasModels() && !s.flashesLiveOnly && h.specified(s) {
		h.t.Fatalf("the rebuild of %s was not refused, though it has lost published events", s.name)
	}
}

// staysAsItIs reports whether the projection's options rule out a rebuild that nobody has asked for.
func (s *spec) staysAsItIs() bool { return s.manual || s.hasLiveOnlyModels() }

// hasLiveOnlyModels reports whether a live-only listener in the chain takes a model.
func (s *spec) hasLiveOnlyModels() bool {
	return s.chain().any(func(stage *spec) bool { return stage.flashesLiveOnly })
}

// justifies reports whether the history bears out the engine's reason for starting no rebuild.
func (h *history) justifies(s *spec, reason string) bool {
	hadFault := func(stage *spec) bool { return h.hadFault(stage, inListener, inFill, inTally) }
	_, refusal, _ := strings.Cut(reason, ", but ") // which follows the cause in a status
	for phrase, holds := range map[string]bool{
		"it has ManualRebuild":      s.manual,
		"live-only listeners":       s.hasLiveOnlyModels(),
		"published events":          s.chain().any(h.mayHavePublished),
		"the rebuild has failed":    s.chain().any(hadFault),
		"already regained the rows": h.rollbacks[s] > 1,
		"is outdated":               s.above().any(func(up *spec) bool { return h.wasOutdated[up] }),
	} {
		if holds && strings.Contains(cmp.Or(refusal, reason), phrase) {
			return true
		}
	}
	return false
}

func (h *history) isOutdated(s *spec) bool {
	return h.main.StatusOf(s.title).State == gormproj.StateOutdated
}

func (h *history) cureIfOutdated(s *spec) {
	if !h.caughtUp(h.main, s) {
		return
	}
	status := h.main.StatusOf(s.title)
	if status.State != gormproj.StateOutdated {
		return
	}
	h.step("%s is outdated: %s", s.name, status.Error)
	if !h.justifies(s, status.Error) {
		h.t.Fatalf("nothing justifies that %s is outdated: %s", s.name, status.Error)
	}
	h.wasOutdated[s] = true
	_, copies := h.letters(h.main, s)
	h.rebuild(s)
	if s.notifies && len(copies) > 0 && h.caughtUp(h.main, s) && h.isOutdated(s) { // the rebuild has kept them for its effects, and they were retried after it
		h.rebuild(s)
	}
	if h.caughtUp(h.main, s) && h.isOutdated(s) {
		h.t.Fatalf("%s is still outdated: %s", s.name, h.main.StatusOf(s.title).Error)
	}
}
