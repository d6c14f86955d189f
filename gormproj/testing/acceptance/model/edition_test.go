package model_test

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"sync"
)

// edition is one release of a projection's code.
type edition struct {
	version int
	// behaviour shows in every model that the code makes.
	behaviour int
	// line is where its Init is in the source. The engine takes the same lines in one executable for the same code.
	line int
	// listings are the queries of its collections.
	listings [2]listing
}

// releases is what the deploys so far have done to each projection.
type releases struct {
	// editions counts a projection's editions after the first, and rollbacks those in its chain.
	editions, rollbacks map[*spec]int
	wasOutdated         map[*spec]bool
}

func newReleases() releases { return releases{map[*spec]int{}, map[*spec]int{}, map[*spec]bool{}} }

const lines = 12

// onLine returns a function that is declared on a line of its own for each n.
func onLine[M any](n int, f func(string) M) func(string) M {
	return [lines]func(string) M{
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
		func(id string) M { return f(id) },
	}[n]
}

func (h *history) isEditable(s *spec) bool { return s.hasModels() && h.editions[s] < lines-1 }

// refactored returns a new edition that behaves like the present one.
func (h *history) refactored(s *spec) edition {
	h.editions[s]++
	e := s.edition
	e.line = h.editions[s]
	return e
}

// rewritten returns a new edition that behaves like no other. One of its queries may differ, beside its functions or instead.
func (h *history) rewritten(s *spec) edition {
	e := h.refactored(s)
	if len(s.collects) > 0 && h.oneIn(2) {
		i := h.IntN(len(s.collects))
		e.listings[i] = h.revised(s, e.listings[i])
	}
	if e.listings == s.listings || h.oneIn(2) {
		e.behaviour = e.line
	}
	return e
}

// showsChanges reports whether a sample of the log must show a change of the projection's behaviour. That takes
// an event which has never had a dead letter, and which leaves a model both alone and after the others.
func (p past) showsChanges(s *spec) bool {
	isModel := func(st state) bool { return !st.Deleted }
	return slices.ContainsFunc(filter(p.fold(s)[s].states, isModel), func(st state) bool {
		e := p.at(st.N)
		return e.calm && e.kind != flashing && slices.ContainsFunc(past{log: []*event{e}}.fold(s)[s].states, isModel)
	})
}

// rebuildLog has the rebuilds that any process has started unasked, by the projection's title.
type rebuildLog struct {
	mutex sync.Mutex
	// causes has those for a change of code, since they were last taken.
	causes map[string]string
	// repairs has a title for each of the others.
	repairs []string
}

func (l *rebuildLog) add(title, cause string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !changeOfCode.MatchString(cause) {
		l.repairs = append(l.repairs, title)
		return
	}
	if l.causes == nil {
		l.causes = map[string]string{}
	}
	l.causes[title] = cause
}

func (l *rebuildLog) repairsOf(title string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(filter(l.repairs, func(repaired string) bool { return repaired == title }))
}

func (l *rebuildLog) take() map[string]string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	causes := l.causes
	l.causes = nil
	return causes
}

// changeOfCode matches the causes that are not repairs, such as "it now hears posted".
var changeOfCode = regexp.MustCompile(`\b(now|no longer (has|hears)|has changed)\b`)

// rebuildHandler fills a rebuildLog from an engine's messages.
type rebuildHandler struct {
	log   *rebuildLog
	attrs []slog.Attr
}

func (rebuildHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}

func (r rebuildHandler) WithGroup(string) slog.Handler { return r }

func (r rebuildHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return rebuildHandler{r.log, slices.Concat(r.attrs, attrs)}
}

func (r rebuildHandler) Handle(_ context.Context, record slog.Record) error {
	if record.Message != "rebuild started" {
		return nil
	}
	values := map[string]string{}
	for _, attr := range slices.AppendSeq(slices.Clone(r.attrs), record.Attrs) {
		values[attr.Key] = attr.Value.String()
	}
	if values["cause"] != "it was asked for" {
		r.log.add(values["projection"], values["cause"])
	}
	return nil
}

// checkRebuiltOnly returns the projections that were rebuilt for a change of code since its last call, which must be among the changed ones.
func (h *history) checkRebuiltOnly(changed system) system {
	h.t.Helper()
	causes := h.rebuilds.take()
	for title, cause := range causes {
		h.step("  %s was rebuilt, as %s", title, cause)
		if !changed.any(func(s *spec) bool { return s.title == title }) {
			h.t.Fatalf("%s was rebuilt without need, as %s", title, cause)
		}
	}
	return filter(changed, func(s *spec) bool { return causes[s.title] != "" })
}
