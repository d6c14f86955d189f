package chain

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/members"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// collection fills a model from the upstream's models that refer to it. Each key has a sorted
// index of those, whether or not it has a model, and gets a refill if a change reaches the first Limit of them.
type collection struct {
	*plan.Collection
	stage, source *stage
	pages         pages
	flat          bool // a member shares nothing with a shallow copy
	// via marks the origins of its refills.
	via string
	// changed has the keys whose members the present event has changed.
	changed []changedOwner
	// proofs counts the times that the fill has changed a model, and been seen not to accumulate.
	proofs int
}

type changedOwner struct {
	key    string
	refill fold.Message
}

func newCollection(s *stage, declared *plan.Collection, index int) *collection {
	e := s.evaluator
	c := &collection{
		Collection: declared, stage: s, source: e.stageOf(declared.Source), pages: pages{e.records(declared.Index)},
		flat: deep.Flat(declared.Source.Model), via: "collect" + strconv.Itoa(index),
	}
	if s.Plan.From != nil { // whose fills may accumulate
		c.proofs = enoughProofs
	}
	c.source.KeepFormer = true
	return c
}

// pages implements members.Pages.
type pages struct{ Models }

func (p pages) Get(key string) (*members.Page, error) {
	model, err := LoadOne(p, key)
	page, _ := model.Value.(*members.Page)
	return page, err
}

func (p pages) Preload(keys []string) error { return loadAll(p, keys) }

func (p pages) Put(key string, page *members.Page, bytes int) {
	model := p.Cached().Get(key)
	if model == nil { // the page has a new id
		model = p.Cached().Add(key)
	}
	if page == nil {
		p.Cached().Set(model, nil, bytes)
	} else {
		p.Cached().Set(model, page, bytes)
	}
}

// membersOf returns a key's index. A tenant's pages have one prefix, even if the tenant is the whole key.
func (c *collection) membersOf(key string) members.Sorted {
	if of := c.stage.Plan; of.Tenanted() {
		name, own := of.Shape.SplitKey(key)
		key = pagesOfTenant(name).From + own
	}
	return members.Sorted{Pages: c.pages, Owner: key}
}

func pagesOfTenant(name string) shape.KeyRange {
	return shape.KeyRange{From: strconv.Quote(name) + "/", Through: strconv.Quote(name) + "0"}
}

// place is where one state of a member stands: its entry, in the indexes of its owners.
type place struct {
	// entry has the member's sort key in hexadecimal, a space, and its key.
	entry  string
	owners []string
}

func memberOf(entry string) string { return entry[strings.IndexByte(entry, ' ')+1:] }

// ownersOf returns none for a member that is nil, or does not meet the condition.
func (c *collection) ownersOf(s fold.State, member any) ([]string, error) {
	if member == nil || !c.Query.Where.Holds(member) {
		return nil, nil
	}
	owners, err := c.Owners.Keys(member, s.Event, nil)
	return slices.DeleteFunc(owners, func(key string) bool { return !c.stage.evaluator.scope.has(c.stage.Plan, key) }), err
}

func (c *collection) placeOf(s fold.State, member any) (p place, err error) {
	if p.owners, err = c.ownersOf(s, member); len(p.owners) > 0 {
		p.entry = hex.EncodeToString(c.Query.SortKey(member)) + " " + s.Key
	}
	return p, err
}

func (c *collection) follows(s fold.State) bool { return s.Source == c.Source && s.Changes() }

func (c *collection) hear(s fold.State) error {
	if !c.follows(s) {
		return nil
	}
	refill := refillFor(s, c.via)
	was, _ := c.placeOf(s, s.Former) // one that gives no keys was never indexed
	is, err := c.placeOf(s, s.Present())
	if err != nil {
		err = c.stage.failKeys(refill, fmt.Errorf("%s: the reference of %q in %q: %w", c.Label, s.Key, c.Source.Title, err))
	} else {
		c.stage.foundKeys(s)
	}
	if err != nil {
		return err
	}
	if err := c.move(was, is, refill); err != nil {
		return c.stage.evaluator.blameLoad(fold.Work{Plan: c.stage.Plan, Message: refill, Target: -1}, err)
	}
	return nil
}

func (c *collection) trace(s fold.State, t *Trace) {
	if !c.follows(s) {
		return
	}
	for _, member := range []any{s.Former, s.Present()} {
		owners, _ := c.ownersOf(s, member)
		t.Collecting = append(t.Collecting, slices.DeleteFunc(owners, func(key string) bool { return c.stage.isForeign(s.Event, key) })...)
	}
}

