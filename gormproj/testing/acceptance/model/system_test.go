package model_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
)

type store string

const (
	entityStore store = "Entity"
	jsonStore   store = "JSON"
	memoryStore store = "InMemory"
	noStore     store = "Effects"
	mirrorStore store = "Mirror"
)

// keying says which models an upstream's state goes to, in listeners, groups and collections.
type keying string

const (
	sameKey keying = "same key"
	byRef   keying = "by reference"
	twoKeys keying = "by reference, and 0"
	global  keying = "global"
)

// spec describes a projection.
type spec struct {
	// name is its first name, and title the one that the engine has for it now.
	name, title string
	// model is its upstream's, if it is a mirror.
	model  modelType
	store  store
	policy gormproj.Policy
	edition
	// tenanted is also set for an Effects projection or a mirror whose upstreams are.
	tenanted bool

	hears []kind
	// follows are the upstreams that it has listeners for, and totals those that it groups.
	follows, totals system
	keying          keying
	// joins has up to two upstreams. The second is found by a field that the first has filled.
	joins system
	// collects has up to two. The first stands between the joins, and the edition has their queries.
	collects system
	// looksUp, madeFrom and mirrors each have at most one.
	looksUp, madeFrom, mirrors system

	readsFilled, deletesWhen, cascades bool
	// narrow has its From take so little that many changes leave the model as it is.
	narrow bool
	// fillsDiffer has the behaviour of an edition show in a fill, and not in Init.
	fillsDiffer bool
	// resets gives a mirror OnReset.
	resets bool
	// notifies gives it live-only listeners, which write to the table of effects.
	notifies bool
	// partitioned lets each start choose a number of partitions.
	partitioned bool
	// publishes is set if it has a downstream.
	publishes bool
	// unmarked leaves out Shared.
	unmarked bool
	// manual gives it ManualRebuild.
	manual bool
	// flashesLiveOnly makes its listener for published events live-only, so that a rebuild may lose their work.
	flashesLiveOnly bool
}

// system is a list of projections, each after its upstreams.
type system []*spec

func (d dice) randomSystem() (specs system) {
	for _, model := range upTo(d, 3+d.IntN(4), modelTypes) {
		s := d.randomSpec(model, specs)
		if specs = append(specs, s); s.hasModels() && d.oneIn(5) {
			specs = append(specs, d.randomMirror(s))
		}
	}
	specs.keepTenantsFromSharedData()
	for _, s := range specs {
		s.publishes = len(specs.from(s)) > 1
		if s.publishes && s.store == memoryStore {
			// Its letters and its published events are each process's own, while its stored downstreams are shared.
			s.policy = gormproj.Halt
			s.hears = filter(s.hears, func(k kind) bool { return k != flashing })
		}
		mayNotify := !s.publishes && s.hasModels() && s.store != memoryStore && s.chain().all((*spec).plain) && !slices.Contains(s.hears, spreading)
		s.notifies = s.store == noStore || mayNotify && d.oneIn(2)
		s.manual = d.oneIn(8)
	}
	return specs
}

// keepTenantsFromSharedData leaves no kind of event that must both have a tenant and lack one.
func (y system) keepTenantsFromSharedData() {
	needsTenant := func(k kind) bool { // postings are what is redacted, by tenant
		return k == posting || y.any(func(s *spec) bool { return s.tenanted && s.takes(k) })
	}
	for _, s := range slices.Backward(y) {
		if !y.tenantsDependOn(s) {
			continue
		}
		if slices.ContainsFunc(s.hears, needsTenant) {
			s.hears = append(filter(s.hears, func(k kind) bool { return k != pricing && !needsTenant(k) }), pricing)
		}
		if needsTenant(buying) {
			s.looksUp = nil
		}
	}
}

