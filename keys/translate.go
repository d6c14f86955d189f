package keys

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
)

// maxVariants stops an expression whose result doubles at each step.
const maxVariants = 10_000

// A translator infers the shape of an expression, and rewrites it for expr's compiler. Member accesses
// become calls into this package, which supports getters, and operands are converted from named types to
// predeclared ones. The new tree has no type annotations on purpose: with them, expr would read fields by
// index, relying on types that it may have inferred wrongly.
type translator struct {
	event    reflect.Type
	config   *conf.Config
	bindings []binding // let variables and predicates' "#", innermost last
	err      error     // the first error; translation continues with empty shapes
}

type binding struct {
	name  string
	shape shape
}

// A term is a translated node.
type term struct {
	node  ast.Node
	shape shape
}

func (t *translator) fail(err error) term {
	if t.err == nil {
		t.err = err
	}
	return term{node: &ast.NilNode{}}
}

func (t *translator) translate(node ast.Node) term {
	out := t.rewrite(node)
	if out.shape.size() > maxVariants {
		return t.fail(errors.New("the expression is too complex: use KeyFunc"))
	}
	return out
}

func (t *translator) rewrite(node ast.Node) term {
	switch n := node.(type) {
	case *ast.NilNode:
		return term{node: n}
	case *ast.StringNode:
		return term{n, shapeOf(stringType)}
	case *ast.IntegerNode:
		return term{n, shapeOf(intType)}
	case *ast.FloatNode:
		return term{n, shapeOf(floatType)}
	case *ast.BoolNode:
		return term{n, shapeOf(boolType)}
	case *ast.BytesNode:
		return term{n, shapeOf(reflect.TypeOf(n.Value))}
	case *ast.IdentifierNode:
		return t.identifier(n)
	case *ast.PointerNode:
		if s, ok := t.lookup("#" + n.Name); ok {
			return term{n, s}
		}
	case *ast.MemberNode:
		return t.member(t.translate(n.Node), n.Property, n.Optional)
	case *ast.ChainNode:
		inner := t.translate(n.Node)
		return term{t.call(endChain, &ast.ChainNode{Node: inner.node}), inner.shape}
	case *ast.SliceNode:
		return t.slice(n)
	case *ast.UnaryNode:
		return t.operate(func(x []ast.Node) ast.Node { return &ast.UnaryNode{Operator: n.Operator, Node: x[0]} }, n.Node)
	case *ast.BinaryNode:
		return t.binary(n)
	case *ast.ConditionalNode:
		cond, a, b := t.operand(n.Cond, boolType), t.translate(n.Exp1), t.translate(n.Exp2)
		return term{&ast.ConditionalNode{Cond: cond, Exp1: a.node, Exp2: b.node}, slices.Concat(a.shape, b.shape)}
	case *ast.VariableDeclaratorNode:
		value := t.translate(n.Value)
		body := t.with(n.Expr, binding{n.Name, value.shape})
		return term{&ast.VariableDeclaratorNode{Name: variable(n.Name), Value: value.node, Expr: body.node}, body.shape}
	case *ast.ArrayNode:
		list, elem := &ast.ArrayNode{}, shape(nil)
		for _, item := range n.Nodes {
			x := t.translate(item)
			list.Nodes, elem = append(list.Nodes, x.node), append(elem, x.shape...)
		}
		return term{list, listOf(elem)}
	case *ast.MapNode:
		return t.record(n)
	case *ast.BuiltinNode:
		return t.builtin(n)
	}
	return t.fail(fmt.Errorf("%v is not supported here: use KeyFunc", node))
}

// variable renames a let variable, so that it cannot shadow a name that the translation adds.
func variable(name string) string { return "let " + name }

func (t *translator) with(node ast.Node, bound ...binding) term {
	outer := t.bindings
	t.bindings = slices.Concat(outer, bound)
	defer func() { t.bindings = outer }()
	return t.translate(node)
}

func (t *translator) lookup(name string) (shape, bool) {
	for _, b := range slices.Backward(t.bindings) {
		if b.name == name {
			return b.shape, true
		}
	}
	return nil, false
}

// call returns a node that calls fn.
func (t *translator) call(fn func(args ...any) (any, error), args ...ast.Node) ast.Node {
	name := fmt.Sprint("$", len(t.config.Functions))
	t.config.Functions[name] = &builtin.Function{Name: name, Func: fn}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
}

// apply is like call, for a function with one argument.
func (t *translator) apply(fn func(reflect.Value) (any, error), arg ast.Node) ast.Node {
	return t.call(func(args ...any) (any, error) { return fn(reflect.ValueOf(args[0])) }, arg)
}

func endChain(args ...any) (any, error) {
	if _, ok := args[0].(skipped); ok {
		return nil, nil
	}
	return args[0], nil
}

