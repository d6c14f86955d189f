package model_test

import "slices"

// effect is a row that a live-only listener writes.
type effect struct {
	ID         int64
	Projection string
	// Queue names the effects that must stay in order, however they are partitioned and parked.
	Queue    string
	Position int64
	Mark     string
}

func newEffect(s *spec, k key, source string, position int64, mark string) effect {
	return effect{Projection: s.name, Queue: k.String() + " from " + source, Position: position, Mark: mark}
}

// window is the time since a projection's effects were last compared. They cannot
// be compared from the start, as a rebuild changes the states that they have shown.
type window struct {
	// after is the head at that time, and lastID the last effect.
	after, lastID int64
	// faulty is set if the chain may have had dead letters since, and rewritten if its past may have changed.
	faulty, rewritten bool
}

func (h *history) windowOf(s *spec) *window {
	if h.windows[s.name] == nil {
		h.windows[s.name] = &window{}
	}
	return h.windows[s.name]
}

func (h *history) noteFault(in *spec) {
	for _, s := range h.system.from(in) {
		h.windowOf(s).faulty = true
	}
}

func (h *history) noteRewrite(of *spec) {
	for _, s := range h.system.from(of) {
		h.windowOf(s).rewritten = true
	}
}

// checkEffects needs a chain without dead letters. all are the reference's effects, from the start of the log.
func (h *history) checkEffects(s *spec, all []effect) {
	w, plain := h.windowOf(s), s.chain().all((*spec).plain)
	var got []effect
	h.must(h.main.DB.Where("projection = ? AND id > ?", s.name, w.lastID).Order("id").Find(&got).Error)
	want := filter(all, func(e effect) bool { return e.Position > w.after })

	switch {
	case h.specified(s) && !w.rewritten && (plain || !w.faulty):
		h.equal(marksByQueue(got), marksByQueue(want), "the effects of %s", s.name)
	case plain:
		h.equal(h.lasting(got), h.lasting(want), "the events that had an effect in %s", s.name)
	case !w.faulty:
		h.equal(filter(got, func(e effect) bool { return e.Position <= w.after }), []effect(nil), "the effects of old events in %s", s.name)
	}

	if len(got) > 0 {
		w.lastID = got[len(got)-1].ID
	}
	w.after, w.faulty, w.rewritten = h.head(), w.faulty && h.troubled, false
}

func marksByQueue(effects []effect) map[string][]string {
	marks := map[string][]string{}
	for _, e := range effects {
		marks[e.Queue] = append(marks[e.Queue], e.Mark)
	}
	return marks
}

// lasting returns each queue's sorted positions, of the events that give a plain chain a state in whatever order they come.
func (h *history) lasting(effects []effect) map[string][]int64 {
	positions := map[string][]int64{}
	for _, e := range effects {
		if cause := h.at(e.Position); cause.kind != closing && cause.kind != flashing && !cause.erased {
			positions[e.Queue] = append(positions[e.Queue], e.Position)
			slices.Sort(positions[e.Queue])
		}
	}
	return positions
}
