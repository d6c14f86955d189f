package model_test

import (
	"maps"
	"slices"
)

// reference is the result of folding a log one event at a time, upstreams first. It has no
// dead letter and no index: it runs every fill again, sorts every collection, and counts every group afresh.
type reference map[*spec]*stage

// stage is one projection in the reference.
type stage struct {
	*spec
	reference reference
	models    map[key]row
	// shown caches the visible models.
	shown map[key]row
	// faults is nil unless failed changes are to be passed over. stale has the keys for which that has happened.
	faults faults
	stale  map[key]bool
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
		r[member] = &stage{spec: member, reference: r, models: map[key]row{}, stale: map[key]bool{}}
		if p.failing && member.passesOver() {
			r[member].faults = p.presentFaults
		}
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
	if len(s.madeFrom) > 0 {
		s.remake(e)
		return
	}
	for _, m := range inbox {
		s.listen(m, s.draftOf(m.key))
		if !s.oncePerEvent() {
			s.finish(e)
		}
	}
	s.finish(e)

	for k, model := range s.models {
		if s.filled(model, s.reference) != model {
			s.draftOf(k)
		}
	}
	for k := range s.stale {
		s.draftOf(k)
	}
	s.finish(e)
}

// remake makes every model of a From afresh, and publishes those that differ.
func (s *stage) remake(e *event) {
	made := s.derive(s.reference)
	for k, model := range made {
		switch {
		case s.fails(model, s.reference, s.faults):
		case s.deletesWhen && gone(model):
			delete(made, k)
		case model != s.models[k]:
			s.save(e, model, false)
		}
	}
	for k, model := range s.models {
		if _, kept := made[k]; !kept {
			s.save(e, model, true)
		}
	}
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
		s.onLookup(m.Facts, find(s.looksUp[0], m.Tenant, m.Ref, s.reference), &d.row)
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
		model := s.filled(s.totalled(d.row, s.reference), s.reference)
		if s.fails(model, s.reference, s.faults) {
			s.stale[model.Key] = true
			continue
		}
		delete(s.stale, model.Key)
		s.save(e, model, d.deleting || s.deletesWhen && gone(model) || s.goesWithMembers() && model.Members == 0)
	}
	s.open = nil
}

func (s *stage) save(e *event, model row, deleting bool) {
	former, existed := s.models[model.Key]
	if deleting && !existed {
		return
	}
	c := changed{state: state{e.N, model, deleting || model.DeletedAt.Valid}}
	if existed && !former.DeletedAt.Valid {
		c.former = &former
	}
	s.changes, s.states = append(s.changes, c), append(s.states, c.state)
	s.models[model.Key], s.shown = model, nil
	if deleting {
		delete(s.models, model.Key)
	}
}

func (s *spec) goesWithMembers() bool { return s.onlyGroups() && s.keying != global }

// tables are the reference's, or the engine's.
type tables interface {
	visible(*spec) map[key]row
	// members returns what the fill of a projection's collection gets for a key.
	members(s *spec, collection int, k key) []row
}

func (r reference) visible(s *spec) map[key]row {
	if r[s].shown == nil {
		r[s].shown = maps.Clone(r[s].models)
		maps.DeleteFunc(r[s].shown, func(_ key, model row) bool { return model.DeletedAt.Valid })
	}
	return r[s].shown
}

func (r reference) members(s *spec, collection int, k key) []row {
	return s.listings[collection].list(k, r.visible(s.collects[collection]))
}

func find(up *spec, tenant, id string, in tables) *row {
	if model, exists := in.visible(up)[up.keyOf(tenant, id)]; exists {
		return &model
	}
	return nil
}

// filled is the model after its joins and collections.
func (s *spec) filled(model row, in tables) row {
	if len(s.joins) > 0 {
		var v *view
		if up := find(s.joins[0], model.Key.Tenant, model.Ref, in); up != nil {
			v = &view{up.Ref, up.Secret, up.Amount, up.Flaw, up.Sum}
		}
		fillFirst(v, &model)
	}
	if len(s.collects) > 0 {
		s.fillCollection(0, in.members(s, 0, model.Key), &model)
	}
	if len(s.joins) > 1 {
		fillSecond(find(s.joins[1], model.Key.Tenant, model.Via, in), &model)
	}
	if len(s.collects) > 1 {
		s.fillCollection(1, in.members(s, 1, model.Key), &model)
	}
	return model
}

// derive returns the models that a derived projection makes of the tables, with those that it would not show.
func (s *spec) derive(in tables) map[key]row {
	made := map[key]row{}
	for _, up := range s.madeFrom {
		for k, source := range in.visible(up) {
			model := s.newRow(k)
			s.fillFrom(source, &model)
			made[k] = s.filled(model, in)
		}
	}
	for _, up := range filter(s.totals, func(*spec) bool { return s.derived() }) { // a listener may soft-delete a group
		for _, member := range in.visible(up) {
			for _, k := range s.keysOfState(member) {
				made[k] = s.filled(s.totalled(s.newRow(k), in), in)
			}
		}
	}
	return made
}

func (s *spec) shows(model row) bool {
	return !model.DeletedAt.Valid && (!s.deletesWhen || !gone(model))
}

// totalled is the model with the totals of its present members.
func (s *spec) totalled(model row, in tables) row {
	model.Members, model.Sum, model.Weight = 0, 0, 0
	for _, up := range s.totals {
		for _, member := range in.visible(up) {
			if slices.Contains(s.keysOfState(member), model.Key) {
				s.tally(member, 1, &model)
			}
		}
	}
	return model
}