// move takes a member from one place to another, and notes the owners whose fills get it in either.
func (c *collection) move(was, is place, refill fold.Message) error {
	stays := was.entry == is.entry && slices.Equal(was.owners, is.owners)
	for _, key := range was.owners {
		if err := c.noteIfListed(key, was.entry, refill); err != nil {
			return err
		}
		if stays {
			continue
		}
		if err := c.membersOf(key).Remove(was.entry); err != nil {
			return err
		}
	}
	if stays {
		return nil
	}
	for _, key := range is.owners {
		if err := c.membersOf(key).Add(is.entry); err != nil {
			return err
		}
		if err := c.noteIfListed(key, is.entry, refill); err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) noteIfListed(key, entry string, refill fold.Message) error {
	if c.Query.Limit > 0 {
		first, err := c.membersOf(key).First(c.Query.Limit)
		if err != nil || len(first) == 0 || entry > first[len(first)-1] {
			return err
		}
	}
	// A member that moves within one index needs one refill.
	if last := len(c.changed) - 1; last < 0 || c.changed[last].key != key {
		c.changed = append(c.changed, changedOwner{key, refill})
	}
	return nil
}

func (c *collection) followUp() error {
	for _, owner := range c.changed {
		if err := c.stage.askRefill(owner.refill, owner.key, c); err != nil {
			return err
		}
	}
	c.changed = c.changed[:0]
	return nil
}

func (c *collection) reset() { c.changed = nil }

var errTooMany = fmt.Errorf("the model has more than %d members: give the query a Limit, or total them with Group", plan.MostCollected)

func (c *collection) fill(key string, model any) error {
	s, index := c.stage, c.membersOf(key)
	s.At(c.Label)
	if c.Query.Limit == 0 && s.Plan.OnlyGroups() && s.Message() != nil && s.Message().Route.Role != plan.Refill { // its tally may come with each new member
		if postponed := s.postpone(key, asRefill(*s.Message()), c); postponed {
			return nil
		}
	}
	if count, err := index.Count(); err != nil || c.Query.Limit == 0 && count > plan.MostCollected {
		return cmp.Or(err, errTooMany)
	}
	found, err := c.load(index)
	if err != nil {
		return err
	}
	if c.proofs >= enoughProofs || len(found) == 0 {
		c.Fill(c.detached(found), model)
	} else if err := c.fillAndCheck(found, model); err != nil {
		return err
	}
	return s.Plan.CheckKey(model, key)
}

// load returns the members that the fill gets.
func (c *collection) load(index members.Sorted) ([]any, error) {
	keys, err := firstMembers(index, c.Query.Limit)
	if err != nil {
		return nil, err
	}
	found := make([]any, 0, len(keys))
	err = c.source.each(keys, func(_ string, member any) error {
		found = append(found, member)
		return nil
	})
	return found, err
}

func firstMembers(index members.Sorted, limit int) ([]string, error) {
	entries, err := index.First(limit)
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = memberOf(entry)
	}
	return keys, err
}

// Collected returns the keys of all the members that a key has in one of the stage's collections, in its order and whatever its Limit.
func (e *Evaluator) Collected(of *plan.Plan, declared *plan.Collection, key string) ([]string, error) {
	return firstMembers(e.collectionOf(of, declared).membersOf(key), 0)
}

// FirstCollected is Collected for many keys, and up to limit members of each.
func (e *Evaluator) FirstCollected(of *plan.Plan, declared *plan.Collection, keys []string, limit int) (map[string][]string, error) {
	c, found := e.collectionOf(of, declared), map[string][]string{}
	err := c.pages.Preload(c.rootsOf(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		found[keys[i]], err = firstMembers(c.membersOf(keys[i]), limit)
	}
	return found, err
}

func (e *Evaluator) collectionOf(of *plan.Plan, declared *plan.Collection) *collection {
	fills := e.stageOf(of).fills
	i := slices.IndexFunc(fills, func(f filler) bool {
		c, collects := f.(*collection)
		return collects && c.Collection == declared
	})
	return fills[i].(*collection)
}

func (c *collection) rootsOf(keys []string) []string {
	roots := make([]string, len(keys))
	for i, key := range keys {
		roots[i] = c.membersOf(key).RootKey()
	}
	return roots
}

// detached returns members that the app's code may keep or change.
func (c *collection) detached(found []any) []any {
	if c.flat {
		return found
	}
	copies := make([]any, len(found))
	for i, member := range found {
		copies[i] = deep.Copy(member)
	}
	return copies
}

// enoughProofs is more than one, as a fill may assign some fields, and add to others only for some members.
const enoughProofs = 64

// fillAndCheck finds a fill that appends or adds to what it left the last time, which is an easy mistake with a list.
func (c *collection) fillAndCheck(found []any, model any) error {
	before := deep.Copy(model)
	c.Fill(c.detached(found), model)
	if deep.Equal(before, model) {
		return nil
	}
	again := deep.Copy(model)
	c.Fill(c.detached(found), again)
	if !deep.Equal(model, again) {
		c.proofs = 0
		return errors.New("it gives another result when it runs again: have it set its fields afresh, and not add to them")
	}
	c.proofs++
	return nil
}

func (c *collection) foresee(events []*eventlog.Event, changing map[*plan.Plan][]string) (keys []string) {
	for _, e := range events {
		if guess := c.Guesses[e.Type]; guess != nil && e.Err == nil && c.Source.Reach[e.Type] != nil {
			keys, _ = guess.Keys(e.Value, e, keys)
		}
	}
	for _, key := range changing[c.Source] {
		if member := c.source.Models.Get(key); member != nil && member.Value != nil {
			keys, _ = c.Owners.Keys(member.Value, &eventlog.Event{}, keys)
		}
	}
	return keys
}

// preload leaves out the members of large indexes, which are worth a query of their own.
func (c *collection) preload(keys []string) error {
	roots := c.rootsOf(keys)
	if err := c.pages.Preload(roots); err != nil {
		return err
	}
	var wanted []string
	for _, key := range roots {
		root, _ := c.pages.Get(key)
		if root == nil || len(root.Children) > 0 || len(wanted) > preloadedMembers {
			continue
		}
		for _, entry := range root.Entries[:min(len(root.Entries), cmp.Or(c.Query.Limit, root.Count))] {
			wanted = append(wanted, memberOf(entry))
		}
	}
	return loadAll(c.source.models, wanted)
}

// preloadedMembers bounds the memory of that.
const preloadedMembers = 8 * chunkSize
