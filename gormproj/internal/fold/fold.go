// Package fold folds one message into one projection's models. It calls the listeners, and gives changed
// models and published states. It does no I/O, and knows nothing of chains, transactions or dead letters.
package fold

import (
	"fmt"
	"sync/atomic"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/shape"
)

// Host gives the app's code what a Folder does not have: a context and a database handle.
// It is not called for a listener that takes only an event and a model.
type Host interface {
	// Call sets call.Context, and call.Tx if the listener takes one, and passes the call on to Invoke.
	Call(of *plan.Plan, m *Message, step plan.Step, call *listener.Call) error
	// Hook calls one of a model's GORM hooks, on behalf of the message.
	Hook(of *plan.Plan, m *Message, hook func(*gorm.DB) error) error
}

// Relations is what relations add to the end of an event.
type Relations interface {
	// Complete finishes a model that the event has opened.
	Complete(*Model) error
	// Changed is told of a key's settled model, and of the former one. Either may be nil.
	Changed(key string, former, value any) error
	// Attempted is told how the work on a model has ended, if the plan PassesOver it. It returns whether to go past a failure.
	Attempted(work Work, cause error) (passOver bool)
}

// Folder folds messages into one projection's models. It is not safe for
// concurrent use. After an error the models are in no defined state, and must be cleared.
type Folder struct {
	Plan   *plan.Plan
	Models *Models
	Host   Host
	// Relations is needed only if the plan HoldsModels.
	Relations Relations
	// Evaluate asks the database what it would store, for the few values whose fate only it knows.
	Evaluate shape.Evaluator
	// Publish, if set, gets each state of a model.
	Publish func(State)
	// ModelsOnly leaves out the listeners that take no model.
	ModelsOnly bool
	// KeepCauses makes each changed Model remember its Cause. Models with hooks always do.
	KeepCauses bool
	// KeepFormer gives each published State its Former. A plan with joins needs it too, as does Model.Settled.
	KeepFormer bool

	// held has the event's first work on each model that waits for EndEvent.
	held []Work

	// Where Fold stands, so that an error or a panic can be blamed.
	message *Message
	target  int
	site    string
	running atomic.Pointer[listener.Listener]

	// call is reused, to spare allocations.
	call listener.Call
}

// Fold calls the message's listeners on each of its targets. Like that of the other methods that take a message, its error is an *Error.
func (f *Folder) Fold(m *Message) error { return f.end(f.fold(f.begin(m))) }

func (f *Folder) begin(m *Message) *Message {
	f.message, f.target, f.site = m, 0, ""
	return m
}

func (f *Folder) end(err error) error {
	if err != nil {
		return f.Interrupt(err)
	}
	f.message = nil
	return nil
}

// At names the app's code that is about to run, for errors.
func (f *Folder) At(site string) { f.site = site }

// Interrupt blames cause, such as a panic, on the work that Fold was doing. It returns nil if there was none.
func (f *Folder) Interrupt(cause error) error {
	if f.message == nil {
		return nil
	}
	failed := f.Blame(cause)
	f.message = nil
	return failed
}

// Blame is Interrupt for work that is in progress, and goes on.
func (f *Folder) Blame(cause error) *Error {
	if f.site != "" {
		cause = fmt.Errorf("%s: %w", f.site, cause)
	}
	return &Error{f.work(), cause}
}

// Message returns the one in progress.
func (f *Folder) Message() *Message { return f.message }

func (f *Folder) work() Work { return Work{f.Plan, *f.message, f.target} }

// runs reports whether the Folder calls the listener for an event in that mode.
func (f *Folder) runs(l *listener.Listener, mode listener.Mode) bool {
	return mode < l.SkipFrom && (l.Model != nil || !f.ModelsOnly)
}

// LastListener returns the place of the listener that was called last since Idle, or "". Any goroutine may call it.
func (f *Folder) LastListener() string {
	if l := f.running.Load(); l != nil {
		return l.Site
	}
	return ""
}

// Idle tells the Folder that the caller has turned to other work.
func (f *Folder) Idle() { f.running.Store(nil) }

func (f *Folder) fold(m *Message) error {
	holds := f.Plan.HoldsModels()
	if holds {
		if err := f.beginHeld(m); err != nil {
			return err
		}
	}
	f.call = listener.Call{Event: m.Event, Value: m.Value, Deleted: m.Origin != nil && m.Origin.Deleted, Keys: f.Plan}
	for i := range m.Route.Steps {
		if err := f.runStep(i, m); err != nil {
			return err
		}
	}
	if holds || !m.Route.Folds {
		return nil
	}
	return f.eachTarget(m, f.finish)
}

func (f *Folder) eachTarget(m *Message, fn func(Target) error) error {
	for i, target := range m.Targets {
		f.target, f.site = i, ""
		if err := fn(target); err != nil {
			return err
		}
	}
	return nil
}

// runStep calls one listener: for each target if it takes the model, and otherwise once.
func (f *Folder) runStep(index int, m *Message) error {
	step := m.Route.Steps[index]
	if step.Model == nil {
		if !m.Lead || !f.runs(step.Listener, m.Mode) {
			return nil
		}
		f.target, f.call.Model, f.call.Mode, f.call.Key = 0, nil, m.Mode, nil
		if f.Plan.Shape == nil && len(m.Targets) > 0 {
			f.call.Key = &m.Targets[0].Key
		}
		return f.invoke(step)
	}
	if len(m.Targets) >= wideFanOut && step.Shared != nil {
		return f.runWide(index, m)
	}
	return f.runOnTargets(step, index, m)
}