// tenantsDependOn reports whether it is shared, and a tenanted model joins or looks up it, or shared models that are made from it.
func (y system) tenantsDependOn(up *spec) bool {
	return !up.tenanted && y.any(func(s *spec) bool {
		if s.tenanted {
			return slices.Contains(slices.Concat(s.joins, s.looksUp), up)
		}
		return slices.Contains(s.upstreams(), up) && y.tenantsDependOn(s)
	})
}

// refusesTenant reports whether events of the kind reach data that the tenants depend on.
func (y system) refusesTenant(k kind) bool {
	return y.any(func(s *spec) bool { return s.takes(k) && y.tenantsDependOn(s) })
}

func (y system) hasTenant(k kind) bool { return k != pricing && !y.refusesTenant(k) }

// mayHear reports whether a new listener suits the tenant that events of the kind have, or lack.
func (y system) mayHear(s *spec, k kind) bool {
	if y.hasTenant(k) {
		return !y.tenantsDependOn(s)
	}
	return !s.tenanted
}

func (d dice) randomSpec(model modelType, earlier system) *spec {
	s := &spec{
		name: model.name(), title: model.name(), model: model, tenanted: model.tenanted(), edition: edition{version: 1}, keying: sameKey,
		store:  oneOf(d, entityStore, entityStore, jsonStore, jsonStore, memoryStore),
		policy: oneOf(d, gormproj.Halt, gormproj.Skip, gormproj.Skip, gormproj.Park, gormproj.Park),
	}
	upstreams := filter(earlier, func(up *spec) bool { return up.hasModels() })
	// A tenanted model cannot be made of shared ones, and a shared one cannot refer to tenanted ones.
	sources := filter(upstreams, func(up *spec) bool { return up.tenanted || !s.tenanted })
	referable := filter(upstreams, func(up *spec) bool { return (s.tenanted || !up.tenanted) && up.keying != global })

	alike := filter(upstreams, func(up *spec) bool { return up.tenanted == s.tenanted })

	switch shape := d.IntN(13); {
	case shape == 0 && len(earlier) > 0:
		d.makeEffects(s, upstreams)
	case (shape < 3 || model.weighs()) && len(sources) > 0:
		d.makeGroup(s, sources, referable)
	case shape >= 9 && len(alike) > 0:
		d.makeView(s, alike, referable)
	case shape < 6 && len(sources) > 0:
		d.makeFollower(s, sources, referable)
	default:
		d.makeListener(s, referable)
	}

	if s.hasModels() && d.IntN(6) < 2+len(s.madeFrom) {
		d.addCollections(s, alike)
	}

	if len(s.totals)+len(s.looksUp) > 0 && s.policy == gormproj.Skip {
		s.policy = gormproj.Park
	}
	s.readsFilled = len(s.joins)+len(s.collects) > 0 && len(s.hears)+len(s.follows) > 0 && d.oneIn(2)
	s.fillsDiffer = len(s.madeFrom)+len(s.collects) > 0 && d.oneIn(2)
	s.deletesWhen = s.hasModels() && len(s.totals) == 0 && len(s.upstreams()) > 0 && d.IntN(4) <= len(s.madeFrom)
	// Each partition would skip its own part of a fan-out.
	skipsFanOuts := s.policy == gormproj.Skip && slices.Contains(s.hears, spreading)
	s.partitioned = s.store != memoryStore && s.keepsKeys() && !skipsFanOuts && d.oneIn(2)
	return s
}

func (d dice) randomMirror(up *spec) *spec {
	name := up.name + "-mirror"
	s := &spec{
		name: name, title: name, model: up.model, tenanted: up.tenanted, edition: edition{version: 1}, keying: sameKey,
		store: mirrorStore, policy: gormproj.Halt, mirrors: system{up}, resets: d.oneIn(2),
	}
	s.partitioned = s.keepsKeys() && d.oneIn(2)
	return s
}

func (d dice) makeView(s *spec, alike, referable system) {
	s.madeFrom, s.narrow = upTo(d, 1, alike), d.oneIn(2)
	if d.oneIn(2) {
		d.addJoins(s, referable)
	}
}

