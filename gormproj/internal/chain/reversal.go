package chain

import (
	"cmp"
	"errors"
	"math"
	"reflect"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/keys"
)

// This file finds out whether retracting a member undoes its tally. Only trying can tell, as a tally is the app's code.

// add tallies a member, and tries on a copy whether that can be undone.
func (g *group) add(state *groupState, tally *plan.Tally, memberKey string, member, model any) error {
	state.Count++
	first := state.Count == 1
	state.Tried = state.Tried || first
	if state.Irreversible {
		return g.stage.Tally(tally.Add, member, model)
	}
	before := deep.Copy(model)
	if err := g.stage.Tally(tally.Add, member, model); err != nil {
		return err
	}
	switch undone := g.undoes(tally, member, before, model); {
	case !undone && !first:
		state.Irreversible = true
	case !undone: // which is harmless if it sets what all members share, such as their group's name
		state.First = new(keys.Hash(memberKey))
	}
	if first { // a maximum that its own retraction resets shows only beside an equal member
		twice, err := g.tallied(tally.Add, member, model)
		state.Irreversible = err == nil && !g.undoes(tally, member, model, twice)
	}
	if state.Irreversible {
		g.stage.evaluator.MetIrreversible = true
	}
	return nil
}

// tallied returns a copy of the model after a tally, which may panic, as by dividing by the count.
func (g *group) tallied(route *plan.Route, member, model any) (any, error) {
	result := deep.Copy(model)
	return result, fold.Protect(func() error { return g.stage.Tally(route, member, result) })
}

// undoes reports whether retracting the member takes a model from after back to before.
func (g *group) undoes(tally *plan.Tally, member, before, after any) bool {
	before, after = g.rounded(before), g.rounded(after)
	undone, err := g.tallied(tally.Retract, member, after)
	if err != nil || !deep.Alike(before, g.rounded(undone), near) {
		return false
	}
	// A maximum of close floats is near its former value, but a retraction does not move it.
	return !g.hasFloats || differingFloats(after, undone) >= differingFloats(before, after)
}

// rounded returns the model as its columns would store it. A value that they refuse fails later.
func (g *group) rounded(model any) any {
	if !g.stage.Plan.Shape.Rounds() {
		return model
	}
	stored := deep.Copy(model)
	_ = g.stage.Plan.Shape.SettleValues(stored, g.stage.Evaluate)
	return stored
}

var errIrreversible = errors.New("retracting a member does not undo its tally, and a model with listeners or hooks cannot be made afresh from its members: " +
	"use counts and sums, of integers or of decimals that their column does not round, or move the Group to a projection of its own")

// checkRetraction totals the present members with and without the one that was retracted. It also finds out anew which of them cannot be retracted.
func (g *group) checkRetraction(open *openGroup, key string) error {
	without, err := g.stage.Plan.NewModel(key)
	if err != nil {
		return err
	}
	with, found := deep.Copy(without), groupState{}
	if err := g.stage.Tally(open.tally.Add, open.former, with); err != nil {
		return err
	}
	err = g.eachMember(key, func(tally *plan.Tally, key string, member any) error {
		return cmp.Or(g.stage.Tally(tally.Add, member, with), g.add(&found, tally, key, member, without))
	})
	if err != nil {
		return err
	}
	open.Tried, open.Irreversible, open.First = true, found.Irreversible, found.First
	if g.undoes(open.tally, open.former, without, with) || found.Count == 0 && g.isOverwritten(open, without, with) {
		return nil
	}
	return errIrreversible
}

// isOverwritten reports whether the next member would do away with what a group's last one leaves behind, as it does with the group's name.
func (g *group) isOverwritten(open *openGroup, empty, withLast any) bool {
	blank := reflect.New(open.tally.Source.Model).Interface()
	want, err := g.tallied(open.tally.Add, blank, empty)
	if err != nil { // the tally takes no such member, so there is no telling
		return true
	}
	got, err := g.tallied(open.tally.Retract, open.former, withLast)
	if err == nil {
		got, err = g.tallied(open.tally.Add, blank, got)
	}
	return err != nil || deep.Alike(got, want, near)
}

func differingFloats(a, b any) (count int) {
	deep.EachFloat(a, b, func(x, y reflect.Value) bool {
		if x.Float() != y.Float() {
			count++
		}
		return true
	})
	return count
}

// precision returns the relative error of one rounding of a float, and the greatest that a total may have.
func precision(v reflect.Value) (rounding, tolerated float64) {
	if v.Kind() == reflect.Float32 {
		return 0x1p-23, 1e-3
	}
	return 0x1p-52, 1e-6
}

func near(a, b reflect.Value) bool {
	_, tolerated := precision(a)
	return math.Abs(a.Float()-b.Float()) <= tolerated*max(math.Abs(a.Float()), math.Abs(b.Float()), 1)
}

// keepsPrecision is false if a float has shrunk so far that its earlier roundings now matter.
func keepsPrecision(before, after reflect.Value) bool {
	rounding, tolerated := precision(before)
	return math.Abs(before.Float())*rounding <= tolerated*max(math.Abs(after.Float()), 1)
}