func (t *translator) identifier(n *ast.IdentifierNode) term {
	if s, ok := t.lookup(n.Value); ok {
		return term{&ast.IdentifierNode{Value: variable(n.Value)}, s}
	}
	this := term{&ast.IdentifierNode{Value: "$env"}, shapeOf(t.event)}
	if n.Value == "this" {
		return this
	}
	return t.member(this, &ast.StringNode{Value: n.Value}, false)
}

func (t *translator) member(owner term, property ast.Node, optional bool) term {
	at, name := t.plain(t.translate(property)), ""
	if literal, ok := property.(*ast.StringNode); ok {
		name = literal.Value
	}
	var result shape
	for _, v := range owner.shape {
		s, err := v.member(name, at.shape.goType())
		if err != nil {
			return t.fail(err)
		}
		result = append(result, s...)
	}
	return term{t.call(selector(name, optional), owner.node, at.node), result}
}

func (t *translator) slice(n *ast.SliceNode) term {
	whole := t.translate(n.Node)
	if elem, err := whole.shape.elements(); err == nil && !slices.ContainsFunc(whole.shape, variant.unknown) {
		whole = term{t.apply(asSlice, whole.node), listOf(elem)}
	} else {
		whole = t.plain(whole)
		t.typeOf(&ast.SliceNode{Node: whole.placeholder()})
	}
	out := &ast.SliceNode{Node: whole.node, Optional: n.Optional}
	if n.From != nil {
		out.From = t.operand(n.From, intType)
	}
	if n.To != nil {
		out.To = t.operand(n.To, intType)
	}
	return term{out, whole.shape}
}

func (t *translator) binary(n *ast.BinaryNode) term {
	join := func(x []ast.Node) ast.Node { return &ast.BinaryNode{Operator: n.Operator, Left: x[0], Right: x[1]} }
	if n.Operator != "??" {
		return t.operate(join, n.Left, n.Right)
	}
	left, right := t.translate(n.Left), t.translate(n.Right)
	either := slices.Concat(left.shape, right.shape)
	for i := range left.shape {
		either[i].typ = indirectType(either[i].typ)
	}
	present := t.apply(func(v reflect.Value) (any, error) { return unwrap(indirect(v)), nil }, left.node)
	return term{join([]ast.Node{present, right.node}), either}
}

func (t *translator) record(n *ast.MapNode) term {
	v := variant{typ: recordType}
	var values []ast.Node
	for _, node := range n.Pairs {
		pair, _ := node.(*ast.PairNode)
		name, ok := pair.Key.(*ast.StringNode)
		if !ok || slices.Contains(v.names, name.Value) {
			return t.fail(fmt.Errorf("the fields of %v must have distinct, literal names", n))
		}
		value := t.translate(pair.Value)
		v.names, v.fields, values = append(v.names, name.Value), append(v.fields, value.shape), append(values, value.node)
	}
	build := func(args ...any) (any, error) { return record{v.names, slices.Clone(args)}, nil }
	return term{t.call(build, values...), shape{v}}
}

func (t *translator) plain(x term) term {
	switch x.node.(type) {
	case *ast.NilNode, *ast.StringNode, *ast.IntegerNode:
		return x
	}
	return term{t.apply(func(v reflect.Value) (any, error) { return plain(v, 0) }, x.node), x.shape.plain(0)}
}

// operand translates a node that must give a plain value of type want.
func (t *translator) operand(node ast.Node, want reflect.Type, bound ...binding) ast.Node {
	x := t.plain(t.with(node, bound...))
	for _, v := range x.shape {
		if v.typ != want && !v.unknown() {
			t.fail(fmt.Errorf("%v is %v, but must be %v", node, v, want))
		}
	}
	return x.node
}

// operate translates an operator or a function whose operands are plain values. build makes its node from
// the translated operands, and expr's checker infers the result's type.
func (t *translator) operate(build func([]ast.Node) ast.Node, operands ...ast.Node) term {
	nodes, placeholders := make([]ast.Node, len(operands)), make([]ast.Node, len(operands))
	for i, operand := range operands {
		x := t.plain(t.translate(operand))
		if x.shape.goType() == recordType {
			return t.fail(fmt.Errorf("%v can only be a key, or be indexed", operand))
		}
		nodes[i], placeholders[i] = x.node, x.placeholder()
	}
	return term{t.widen(build(nodes)), t.typeOf(build(placeholders))}
}

// placeholder returns a node of x's type, to pass to expr's checker in x's place.
func (x term) placeholder() ast.Node {
	switch x.node.(type) {
	case *ast.NilNode, *ast.StringNode: // keep literals, so that the checker can validate a regular expression
		return x.node
	}
	if t := x.shape.goType(); t != anyType {
		return &ast.ConstantNode{Value: reflect.Zero(t).Interface()}
	}
	return &ast.IdentifierNode{Value: "unknown"}
}

func (t *translator) typeOf(node ast.Node) shape {
	typ, err := checker.Check(&parser.Tree{Node: node}, nil)
	if err != nil {
		return t.fail(oneLine(err)).shape
	}
	return shapeOf(typ)
}