func (d dice) addCollections(s *spec, alike system) {
	s.collects = upTo(d, 1, alike)
	if d.oneIn(3) {
		s.collects = append(s.collects, upTo(d, 1, alike)...)
	}
	for i := range s.collects {
		s.listings[i] = d.randomListing(s)
	}
}

func (d dice) makeListener(s *spec, referable system) {
	s.hears = append(upTo(d, 1+d.IntN(2), s.settingKinds()), upTo(d, d.IntN(3), []kind{closing, flashing})...)
	if !d.oneIn(3) {
		d.addJoins(s, referable)
	}
	if d.oneIn(3) {
		s.looksUp = upTo(d, 1, referable)
	}
}

func (d dice) makeFollower(s *spec, sources, referable system) {
	s.follows = upTo(d, oneOf(d, 1, 1, 1, 2), sources)
	s.keying = d.randomKeying(s, sameKey, sameKey, sameKey, sameKey, byRef, twoKeys)
	s.cascades = !s.merges() && d.oneIn(3)
	if d.oneIn(4) {
		s.hears = upTo(d, 2, append(s.settingKinds(), closing))
	}
	if d.oneIn(5) {
		d.addJoins(s, referable)
	}
}

func (d dice) makeGroup(s *spec, sources, referable system) {
	s.totals = upTo(d, oneOf(d, 1, 1, 1, 2), sources)
	s.keying = d.randomKeying(s, byRef, byRef, twoKeys)
	// A sum of floats is right only if it can be made afresh from its members, which listeners prevent.
	if !s.model.weighs() && d.oneIn(3) {
		s.hears, s.follows = upTo(d, 1, s.settingKinds()), upTo(d, d.IntN(2), sources)
	}
	if d.oneIn(4) {
		d.addJoins(s, referable)
	}
}

func (d dice) makeEffects(s *spec, upstreams system) {
	s.store, s.tenanted = noStore, false
	if d.oneIn(4) {
		s.hears = []kind{posting, flashing}
		return
	}
	s.tenanted = oneOf(d, upstreams...).tenanted
	s.follows = upTo(d, oneOf(d, 1, 1, 2), filter(upstreams, func(up *spec) bool { return up.tenanted == s.tenanted }))
}

func (d dice) addJoins(s *spec, referable system) {
	s.joins = upTo(d, 1, referable)
	if d.oneIn(3) {
		s.joins = append(s.joins, upTo(d, 1, referable)...)
	}
}

func (d dice) randomKeying(s *spec, choices ...keying) keying {
	if !s.tenanted {
		choices = append(choices, global)
	}
	return oneOf(d, choices...)
}

// settingKinds are the appended events that may set its fields.
func (s *spec) settingKinds() []kind {
	if s.tenanted {
		return []kind{posting, spreading}
	}
	return []kind{posting, spreading, pricing}
}

func (s *spec) upstreams() system {
	return slices.Concat(s.follows, s.totals, s.fillsFrom(), s.looksUp, s.mirrors)
}

// fillsFrom returns the upstreams whose models its fills take.
func (s *spec) fillsFrom() system { return slices.Concat(s.madeFrom, s.joins, s.collects) }

// chain returns its upstreams at any depth, and then itself. That is the order in which their states of one event arrive.
func (s *spec) chain() system {
	chain := system{s}
	for _, up := range s.upstreams() {
		chain = append(chain, up.chain()...)
	}
	slices.SortFunc(chain, func(a, b *spec) int { return cmp.Or(a.depth()-b.depth(), strings.Compare(a.name, b.name)) })
	return slices.Compact(chain)
}

// above is the chain without the projection itself.
func (s *spec) above() system {
	chain := s.chain()
	return chain[:len(chain)-1]
}

func (s *spec) depth() (depth int) {
	for _, up := range s.upstreams() {
		depth = max(depth, up.depth()+1)
	}
	return depth
}

