package model_test

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// ids are the keys of all models, so that references meet them.
var ids = []string{"", "a", "A", "ü,b", "0"}

// nothing is a reference that gives no key.
const nothing = "-"

type kind string

const (
	posting   kind = "post"   // sets one model's fields
	spreading kind = "spread" // does so for any number of models
	pricing   kind = "price"  // is like posting, but has no tenant
	flashing  kind = "flash"  // is like posting, but is published instead of appended
	closing   kind = "close"  // deletes one model
	buying    kind = "buy"    // has any number of models look one up
)

// Facts are what every event carries.
type Facts struct {
	// N is the event's position. It is in the metadata too, for the listeners on states.
	N           int64
	Tenant, Ref string
	Amount      int64
	// Secret is a marker, until the event is redacted.
	Secret string
	// Archived soft-deletes the model.
	Archived bool
	// Flaw is N if the event has a fault. Models keep it, and so pass it to fills and tallies.
	Flaw int64
}

func (f Facts) facts() Facts { return f }

type (
	posted struct {
		ID string `proj:"aggregateId"`
		Facts
	}
	priced  posted
	flashed posted
	closed  posted
	spread  struct {
		IDs []string
		Facts
	}
	bought spread
)

var eventTypes = []gormproj.EventType{
	gormproj.Event[posted]("posted"), gormproj.Event[priced]("priced"), gormproj.Event[flashed]("flashed"),
	gormproj.Event[closed]("closed"), gormproj.Event[spread]("spread"), gormproj.Event[bought]("bought"),
}

// event is an entry of the log.
type event struct {
	Facts
	kind             kind
	ids              []string
	imported, erased bool
	// calm is set if it came while there was no fault, and so has never had a dead letter.
	calm   bool
	time   time.Time // of an import
	fault  *fault
	healed bool
	// clerk is a marker in its metadata, which it has inherited if it has a cause.
	clerk string
	cause *event
}

func (e *event) payload() any {
	switch e.kind {
	case spreading:
		return spread{e.ids, e.Facts}
	case buying:
		return bought{e.ids, e.Facts}
	case pricing:
		return priced{e.ids[0], e.Facts}
	case flashing:
		return flashed{e.ids[0], e.Facts}
	case closing:
		return closed{e.ids[0], e.Facts}
	}
	return posted{e.ids[0], e.Facts}
}

func (e *event) String() string {
	text := fmt.Sprintf("%d: %s %q of %.5q, amount %d, ref %q", e.N, e.kind, e.ids, e.Tenant, e.Amount, e.Ref)
	if e.Archived {
		text += ", archived"
	}
	if e.imported {
		text += ", imported"
	}
	if e.cause != nil {
		text += fmt.Sprint(", caused by ", e.cause.N)
	}
	if e.fault != nil {
		text += fmt.Sprintf(", fails a %s of %s for %q", e.fault.site, e.fault.in.name, e.fault.ids)
	}
	return text
}

type site string

const (
	inListener site = "listener"
	inFill     site = "fill"
	inTally    site = "tally"
)

// fault makes some of a projection's code fail on what comes of one event, until it is healed.
// None begins after its event's commit: downstreams fold their upstreams again, and need them to be pure.
type fault struct {
	in   *spec
	site site
	// ids are the models for which it fails, or nil for all.
	ids []string
}

// strikes is false for nil.
func (f *fault) strikes(name string, at site, id string) bool {
	return f != nil && f.in.name == name && f.site == at && (f.ids == nil || slices.Contains(f.ids, id))
}

// key has no tenant in a shared model.
type key struct{ Tenant, ID string }

func (k key) String() string { return fmt.Sprintf("%q of %.5q", k.ID, k.Tenant) }

// Fields are what every model has.
type Fields struct {
	// Trail has a mark for each call of a listener, and so shows all that the model got, in order.
	Trail        string
	Ref, Secret  string
	Amount, Flaw int64
	// Grade follows from Amount, and gives an order with ties and nulls.
	Grade     sql.NullInt64
	DeletedAt gorm.DeletedAt `proj:"index"`

	// The first join fills Via, Told and Joined, and the second one Further.
	Via, Told       string
	Joined, Further int64

	// The first collection fills Listed, Count and perhaps Via, and the second one Relisted.
	Listed, Relisted string
	Count            int64

	// Members and Sum are a group's totals.
	Members, Sum int64
}

func (f *Fields) setAmount(amount int64) {
	f.Amount, f.Grade = amount, sql.NullInt64{}
	if amount%5 > 0 {
		f.Grade = sql.NullInt64{Int64: amount%3 - 1, Valid: true}
	}
}

// archived marks a model as soft-deleted.
var archived = gorm.DeletedAt{Time: time.Unix(1, 0).UTC(), Valid: true}

// row is a model of any projection.
type row struct {
	Key key
	Fields
	// Weight is a total of floats, which only some model types have.
	Weight float64
}

func (s *spec) newRow(k key) row {
	return row{Key: k, Fields: Fields{Trail: fmt.Sprintf("%q", k.ID) + s.signature(!s.fillsDiffer), Ref: k.ID, Via: nothing}}
}

// signature shows the behaviour of the code that has made a model.
func (s *spec) signature(shown bool) string {
	if !shown {
		return ""
	}
	return fmt.Sprint("/", s.behaviour)
}

// digest leaves out the weight, whose rounding depends on the order of the sum.
func (r row) digest() int64 {
	text := fmt.Sprintln(r.Key, r.Trail, r.Ref, r.Amount, r.DeletedAt.Valid, r.Via, r.Joined, r.Further, r.Listed, r.Relisted, r.Members, r.Sum)
	return int64(uint16(crc32.ChecksumIEEE([]byte(text))))
}

