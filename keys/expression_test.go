package keys

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

type (
	kind string
	flag bool
	leg  struct {
		Account id
		Amount  uint16
		Next    *leg
	}
	// mirror has leg's fields in another order.
	mirror struct {
		Amount  uint16
		Account id
	}
	Audit   struct{ By id }
	labeled interface{ Label() string }
	payment struct {
		*Audit
		Source, Target id
		Kind           kind
		Kinds          []kind
		Urgent         flag
		Number         int64
		Huge           uint64
		Rate           float64
		Absent         *id
		Null           sql.NullString
		Parent, Orphan *leg
		First          leg
		Mirror         mirror
		Legs, NoLegs   []leg
		Sparse         []*id
		Pair           [2]id
		Groups         [][]uuid.UUID
		UUID           uuid.UUID
		Raw            []byte
		At             time.Time
		Tags           map[kind]id
		Order          OrderKey
		Any            any
		Labeled        labeled
		Hook           func() string
		hidden         string
	}
)

var errBroken = errors.New("broken")

func (k kind) Upper() string           { return strings.ToUpper(string(k)) }
func (l *leg) Label() string           { return "leg " + string(l.Account) }
func (p payment) Route() id            { return p.Source + ">" + p.Target }
func (p *payment) Main() *leg          { return p.Parent }
func (p payment) Checked() (id, error) { return p.Source, nil }
func (p payment) Failing() (id, error) { return "", errBroken }
func (p payment) Panicking() id        { panic("boom") }
func (p payment) With(s string) string { return s + p.hidden }

const someUUID = "6ba7b810-9dad-11d1-80b4-00c04fd430c8"

func samplePayment() *payment {
	u, x := uuid.MustParse(someUUID), id("x")
	return &payment{
		Source: "s", Target: "t", Kind: "a", Kinds: []kind{"b", "a", "b"}, Urgent: true, Number: 7, Huge: 1 << 63,
		Parent: &leg{Account: "p"}, First: leg{Account: "f"}, Mirror: mirror{Account: "m"},
		Legs:   []leg{{Account: "l1", Amount: 5}, {Account: "l2", Amount: 50}, {Account: "l1"}},
		Sparse: []*id{nil, &x, nil}, Pair: [2]id{"p1", "p2"}, Groups: [][]uuid.UUID{{u}, {u}}, UUID: u, Raw: []byte{1, 255},
		At:   time.Date(2024, 12, 31, 23, 0, 0, 0, time.UTC),
		Tags: map[kind]id{"a": "tagged"}, Order: OrderKey{"t", 1},
		Any: map[string]any{"id": "dynamic", "n": 1.5}, Labeled: &leg{Account: "i"},
	}
}