func (s *spec) takes(k kind) bool {
	return slices.Contains(s.hears, k) || k == buying && len(s.looksUp) > 0
}

func (s *spec) hasModels() bool { return s.store != noStore && !s.isMirror() }

func (s *spec) isMirror() bool { return s.store == mirrorStore }

func (s *spec) relates() bool { return s.oncePerEvent() || len(s.looksUp) > 0 }

func (s *spec) keepsKeys() bool {
	return s.chain().all(func(stage *spec) bool { return !stage.merges() && !stage.relates() })
}

// oncePerEvent reports whether it finishes and publishes a model once for an event, rather than once for each message.
func (s *spec) oncePerEvent() bool { return len(s.totals)+len(s.fillsFrom()) > 0 }

func (s *spec) onlyGroups() bool { return len(s.totals) > 0 && len(s.hears)+len(s.follows) == 0 }

// derived reports whether a model can be made afresh from its upstreams' present ones.
func (s *spec) derived() bool { return len(s.madeFrom) > 0 || s.onlyGroups() }

// merges reports whether the states of several keys of an upstream can reach one of its models.
func (s *spec) merges() bool {
	return s.keying != sameKey || s.follows.any(func(up *spec) bool { return up.tenanted != s.tenanted })
}

// hearsOnce reports whether an event runs at most one listener on each model. A position and a key then tell its work apart.
func (s *spec) hearsOnce() bool {
	if len(s.follows) == 0 {
		return true
	}
	up := s.follows[0]
	return len(s.follows) == 1 && len(s.hears) == 0 && !s.merges() && (up.oncePerEvent() || up.hearsOnce())
}

// plain reports whether each model has one source, and gets a state for each of that source's.
func (s *spec) plain() bool { return s.hearsOnce() && !s.relates() && !s.deletesWhen && !s.cascades }

// from returns a projection and its downstreams at any depth.
func (y system) from(top *spec) system {
	return filter(y, func(s *spec) bool { return slices.Contains(s.chain(), top) })
}

func (y system) any(test func(*spec) bool) bool { return slices.ContainsFunc(y, test) }

func (y system) all(test func(*spec) bool) bool {
	return !y.any(func(s *spec) bool { return !test(s) })
}

func (y system) names() (names []string) {
	for _, s := range y {
		names = append(names, s.name)
	}
	return names
}

func (y system) String() string {
	var text strings.Builder
	for _, s := range y {
		policy := map[gormproj.Policy]string{gormproj.Halt: "Halt", gormproj.Skip: "Skip", gormproj.Park: "Park"}[s.policy]
		fmt.Fprintf(&text, "%s: %s, %s", s.name, s.store, policy)
		mention := func(has bool, what ...any) {
			if has {
				text.WriteString(", " + fmt.Sprint(what...))
			}
		}
		mention(len(s.hears) > 0, "hears ", s.hears)
		mention(len(s.follows) > 0, "follows ", s.follows.names())
		mention(len(s.totals) > 0, "totals ", s.totals.names())
		mention(s.keying != sameKey, s.keying)
		mention(len(s.madeFrom) > 0, "made from ", s.madeFrom.names())
		mention(s.narrow, "narrow")
		mention(len(s.joins) > 0, "joins ", s.joins.names())
		for i, up := range s.collects {
			mention(true, "collects ", up.name, " ", s.listings[i])
		}
		mention(s.isMirror(), "mirrors ", s.mirrors.names())
		mention(s.resets, "OnReset")
		mention(len(s.looksUp) > 0, "looks up ", s.looksUp.names())
		mention(s.readsFilled, "reads filled fields")
		mention(s.deletesWhen, "DeleteWhen")
		mention(s.cascades, "Cascade")
		mention(s.notifies, "notifies")
		mention(s.partitioned, "partitioned")
		mention(s.manual, "ManualRebuild")
		text.WriteString("\n")
	}
	return text.String()
}
