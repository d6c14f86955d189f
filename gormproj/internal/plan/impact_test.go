package plan_test

import (
	"reflect"
	"strings"
	"testing"

	"gorm.io/gorm"
	gormschema "gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/plan"
)

type (
	placed struct {
		ID string `proj:"aggregateId"`
	}
	order struct{ ID, Customer string }
	view  struct{ ID string }
	mean  struct {
		ID    string
		Value float64
	}
	report struct{ ID string }
)

func on[E, M any]() gormproj.Option { return gormproj.On(func(E, *M) {}) }

func group[M any]() gormproj.Option { return gormproj.Group(func(order, int64, *M) {}) }

// compile returns the chain of the last projection. Its first stage is that of the orders.
func compile(t *testing.T, downstreams ...gormproj.Definition) plan.Chain {
	t.Helper()
	registry, err := event.NewRegistry([]event.Type{{Name: "placed", Go: reflect.TypeFor[placed]()}})
	if err != nil {
		t.Fatal(err)
	}
	definitions := []plan.Definition{plan.Sealed(gormproj.InMemory[order]("orders", on[placed, order](), gormproj.PublishState())).Open()}
	for _, d := range downstreams {
		definitions = append(definitions, plan.Sealed(d).Open())
	}
	plans, err := plan.Compile(&gorm.DB{Config: &gorm.Config{NamingStrategy: gormschema.NamingStrategy{}}}, registry, definitions)
	if err != nil {
		t.Fatal(err)
	}
	return plans[len(plans)-1].Chain
}

// replays names the stages in which a key must be replayed after a repair of the origin, or gives "rebuild".
func replays(c plan.Chain, origin string, first plan.Impact) string {
	byKey, whole := c.Replays(c.Named(origin), first)
	var names []string
	for _, stage := range byKey {
		names = append(names, stage.Name)
	}
	if whole {
		names = append(names, "rebuild")
	}
	return strings.Join(names, " ")
}

func TestARepairCostsADownstreamNothingAReplayOfTheKeyOrARebuild(t *testing.T) {
	views := func(opts ...gormproj.Option) gormproj.Definition { return gormproj.InMemory[view]("views", opts...) }
	byCustomer, onPlaced := gormproj.Key[order]("Customer"), on[placed, view]()
	join := gormproj.Join[order]("ID", func(order, *view) {})
	for name, c := range map[string]struct {
		downstream gormproj.Definition
		// These are the replays after the orders were repaired with that impact.
		inOrder, sameKey string
		ownRetry         plan.Impact
	}{
		"it folds no state":            {views(onPlaced, gormproj.Listen(func(order) {})), "", "orders", plan.InOrder},
		"it folds only the states":     {views(on[order, view]()), "", "orders views", plan.InOrder},
		"it folds events too":          {views(on[order, view](), onPlaced), "views", "orders views", plan.InOrder},
		"it gives a state another key": {views(on[order, view](), byCustomer), "rebuild", "rebuild", plan.InOrder},
		"it looks up":                  {views(gormproj.Lookup[order]("ID", func(placed, order, *view) {})), "rebuild", "rebuild", plan.InOrder},
		"it joins":                     {views(onPlaced, join), "rebuild", "rebuild", plan.SameKey},
		"it only groups":               {views(group[view](), byCustomer), "", "orders", plan.Present},
		"it groups beside listeners":   {views(group[view](), byCustomer, onPlaced), "rebuild", "rebuild", plan.Present},
		"it groups, listens and joins": {views(group[view](), byCustomer, onPlaced, join), "rebuild", "rebuild", plan.Unknown},
		"it groups into floats":        {gormproj.InMemory[mean]("means", group[mean](), byCustomer), "rebuild", "rebuild", plan.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			stages := compile(t, c.downstream)
			want(t, replays(stages, "orders", plan.InOrder), c.inOrder)
			want(t, replays(stages, "orders", plan.SameKey), c.sameKey)
			want(t, stages.Own().ImpactOfRetry(), c.ownRetry)
		})
	}
}

func TestAListenerToARepairedTotalNeedsARebuildAsItHasSeenOtherStates(t *testing.T) {
	stages := compile(t,
		gormproj.InMemory[view]("totals", group[view](), gormproj.Key[order]("Customer"), gormproj.PublishState()),
		gormproj.InMemory[report]("reports", on[view, report]()))
	want(t, replays(stages, "orders", plan.InOrder), "rebuild")
	want(t, replays(stages, "totals", plan.Present), "rebuild")
	want(t, replays(stages, "orders", plan.Untouched), "")
}

func want[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("got %#v; want %#v", got, wanted)
	}
}