var expressionCases = []struct {
	source string
	target *Space
	want   string // keys, separated by |
}{
	{`Source`, byString, "s"},
	{`this.Source`, byString, "s"},
	{`[Source, Target, Source]`, byString, "s|t"},
	{`[Source, Absent, nil, Sparse, Pair]`, byString, "s|x|p1|p2"},
	{`Parent?.Account ?? Source`, byString, "p"},
	{`Orphan?.Account ?? Source`, byString, "s"},
	{`Absent ?? Null ?? Target`, byString, "t"},
	{`Orphan?.Next.Account`, byString, ""},
	{`Orphan?.Label`, byString, ""},
	{`Orphan?.Label ?? Parent?.Label`, byString, "leg p"},
	{`(Orphan ?? Parent).Label`, byString, "leg p"},
	{`Orphan?.Account == "p" ? Source : Target`, byString, "t"},
	{`Absent`, byString, ""},
	{`Null`, byString, ""},
	{`By`, byString, ""},
	{`nil`, byString, ""},
	{`[]`, byString, ""},
	{`Urgent ? Source : Target`, byString, "s"},
	{`!Urgent ? Source : nil`, byString, ""},
	{`if Number > 5 { [Source] } else { Target }`, byString, "s"},
	{`Kind == "a" ? Source : Target`, byString, "s"},
	{`Kind in ["x", "a"] && "b" in Kinds && Kind matches "^a" ? Source : Target`, byString, "s"},
	{`Parent != nil && Orphan == nil && NoLegs == nil ? Source : Target`, byString, "s"},
	{`Source + "/" + Kind`, byString, "s/a"},
	{`Legs[0].Account`, byString, "l1"},
	{`Legs[-2].Account`, byString, "l2"},
	{`NoLegs?.[0].Account`, byString, ""},
	{`first(NoLegs)?.Account`, byString, ""},
	{`map(Legs, .Account)`, byString, "l1|l2"},
	{`map(Legs[1:], .Label)`, byString, "leg l2|leg l1"},
	{`map(NoLegs, .Account)`, byString, ""},
	{`Legs | filter(.Amount > 10) | map(.Account)`, byString, "l2"},
	{`map(Legs, #index)`, byInt, "0|1|2"},
	{`find(Legs, .Amount == 50).Account`, byString, "l2"},
	{`any(Legs, .Account == Source) ? Source : Target`, byString, "t"},
	{`count(Legs, .Amount > 0) + len(Kinds)`, byInt, "5"},
	{`concat(take(Pair, 1), sort(uniq(Kinds)))`, byString, "p1|a|b"},
	{`map([First, Mirror], .Account)`, byString, "f|m"},
	{`(Urgent ? Mirror : First).Account`, byString, "m"},
	{`let l = Legs[1]; [l.Account, l.Label]`, byString, "l2|leg l2"},
	{`[Route, this.Route, Checked, Main.Account, First.Label, Kind.Upper]`, byString, "s>t|s|p|leg f|A"},
	{`[Labeled.Label, Labeled.Account, Any.id]`, byString, "leg i|i|dynamic"},
	{`[Tags.a, Tags[Kind], Tags["z"]]`, byString, "tagged"},
	{`{a: Source, b: Target}[Kind]`, byString, "s"},
	{`[upper(Kind), join(Kinds, ""), string(Number), string(UUID)[:4]]`, byString, "A|bab|7|6ba7"},
	{`split("x,y", ",")`, byString, "x|y"},
	{`Number % 4`, byInt, "3"},
	{`At.Year`, byInt, "2024"},
	{`At.Month`, byInt, "12"},
	{`0`, byInt, "0"},
	{`UUID`, space[model[uuid.UUID]](), someUUID},
	{`flatten(Groups)`, space[model[uuid.UUID]](), someUUID},
	{`Raw`, space[model[[]byte]](), "01ff"},
	{`Order`, byOrder, `["t","1"]`},
	{`{Order: Number, Tenant: Source}`, byOrder, `["s","7"]`},
	{`{Tenant: Source, Order: Number}`, nil, `["s","7"]`},
	{`{Tenant: Absent, Order: Number}`, byOrder, ""},
	{`map(Legs[:2], {Tenant: .Account, Order: .Amount})`, byOrder, `["l1","5"]|["l2","50"]`},
	{`map(Legs[:2], ({Tenant: .Account, Order: .Amount}))`, byOrder, `["l1","5"]|["l2","50"]`},
	{`filter(Legs[:2], {.Account != "é{a:"}) | map({"Tenant": "ü}", Order: .Amount})`, byOrder, `["ü}","5"]|["ü}","50"]`},
	{`map(Legs[:2], {{Tenant: .Account, Order: .Amount}})`, byOrder, `["l1","5"]|["l2","50"]`},
	{`[Source, Number, Urgent, At]`, nil, "s|7|true|2024-12-31T23:00:00.000000Z"},
}

func TestExpressions(t *testing.T) {
	for _, c := range expressionCases {
		t.Run(c.source, func(t *testing.T) {
			got, err := run(samplePayment(), c.target, expression[payment](c.source))
			wantKeys(t, got, err, strings.FieldsFunc(c.want, func(r rune) bool { return r == '|' })...)
		})
	}
}

var badExpressionCases = []struct {
	source      string
	target      *Space
	stage, want string
}{
	{``, nil, "startup", "empty"},
	{`Source +`, nil, "startup", "syntax error at 1:"},
	{`Route()`, nil, "startup", "bare name"},
	{`map(Legs, .Label())`, nil, "startup", "pure"},
	{`now()`, nil, "startup", "now() is not allowed"},
	{`date("2024-01-01")`, nil, "startup", "date() is not allowed"},
	{`keys(Tags)`, nil, "startup", "keys() is not allowed"},
	{`values(Tags)`, nil, "startup", "values() is not allowed"},
	{`At.Local.Year`, nil, "startup", "depends on the machine"},
	{`string(First)`, nil, "startup", "needs a scalar"},
	{`Tags`, nil, "startup", "unordered"},
	{`map(Tags, #)`, nil, "startup", "not a list"},
	{`Hook`, nil, "startup", "func() string cannot be a key"},
	{`With`, nil, "startup", "not a getter"},
	{`$env`, nil, "startup", "no exported field"},
	{`hidden`, nil, "startup", "no exported field or getter hidden"},
	{`map(Legs, .Acount)`, nil, "startup", "keys.leg has no exported field or getter Acount"},
	{`Rate`, nil, "startup", "float64 cannot be a key"},
	{`Number / 2`, byInt, "startup", "float64 does not fit int32"},
	{`Kind == 1 ? Source : Target`, nil, "startup", "mismatched types"},
	{`Kind matches "(" ? Source : Target`, nil, "startup", "regexp"},
	{`Kind ? Source : Target`, nil, "startup", "must be bool"},
	{`Legs[Kind]`, nil, "startup", "cannot index"},
	{`first(Legs, 1)`, nil, "startup", "arguments"},
	{`Number`, byString, "startup", "int64 does not fit keys.id"},
	{`UUID`, byString, "startup", "uuid.UUID does not fit keys.id"},
	{`[Source, Number]`, byString, "startup", "int64 does not fit"},
	{`Urgent ? Source : Number`, byString, "startup", "int64 does not fit"},
	{`Absent ?? Number`, byString, "startup", "int64 does not fit"},
	{`map(Legs, .Amount)`, byString, "startup", "uint16 does not fit"},
	{`Source`, byOrder, "startup", "struct{Tenant keys.id; Order int}"},
	{`{Tenant: Source}`, byOrder, "startup", "do not match {Tenant, Order}"},
	{`{Tenant: Source, Order: Target}`, byOrder, "startup", "field Order: keys.id does not fit int"},
	{`{Tenant: [Source], Order: 1}`, byOrder, "startup", "not a scalar"},
	{`{Tenant: Source, Tenant: Target}`, byOrder, "startup", "distinct"},
	{`Source` + strings.Repeat(" ", maxExpressionBytes), nil, "startup", "4 KiB"},
	{`[Source]` + strings.Repeat(" | map([#, #])", 60), nil, "startup", "too complex"},

	{`Orphan.Account`, nil, "delivery", "use ?."},
	{`Parent?.Next.Account`, nil, "delivery", "use ?."},
	{`NoLegs[0].Account`, nil, "delivery", "out of range"},
	{`Failing`, nil, "delivery", "broken"},
	{`Panicking`, nil, "delivery", "boom"},
	{`Any.n`, byString, "delivery", "float64 does not fit"},
	{`Any`, nil, "delivery", "unordered"},
	{`Huge`, nil, "delivery", "2^63"},
	{`Huge % 2`, nil, "delivery", "2^63"},
	{`Number * 1000000000`, byInt, "delivery", "overflows int32"},
	{`string(Absent)`, nil, "delivery", "met nil"},
	{`0..100000`, nil, "delivery", "100,000 keys"},
}

