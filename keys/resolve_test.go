package keys

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type (
	tagged struct {
		Row     id `gorm:"primaryKey"`
		Account id `proj:"aggregateId"`
		Other   id
	}
	withMethod struct {
		Row id `gorm:"primaryKey"`
	}

	general  interface{ General() }
	specific interface {
		general
		Specific()
	}
	unrelated interface{ Unrelated() }
	// wide and narrow hold A at different positions.
	wide   struct{ A, B, C, D id }
	narrow struct{ B, A id }
)

func (tagged) AggregateID() id      { return "method" }
func (*withMethod) AggregateID() id { return "method" }
func (wide) General()               {}
func (*wide) Specific()             {}
func (wide) Unrelated()             {}
func (narrow) General()             {}

func TestOwnKey(t *testing.T) {
	type embeds struct{ *tagged }
	for name, c := range map[string]struct {
		event  any
		target *Space
		want   []string
	}{
		"tag before method":          {&tagged{Row: "row", Account: "tag"}, byString, []string{"tag"}},
		"method before primary key":  {&withMethod{"row"}, byString, []string{"method"}},
		"empty string is a key":      {&tagged{}, byString, []string{""}},
		"embedded pointer":           {&embeds{&tagged{Account: "tag"}}, byString, []string{"tag"}},
		"nil embedded pointer skips": {&embeds{}, byString, nil},
		"embedded composite":         {&struct{ OrderKey }{OrderKey{"t", 1}}, byOrder, []string{`["t","1"]`}},
		"outer tag shadows": {&struct {
			tagged
			Outer id `proj:"aggregateId"`
		}{Outer: "outer"}, byString, []string{"outer"}},
		"zero primary key": {&struct {
			N uint8 `gorm:"primary_key"`
		}{}, byInt, []string{"0"}},
		"composite in another order": {&struct {
			Order  int8   `gorm:"primaryKey"`
			Tenant string `gorm:"primaryKey"`
		}{1, "t"}, byOrder, []string{`["t","1"]`}},
		"tagged embedded struct": {&struct {
			Key OrderKey `gorm:"embedded;primaryKey"`
		}{OrderKey{"t", 1}}, byOrder, []string{`["t","1"]`}},
		"tagged struct": {&struct {
			Key *OrderKey `proj:"aggregateId"`
		}{&OrderKey{"t", 1}}, byOrder, []string{`["t","1"]`}},
		"tagged collection": {&struct {
			IDs []string `proj:"aggregateId"`
		}{[]string{"b", "a", "b"}}, byString, []string{"b", "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := run(c.event, c.target)
			wantKeys(t, got, err, c.want...)
		})
	}
}

func TestBadOwnKey(t *testing.T) {
	for want, event := range map[string]any{
		"int does not fit keys.id": &struct {
			N int `proj:"aggregateId"`
		}{},
		"A, B are all tagged": &struct {
			A, B id `proj:"aggregateId"`
		}{},
		"unexported": &struct {
			a id `proj:"aggregateId"`
		}{a: "a"},
		`json:"-"`: &struct {
			A id `proj:"aggregateId" json:"-"`
		}{},
		"{Tenant, Order} do not match {ID}": &struct{ OrderKey }{},
	} {
		_, err := run(event, byString)
		wantError(t, err, "startup", want)
		if errors.Is(err, ErrNoKey) {
			t.Errorf("%v wraps ErrNoKey", err)
		}
	}
}

func TestAggregateID(t *testing.T) {
	extract, _, _, err := AggregateID(reflect.TypeFor[tagged]())
	if err != nil {
		t.Fatal(err)
	}
	got, err := extract(&tagged{Account: "a"}, nil, nil)
	wantKeys(t, got, err, "a")

	for _, wrong := range []any{nil, tagged{}, (*tagged)(nil), &wide{}} {
		_, err = extract(wrong, nil, nil)
		wantError(t, err, "not a non-nil *keys.tagged")
	}
	if _, _, _, err = AggregateID(reflect.TypeFor[model[id]]()); !errors.Is(err, ErrNoKey) {
		t.Errorf("a bare ID field gave %v, want ErrNoKey", err)
	}
}

func TestMostSpecificDeclarationWins(t *testing.T) {
	e := &wide{"a", "b", "c", "d"}
	chain := []Declaration{expression[any]("A"), expression[general]("B"), expression[specific]("C"), expression[*wide]("D")}
	for i, want := range []string{"a", "b", "c", "d"} {
		got, err := run(e, byString, chain[:i+1]...)
		wantKeys(t, got, err, want)
	}

	_, err := run(e, byString, chain[1], chain[2], expression[unrelated]("A"))
	wantError(t, err, "ambiguous", "keys.specific", "keys.unrelated", "gormproj.Key[keys.wide]")
	got, err := run(e, byString, chain[3], chain[2], expression[unrelated]("A"))
	wantKeys(t, got, err, "d")

	got, err = run(&tagged{Account: "tag", Other: "other"}, byString, expression[any]("Other"), chain[1])
	wantKeys(t, got, err, "other")
}

func TestInterfaceKeyIsCompiledPerEvent(t *testing.T) {
	for _, e := range []any{&wide{A: "a", B: "b"}, &narrow{A: "a", B: "b"}} {
		got, err := run(e, byString, expression[general](`A + ""`))
		wantKeys(t, got, err, "a")
	}
	_, err := run(&narrow{}, byString, expression[general]("C"))
	wantError(t, err, "startup", "keys.narrow has no exported field or getter C")
}