func (f *Folder) runOnTargets(step plan.Step, index int, m *Message) error {
	for i := range m.Targets {
		if !f.runs(step.Listener, m.Targets[i].Mode) {
			continue
		}
		f.target = i
		if step.Link != nil {
			found := m.Found[index]
			if found.Err != nil {
				f.site = step.Label
				return found.Err
			}
			f.call.View = step.Link.View(found.Model)
		}
		if err := f.runOnModel(step, &m.Targets[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) runOnModel(step plan.Step, target *Target) error {
	model := target.Model
	if err := f.ensureOpen(model); err != nil {
		return err
	}
	model.deleting = model.deleting || step.Delete || step.Cascade && f.call.Deleted
	f.call.Model, f.call.Mode, f.call.Key = model.Value, target.Mode, &target.Key
	if err := f.invoke(step); err != nil {
		return err
	}
	return f.Plan.CheckKey(model.Value, model.Key)
}

func (f *Folder) ensureOpen(model *Model) error {
	if model.open {
		return nil
	}
	if f.Plan.HoldsModels() {
		f.held, f.Models.Held = append(f.held, f.work()), true
	}
	return f.open(model)
}

// open readies a model for an event's first listener, and creates it if it is absent.
func (f *Folder) open(model *Model) (err error) {
	model.open, model.unsettled, model.existed, model.deleting = true, true, model.Value != nil, false
	if !model.existed {
		f.site = f.Plan.InitLabel
		model.Value, err = f.Plan.NewModel(model.Key)
		return err
	}
	if f.KeepFormer { // the value may have been published, so the work goes on in a copy
		model.former, model.Value = model.Value, deep.Copy(model.Value)
	}
	if hooks := f.Plan.Shape.Hooks; hooks != nil {
		return f.hook(func(tx *gorm.DB) error { return hooks.Loaded(tx, model.Value) })
	}
	return nil
}

func (f *Folder) invoke(step plan.Step) error {
	f.site = step.Label
	if f.running.Load() != step.Listener { // loading is far cheaper than storing
		f.running.Store(step.Listener)
	}
	if step.Context || step.Gorm || step.Model == nil {
		return f.Host.Call(f.Plan, f.message, step, &f.call)
	}
	return Invoke(step, &f.call)
}

// finish ends an event's work on a model.
func (f *Folder) finish(target Target) error {
	if !target.Model.open { // every listener was skipped
		return nil
	}
	target.Model.open = false
	if f.Plan.HoldsModels() {
		if err := f.Relations.Complete(target.Model); err != nil {
			return err
		}
	}
	return f.conclude(target)
}

// conclude deletes or keeps a changed model, and publishes it. It makes the model
// what saving and loading would make it, so that no listener can tell that it was cached.
func (f *Folder) conclude(target Target) error {
	model := target.Model
	if f.Plan.From == nil { // or else Remake has asked
		model.deleting = model.deleting || f.Unwanted(model.Value)
	}
	f.site = ""
	if model.deleting && !model.existed {
		model.Value, model.unsettled = nil, false
		return nil
	}
	if err := f.beforeSave(model); err != nil {
		return err
	}
	return f.settle(target)
}

func (f *Folder) settle(target Target) error {
	if err := f.Plan.Shape.Settle(target.Model.Value, f.message.Event.Micros, f.Evaluate); err != nil {
		return err
	}
	return f.keep(target)
}

// Unwanted reports whether one of the conditions for deleting holds.
func (f *Folder) Unwanted(model any) bool {
	for _, condition := range f.Plan.DeleteWhen {
		f.site = condition.Label
		if condition.Holds(model) {
			return true
		}
	}
	return false
}

// keep makes a settled model the key's, and publishes it.
func (f *Folder) keep(target Target) error {
	model := target.Model
	if f.Plan.HoldsModels() {
		value := model.Value
		if model.deleting {
			value = nil
		}
		if err := f.Relations.Changed(model.Key, model.former, value); err != nil {
			return err
		}
	}
	if f.Publish != nil {
		f.publish(target)
	}
	model.former, model.unsettled, model.lastChange = nil, false, model.change()
	if model.deleting {
		model.final, model.Value = model.Value, nil
	}
	f.Models.markChanged(model, f.message.Event.Size)
	if f.KeepCauses || f.Plan.Shape.Hooks != nil {
		model.Cause = new(f.work())
	}
	if !f.KeepCauses && f.Plan.BatchHooks && model.Cause != nil { // the message's own targets last only for a batch
		model.Cause.Message.Targets, model.Cause.Target = []Target{target}, 0
	}
	return nil
}

func (f *Folder) publish(target Target) {
	value, of := target.Model.Value, f.Plan.Shape
	origin := Origin{Source: f.Plan, Key: target.Key, Deleted: target.Model.deleting || of.SoftDeleted(value), parent: f.message.Origin}
	if !f.KeepFormer || f.Plan.Shape.Hooks != nil { // or else nothing changes it any more
		value = deep.Copy(value)
	}
	f.Publish(State{
		Origin: origin, Value: of.WithoutDeletedChildren(value), Former: of.Undeleted(target.Model.former),
		Event: f.message.Event, Mode: target.Mode,
	})
}