func TestBadExpressions(t *testing.T) {
	for _, c := range badExpressionCases {
		t.Run(c.source[:min(len(c.source), 60)], func(t *testing.T) {
			_, err := run(samplePayment(), c.target, expression[payment](c.source))
			wantError(t, err, c.stage+": ", c.want, "site.go:1", "keys.payment")
			if errors.Is(err, ErrNoKey) {
				t.Errorf("%v wraps ErrNoKey", err)
			}
		})
	}
}

func TestGetterErrorIsWrapped(t *testing.T) {
	if _, err := run(samplePayment(), nil, expression[payment]("Failing")); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
}

func TestDirectPathEqualsVirtualMachine(t *testing.T) {
	fields := []string{"Source", "this.Target", "Absent", "Null", "Sparse", "Pair", "First.Account", "Number", "Huge", "Raw", "UUID", "At", "Order", "Any"}
	random := rand.New(rand.NewPCG(1, 1))
	text := func() id { return []id{"", "a", "b", "é", "\x00"}[random.IntN(5)] }
	textOrNil := func() *id { return []*id{nil, new(text())}[random.IntN(2)] }
	for range 200 {
		e := samplePayment()
		e.Source, e.Target, e.First.Account = text(), text(), text()
		e.Absent, e.Sparse = textOrNil(), nil
		for range random.IntN(5) {
			e.Sparse = append(e.Sparse, textOrNil())
		}
		e.Null.Valid, e.Huge, e.Any = random.IntN(2) == 0, random.Uint64()>>random.IntN(2), e.Sparse
		picked := make([]string, 1+random.IntN(4))
		for i := range picked {
			picked[i] = fields[random.IntN(len(fields))]
		}
		source := picked[0]
		if len(picked) > 1 {
			source = "[" + strings.Join(picked, ", ") + "]"
		}
		tree, err := parse(source)
		if err != nil || directCollector(tree.Node, reflect.TypeFor[payment](), nil) == nil {
			t.Fatalf("%s has no direct path: %v", source, err)
		}
		direct, directErr := run(e, nil, expression[payment](source))
		machine, machineErr := run(e, nil, expression[payment]("true ? "+source+" : nil"))
		if !slices.Equal(direct, machine) || (directErr == nil) != (machineErr == nil) {
			t.Fatalf("%s: direct %q, %v; machine %q, %v", source, direct, directErr, machine, machineErr)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for _, c := range expressionCases {
		f.Add(c.source)
	}
	for _, c := range badExpressionCases {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		d := expression[payment](source)
		checkErr := Check([]Declaration{d})
		for _, target := range []*Space{nil, byString, byOrder} {
			got, err := run(samplePayment(), target, d)
			if checkErr != nil && err == nil {
				t.Fatalf("Resolve took what Check refused: %v", checkErr)
			}
			if again, _ := run(samplePayment(), target, d); !slices.Equal(got, again) {
				t.Fatalf("got %q, then %q", got, again)
			}
			if len(slices.Compact(slices.Sorted(slices.Values(got)))) != len(got) {
				t.Fatalf("repeated keys in %q", got)
			}
			if target == nil {
				continue
			}
			for _, key := range got {
				if _, err := target.Decode(key, nil); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