func TestUpstreamKey(t *testing.T) {
	type state struct {
		ID    id
		Owner id `proj:"aggregateId"`
	}
	event, upstream := reflect.TypeFor[state](), space[state]()
	for want, declared := range map[string][]Declaration{"stored": nil, "owner": {expression[state]("Owner")}} {
		extract, chosen, err := Resolve(event, declared, byString, upstream)
		if err != nil || (chosen == nil) != (declared == nil) {
			t.Fatalf("chose %v, %v", chosen, err)
		}
		got, err := extract(&state{"stored", "owner"}, nil, nil)
		wantKeys(t, got, err, want)
	}
	_, _, err := Resolve(event, nil, byInt, upstream)
	wantError(t, err, "inherited key", "keys.id does not fit int32")
}

func TestFunc(t *testing.T) {
	e := &wide{A: "a", B: "b"}
	got, err := run(e, byString, function(func(e *wide) []*id { return []*id{&e.B, nil, &e.A, &e.B} }))
	wantKeys(t, got, err, "b", "a")
	got, err = run(e, byString, function(func(*wide) *id { return nil }))
	wantKeys(t, got, err)
	got, err = run(e, byOrder, function(func(e *wide) any { return OrderKey{e.A, 0} }))
	wantKeys(t, got, err, `["a","0"]`)

	_, err = run(e, byString, function(func(*wide) []int { return nil }))
	wantError(t, err, "startup", "site.go:2", "keys.wide", "int does not fit keys.id")
	_, err = run(e, byString, function(func(*wide) id { panic("boom") }))
	wantError(t, err, "delivery", "site.go:2", "panic: boom")
	_, err = run(e, byString, function(func(*wide) any { loop := []any{nil}; loop[0] = loop; return loop }))
	wantError(t, err, "delivery", "nested")
}

func TestCheckJoinsEveryProblem(t *testing.T) {
	wantError(t, Check([]Declaration{
		expression[wide]("A"), expression[*wide]("B"), expression[narrow]("now()"), expression[general]("A +"),
		expression[int]("A"), expression[any](strings.Repeat("A", maxExpressionBytes+1)),
		function(func(*tagged) float64 { return 0 }), Func(reflect.TypeFor[leg](), stringType, nil, false, "site.go:3"),
	}), "two keys", "now()", "syntax", "struct or an interface", "4 KiB", "float64", "function is nil")

	if err := Check([]Declaration{expression[wide](strings.Repeat("A", maxExpressionBytes)), expression[general]("B")}); err != nil {
		t.Error(err)
	}
}

func TestKeysPerEventLimit(t *testing.T) {
	type batch struct{ IDs []string }
	e := &batch{}
	for i := range maxKeysPerEvent + 10 {
		e.IDs = append(e.IDs, strconv.Itoa(i%maxKeysPerEvent))
	}
	for _, source := range []string{"IDs", "map(IDs, #)"} {
		got, err := run(e, byString, expression[batch](source))
		if err != nil || !reflect.DeepEqual(got, e.IDs[:maxKeysPerEvent]) {
			t.Errorf("%s: %d keys, %v", source, len(got), err)
		}
		_, err = run(&batch{append(e.IDs, "one more")}, byString, expression[batch](source))
		wantError(t, err, "100,000 keys")
	}
}

func extractorFor(tb testing.TB, source string) Extractor {
	tb.Helper()
	var declared []Declaration
	if source != "" {
		declared = append(declared, expression[tagged](source))
	}
	extract, _, err := Resolve(reflect.TypeFor[tagged](), declared, byString, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return extract
}

func TestExtractorAppends(t *testing.T) {
	extract := extractorFor(t, "[Account, Other, Row]")
	got, err := extract(&tagged{Account: "a", Other: "b", Row: "a"}, nil, []string{"a"})
	wantKeys(t, got, err, "a", "a", "b")

	got, err = extract(&tagged{Account: "a", Other: "\x00"}, nil, []string{"kept"})
	wantError(t, err, "NUL")
	wantKeys(t, got, nil, "kept")
}

func TestExtractorIsSafeForConcurrentUse(t *testing.T) {
	extract := extractorFor(t, "map([Account], # + Other)")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			got, err := extract(&tagged{Account: "a", Other: id(strconv.Itoa(i))}, nil, nil)
			wantKeys(t, got, err, "a"+strconv.Itoa(i))
		})
	}
	group.Wait()
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	e, into, m := &tagged{Account: "a", Other: "b"}, make([]string, 0, 2), reflect.ValueOf(&model[id]{}).Elem()
	paths := map[string]func() error{
		"Set": func() error { return byString.Set(m, "a") },
		"Of":  func() error { _, err := byString.Of(m); return err },
	}
	for _, source := range []string{"", "Account", "[Account, this.Other]"} {
		extract := extractorFor(t, source)
		paths["extract "+source] = func() error { _, err := extract(e, nil, into); return err }
	}
	for name, path := range paths {
		var err error
		if n := testing.AllocsPerRun(100, func() { err = path() }); n > 0 || err != nil {
			t.Errorf("%s: %v allocations, %v", name, n, err)
		}
	}
}

func BenchmarkExtractor(b *testing.B) {
	for name, source := range map[string]string{"tag": "", "field": "Account", "list": "[Account, Other]", "machine": `Row == "" ? Account : Other`} {
		b.Run(name, func(b *testing.B) {
			extract, e, into := extractorFor(b, source), &tagged{Account: "acct-0000001", Other: "acct-0000002"}, make([]string, 0, 2)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := extract(e, nil, into); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
