package model_test

import (
	"maps"
	"slices"
)

// reference is the result of folding a log one event at a time, upstreams first. Nothing
// fails in it, and it has no index: it runs every fill again, and counts every group afresh.
type reference map[*spec]*stage

// stage is one projection in the reference.
type stage struct {
	*spec
	reference reference
	models    map[key]row
	// states has all that it has published, and effects what its live-only listeners would have written.
	states  []state
	effects []effect

	// changes are the states of the present event, and open the models that it has not finished yet.
	changes []changed
	open    []*draft
}

// changed is a state, and the model before it if that was visible.
type changed struct {
	state
	former *row
}

type draft struct {
	row
	deleting bool
}

// message is an event or an upstream's state, for one key.
type message struct {
	*event
	key key
	// from is nil for the event itself.
	from  *spec
	state state
	// regroups is set if it only says that the key's members have changed.
	regroups bool
}

// fold makes the reference for a projection's chain.
func (p past) fold(s *spec) reference {
	chain, r := s.chain(), reference{}
	for _, member := range chain {
		r[member] = &stage{spec: member, reference: r, models: map[key]row{}}
	}
	postponed := map[work]message{}
	for _, e := range p.log {
		for _, member := range chain {
			r[member].run(e, filter(r[member].inbox(e, true), func(m message) bool {
				w := work{member, e.N, m.key}
				if !m.regroups && p.isLate(w) {
					postponed[w] = m
					return false
				}
				return m.regroups || !p.omitted[w]
			}))
		}
		for _, retry := range filter(p.late, func(l lateRetry) bool { return l.after == e.N }) {
			p.foldLate(r, chain, retry, postponed)
		}
	}
	return r
}

// foldLate takes a skipped event through the chain, from the projection that retried it.
func (p past) foldLate(r reference, chain system, retry lateRetry, postponed map[work]message) {
	for _, member := range chain {
		inbox := filter(r[member].inbox(retry.event, false), func(m message) bool {
			return m.regroups || !p.omitted[work{member, m.N, m.key}]
		})
		for _, w := range retry.works {
			if m, found := postponed[w]; found && w.in == member {
				inbox = append(inbox, m)
			}
		}
		r[member].run(retry.event, inbox)
	}
}

// inbox returns what the upstreams have just published, after the event itself if that is wanted.
func (s *stage) inbox(e *event, withEvent bool) (inbox []message) {
	add := func(m message, keys []key) {
		for _, m.key = range keys {
			inbox = append(inbox, m)
		}
	}
	if withEvent {
		add(message{event: e}, s.keysOfEvent(e))
	}
	for _, up := range s.above() {
		for _, c := range s.reference[up].changes {
			regroups := slices.Contains(s.totals, up) && (c.former == nil || c.Deleted || *c.former != c.Row)
			if regroups && c.former != nil {
				add(message{event: e, regroups: true}, s.keysOfState(*c.former))
			}
			if regroups && !c.Deleted {
				add(message{event: e, regroups: true}, s.keysOfState(c.Row))
			}
			if slices.Contains(s.follows, up) {
				add(message{event: e, from: up, state: c.state}, s.keysOfState(c.Row))
			}
		}
	}
	return inbox
}

func (s *spec) keysOfState(up row) []key { return s.keys(up.Key.Tenant, s.idsOfState(up)) }

// run folds one event's messages, and then refills the models that those did not reach.
func (s *stage) run(e *event, inbox []message) {
	s.changes = nil
	for _, m := range inbox {
		s.listen(m, s.draftOf(m.key))
		if !s.oncePerEvent() {
			s.finish(e)
		}
	}
	s.finish(e)

	for k, model := range maps.Clone(s.models) {
		if s.filled(model, s.reference.visible) != model {
			s.draftOf(k)
		}
	}
	s.finish(e)
}

func (s *stage) draftOf(k key) *draft {
	i := slices.IndexFunc(s.open, func(d *draft) bool { return d.Key == k })
	if i < 0 {
		model, exists := s.models[k]
		if !exists {
			model = s.newRow(k)
		}
		s.open = append(s.open, &draft{row: model})
		return s.open[len(s.open)-1]
	}
	if s.open[i].deleting {
		s.open[i] = &draft{row: s.newRow(k)}
	}
	return s.open[i]
}

func (s *stage) listen(m message, d *draft) {
	switch {
	case m.regroups:
	case m.from != nil:
		s.onState(m.from, m.state, m.clerk, &d.row)
		d.deleting = s.cascades && m.state.Deleted
		s.notify(m, m.from.name, s.stateMark(m.from, m.state))
	case m.kind == buying:
		s.onLookup(m.Facts, find(s.looksUp[0], m.Tenant, m.Ref, s.reference.visible), &d.row)
	default:
		s.onEvent(m.Facts, &d.row)
		d.deleting = m.kind == closing
		s.notify(m, "the log", eventMark(m.Facts))
	}
}

func (s *stage) notify(m message, source, mark string) {
	if s.notifies && !m.imported {
		s.effects = append(s.effects, newEffect(s.spec, m.key, source, m.N, mark))
	}
}

// finish saves or deletes the open models, and publishes them.
func (s *stage) finish(e *event) {
	for _, d := range s.open {
		model := s.filled(s.totalled(d.row, s.reference.visible), s.reference.visible)
		deleting := d.deleting || s.deletesWhen && gone(model) || s.goesWithMembers() && model.Members == 0
		former, existed := s.models[model.Key]
		if deleting && !existed {
			continue
		}
		c := changed{state: state{e.N, model, deleting || model.DeletedAt.Valid}}
		if existed && !former.DeletedAt.Valid {
			c.former = &former
		}
		s.changes, s.states = append(s.changes, c), append(s.states, c.state)
		s.models[model.Key] = model
		if deleting {
			delete(s.models, model.Key)
		}
	}
	s.open = nil
}

func (s *spec) goesWithMembers() bool { return s.onlyGroups() && s.keying != global }

// tables gives each projection's visible rows: the reference's, or the engine's.
type tables func(*spec) map[key]row

func (r reference) visible(s *spec) map[key]row {
	rows := maps.Clone(r[s].models)
	maps.DeleteFunc(rows, func(_ key, model row) bool { return model.DeletedAt.Valid })
	return rows
}

func find(up *spec, tenant, id string, in tables) *row {
	if model, exists := in(up)[up.keyOf(tenant, id)]; exists {
		return &model
	}
	return nil
}

// filled is the model after a left join.
func (s *spec) filled(model row, in tables) row {
	if len(s.joins) > 0 {
		var v *view
		if up := find(s.joins[0], model.Key.Tenant, model.Ref, in); up != nil {
			v = &view{up.Ref, up.Secret, up.Amount, up.Flaw, up.Sum}
		}
		fillFirst(v, &model)
	}
	if len(s.joins) > 1 {
		fillSecond(find(s.joins[1], model.Key.Tenant, model.Via, in), &model)
	}
	return model
}

// totalled is the model with the totals of its present members.
func (s *spec) totalled(model row, in tables) row {
	model.Members, model.Sum, model.Weight = 0, 0, 0
	for _, up := range s.totals {
		for _, member := range in(up) {
			if slices.Contains(s.keysOfState(member), model.Key) {
				s.tally(member, 1, &model)
			}
		}
	}
	return model
}