// view is the part of an upstream's model that the first join takes.
type view struct {
	Ref, Secret       string
	Amount, Flaw, Sum int64
}

// state is a model as an upstream publishes it.
type state struct {
	N       int64
	Row     row
	Deleted bool
}

func (s *spec) keyOf(tenant, id string) key {
	switch {
	case s.keying == global:
		return key{ID: s.name}
	case s.tenanted:
		return key{tenant, id}
	}
	return key{ID: id}
}

// keys returns the distinct keys for some ids, in order.
func (s *spec) keys(tenant string, ids []string) (keys []key) {
	for _, id := range ids {
		if k := s.keyOf(tenant, id); !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// keysOfEvent returns the models that an event reaches directly.
func (s *spec) keysOfEvent(e *event) []key {
	switch {
	case e.erased || !s.takes(e.kind):
		return nil
	case s.keying == global:
		return []key{{ID: s.name}}
	}
	return s.keys(e.Tenant, e.ids)
}

// takesAny reports whether it has a listener for one of the events.
func (s *spec) takesAny(events []*event) bool {
	return slices.ContainsFunc(events, func(e *event) bool { return s.takes(e.kind) })
}

// idsOfState returns the models that an upstream's model goes to.
func (s *spec) idsOfState(up row) []string {
	if s.keying == sameKey || s.keying == global {
		return []string{up.Key.ID}
	}
	referred := filter([]string{up.Via, up.Ref}, func(id string) bool { return id != nothing })
	referred = referred[:min(1, len(referred))]
	if s.keying == twoKeys {
		return append(referred, "0")
	}
	return referred
}

func eventMark(f Facts) string { return fmt.Sprintf("%d:%d", f.N, f.Amount) }

func (s *spec) stateMark(up *spec, st state) string {
	if s.blind() {
		return fmt.Sprintf("%d:%s", st.N, up.name)
	}
	mark := fmt.Sprintf("%d:%s=%x", st.N, up.name, st.Row.digest())
	if st.Deleted {
		mark += "-deleted"
	}
	return mark
}

// blind reports whether its listeners must ignore what is in a state. The order in which
// a join or a group publishes the models of one event is not specified, and they would show it.
func (s *spec) blind() bool { return s.merges() && s.above().any((*spec).oncePerEvent) }

func (s *spec) leaveMark(r *row, mark string) {
	r.Trail += " " + mark
	if s.readsFilled {
		r.Trail += fmt.Sprint("j", r.Joined, "c", r.Count)
	}
	if s.version > 1 {
		r.Trail += fmt.Sprint("v", s.version)
	}
}

func (s *spec) onEvent(f Facts, r *row) {
	s.leaveMark(r, eventMark(f)+f.Secret)
	r.Ref, r.Secret, r.Flaw, r.DeletedAt = f.Ref, f.Secret, f.Flaw, gorm.DeletedAt{}
	r.setAmount(f.Amount)
	if f.Archived {
		r.DeletedAt = archived
	}
}

func (s *spec) onState(up *spec, st state, clerk string, r *row) {
	s.leaveMark(r, s.stateMark(up, st)+clerk)
	if !s.blind() {
		r.Ref, r.Secret, r.Flaw = st.Row.Ref, st.Row.Secret, st.Row.Flaw
		r.setAmount(st.Row.Amount)
	}
}

func (s *spec) onLookup(f Facts, found *row, r *row) {
	if found == nil {
		s.leaveMark(r, fmt.Sprint(f.N, ":none"))
		return
	}
	s.leaveMark(r, fmt.Sprintf("%d:found=%x%s", f.N, found.digest(), found.Secret))
	r.setAmount(r.Amount + found.Amount)
}

// fillFrom adds to the trail, which would show a model that was not made afresh.
func (s *spec) fillFrom(up row, r *row) {
	r.Ref, r.Flaw = up.Ref, up.Flaw
	if s.narrow {
		s.leaveMark(r, "from"+s.signature(s.fillsDiffer))
		r.setAmount(1 + (up.Amount+up.Members)%2)
		return
	}
	s.leaveMark(r, fmt.Sprintf("from=%x", up.digest())+s.signature(s.fillsDiffer))
	r.Secret = up.Secret
	r.setAmount(up.Amount + up.Sum%100)
	if r.Amount%9 == 1 {
		r.DeletedAt = archived
	}
}

// fillCollection shows the members in their order.
func (s *spec) fillCollection(i int, members []row, r *row) {
	list := fmt.Sprint(r.Joined, s.signature(s.fillsDiffer))
	for _, member := range members {
		list += fmt.Sprintf(" %q=%x%s", member.Key.ID, member.digest(), member.Secret)
	}
	if i > 0 {
		r.Relisted = fmt.Sprint(r.Further, " ", list)
		return
	}
	r.Listed, r.Count = list, int64(len(members))
	if len(s.joins) > 1 && len(members) > 0 {
		r.Via = members[0].Key.ID
	}
}

func fillFirst(v *view, r *row) {
	r.Via, r.Told, r.Joined = nothing, "", 0
	if v != nil {
		r.Via, r.Told, r.Joined = v.Ref, v.Secret, 1+v.Amount+v.Sum
	}
}

func fillSecond(up *row, r *row) {
	r.Further = 0
	if up != nil {
		r.Further = 1 + up.digest()
	}
}

// weights are exact, but a sum with the largest loses the others.
var weights = []float64{0.25, 2, 0.5, 4e16}

func (s *spec) tally(member row, sign int64, r *row) {
	r.Members += sign
	r.Sum += sign * member.digest()
	if s.model.weighs() {
		r.Weight += float64(sign) * weights[member.Amount%int64(len(weights))]
	}
}

func gone(r row) bool { return (r.Amount+r.Joined+r.Count)%4 == 0 }
