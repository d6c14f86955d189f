package fold_test

import (
	"cmp"
	"errors"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"gorm.io/gorm"
	gormschema "gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/keys"
)

type deposited struct {
	Account string
	Amount  int
}

type account struct {
	ID      string
	Balance int
	Notes   []string
}

var depositKey = keys.Expression(reflect.TypeFor[deposited](), "Account", "key")

// kernel is a Folder for one in-memory projection, with no database behind it.
type kernel struct {
	fold.Folder
	route     *plan.Route
	published []fold.State
}

func newKernel(t *testing.T, listeners ...*listener.Listener) *kernel {
	t.Helper()
	registry, err := event.NewRegistry([]event.Type{{Name: "deposited", Go: reflect.TypeFor[deposited]()}})
	if err != nil {
		t.Fatal(err)
	}
	plans, err := plan.Compile(&gorm.DB{Config: &gorm.Config{NamingStrategy: gormschema.NamingStrategy{}}}, registry, []plan.Definition{{
		Title: "accounts", Kind: plan.Memory, Model: reflect.TypeFor[account](), Listeners: listeners, Keys: []keys.Declaration{depositKey},
	}})
	if err != nil {
		t.Fatal(err)
	}
	k := &kernel{route: plans[0].Events[registry.Named("deposited")]}
	k.Plan, k.Host, k.Models = plans[0], noHost{}, &fold.Models{}
	k.Publish = func(s fold.State) { k.published = append(k.published, s) }
	return k
}

type noHost struct{ fold.Host }

func (noHost) Call(_ *plan.Plan, _ *fold.Message, step plan.Step, call *listener.Call) error {
	return fold.Invoke(step, call)
}

func (k *kernel) message(amount int, mode listener.Mode, modelKeys ...string) *fold.Message {
	m := &fold.Message{Event: &eventlog.Event{}, Route: k.route, Value: &deposited{Amount: amount}, Lead: true, Mode: mode}
	for _, key := range modelKeys {
		model := k.Models.Get(key)
		if model == nil {
			model = k.Models.Add(key)
		}
		m.Targets = append(m.Targets, fold.Target{Key: key, Mode: mode, Model: model})
	}
	return m
}

func (k *kernel) deposit(t *testing.T, amount int, modelKeys ...string) {
	t.Helper()
	if err := k.Fold(k.message(amount, listener.Live, modelKeys...)); err != nil {
		t.Fatal(err)
	}
}

func (k *kernel) changed() (values []any) {
	for _, model := range k.Models.Changed() {
		values = append(values, model.Value)
	}
	return values
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Fatalf("got %+v; want %+v", got, wanted)
	}
}

func add() *listener.Listener {
	return listener.Typed(func(e deposited, a *account) { a.Balance += e.Amount }, "add")
}

func reflected(fn any, site string) *listener.Listener {
	return listener.Reflected(fn, site, func(reflect.Type) (listener.Argument, error) { return nil, nil })
}

func TestEventsAreFoldedIntoLoadedAndNewModels(t *testing.T) {
	k := newKernel(t, add())
	k.Models.SetLoaded(k.Models.Add("b"), &account{ID: "b", Balance: 100})
	k.Models.SetLoaded(k.Models.Add("c"), &account{ID: "c"})
	k.deposit(t, 1, "b", "a")
	k.deposit(t, 2, "a")
	want(t, k.changed(), []any{&account{ID: "a", Balance: 3}, &account{ID: "b", Balance: 101}})
	k.Models.MarkSaved()
	want(t, k.changed(), nil)
	want(t, k.Models.Get("a").Stored, true)
}

func TestAPublishedStateSharesNothingWithItsModel(t *testing.T) {
	k := newKernel(t, listener.Typed(func(e deposited, a *account) {
		a.Notes = append(a.Notes[:0], strconv.Itoa(e.Amount))
	}, "note"))
	k.deposit(t, 1, "a")
	k.deposit(t, 2, "a")
	want(t, k.published[0].Value, any(&account{ID: "a", Notes: []string{"1"}}))
	want(t, k.published[1].Value, any(&account{ID: "a", Notes: []string{"2"}}))
	want(t, (&fold.Message{Origin: &k.published[1].Origin}).Path(), `/"accounts":"a"`)
}

func TestDeletingPublishesTheLastStateOnlyOfAModelThatExisted(t *testing.T) {
	remove := add()
	remove.Delete = true
	k := newKernel(t, remove)
	k.Models.SetLoaded(k.Models.Add("a"), &account{ID: "a", Balance: 5})
	k.deposit(t, 1, "a", "absent")
	want(t, k.changed(), []any{nil})
	want(t, len(k.published), 1)
	want(t, k.published[0].Deleted, true)
	want(t, k.published[0].Value, any(&account{ID: "a", Balance: 6}))
}

func TestASkippedListenerCreatesNoModel(t *testing.T) {
	liveOnly := add()
	liveOnly.SkipFrom = listener.Rebuild
	k := newKernel(t, liveOnly)
	want(t, k.Fold(k.message(1, listener.Rebuild, "a")), nil)
	want(t, k.changed(), nil)
	want(t, k.Fold(k.message(1, listener.Backlog, "a")), nil)
	want(t, k.changed(), []any{&account{ID: "a", Balance: 1}})
}

func TestAListenerWithoutAModelRunsOnceAndOnlyForTheLead(t *testing.T) {
	calls := 0
	k := newKernel(t, add(), reflected(func(deposited) { calls++ }, "count"))
	k.deposit(t, 1, "a", "b")
	follower := k.message(1, listener.Live, "c")
	follower.Lead = false
	want(t, k.Fold(follower), nil)
	k.ModelsOnly = true
	k.deposit(t, 1, "d")
	want(t, calls, 1)
	want(t, len(k.changed()), 4)
}

func TestAFailureNamesItsListenerAndTarget(t *testing.T) {
	for name, fail := range map[string]func(*account) error{
		"an error":      func(*account) error { return errors.New("no") },
		"a panic":       func(*account) error { panic("no") },
		"a Goexit":      func(*account) error { runtime.Goexit(); return nil },
		"a changed key": func(a *account) error { a.ID = "other"; return nil },
	} {
		t.Run(name, func(t *testing.T) {
			k := newKernel(t, add(), reflected(func(_ deposited, a *account) error {
				if a.ID == "b" {
					return fail(a)
				}
				return nil
			}, "faulty"))
			err := fold.ProtectFromGoexit(func() error { return k.Fold(k.message(1, listener.Live, "a", "b", "c")) })
			failed, ok := errors.AsType[*fold.Error](cmp.Or(k.Interrupt(err), err))
			if !ok || failed.Work.Target != 1 || !strings.HasPrefix(failed.Error(), "listener at faulty: ") {
				t.Fatalf("got %v, in %+v", err, failed)
			}
			want(t, k.published, nil)
		})
	}
}

func TestOnStackFindsAListenerThatTakesNoContext(t *testing.T) {
	var seen [][2]bool
	look := func(deposited) {
		inListener, liveOnly := fold.OnStack()
		seen = append(seen, [2]bool{inListener, liveOnly})
	}
	liveOnly := reflected(look, "second")
	liveOnly.SkipFrom = listener.Rebuild
	k := newKernel(t, reflected(look, "first"), liveOnly)
	want(t, fold.Protect(func() error { return k.Fold(k.message(1, listener.Live)) }), nil)
	look(deposited{})
	want(t, seen, [][2]bool{{true, false}, {true, true}, {false, false}})
}
