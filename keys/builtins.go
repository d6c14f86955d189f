package keys

import (
	"fmt"
	"reflect"

	"github.com/expr-lang/expr/ast"
)

// A signature says how a builtin's result type follows from its arguments. The comments list the arguments.
type signature int

const (
	ofValues   signature = iota // plain values, checked by expr
	toText                      // a scalar
	toBool                      // list, condition
	toInt                       // list, condition
	toElement                   // list, perhaps a condition
	toSublist                   // list, perhaps a condition or a count
	toCompared                  // list, whose elements are compared
	toMapped                    // list, any predicate
	toJoined                    // lists
	toLeaves                    // list
)

// builtins lists the expr functions that a key may use: those whose result, including its order, depends
// only on their arguments. It is an allow-list, so a new release of expr cannot add an unsafe one.
var builtins = map[string]signature{
	"abs": ofValues, "ceil": ofValues, "floor": ofValues, "round": ofValues, "int": ofValues, "float": ofValues,
	"min": ofValues, "max": ofValues, "len": ofValues,
	"lower": ofValues, "upper": ofValues, "trim": ofValues, "trimPrefix": ofValues, "trimSuffix": ofValues,
	"hasPrefix": ofValues, "hasSuffix": ofValues, "indexOf": ofValues, "lastIndexOf": ofValues,
	"split": ofValues, "splitAfter": ofValues, "replace": ofValues, "join": ofValues,
	"string": toText,
	"all":    toBool, "any": toBool, "none": toBool, "one": toBool,
	"count": toInt, "findIndex": toInt, "findLastIndex": toInt,
	"find": toElement, "findLast": toElement, "first": toElement, "last": toElement,
	"filter": toSublist, "take": toSublist, "reverse": toSublist,
	"sort": toCompared, "uniq": toCompared,
	"map": toMapped, "concat": toJoined, "flatten": toLeaves,
}

func (t *translator) builtin(n *ast.BuiltinNode) term {
	build := func(args []ast.Node) ast.Node { return &ast.BuiltinNode{Name: n.Name, Arguments: args} }
	sig := builtins[n.Name]
	switch {
	case len(n.Arguments) == 0:
		return t.fail(fmt.Errorf("%s() needs an argument", n.Name))
	case sig == ofValues:
		return t.operate(build, n.Arguments...)
	case sig == toText && len(n.Arguments) == 1:
		return term{build([]ast.Node{t.printable(n.Arguments[0])}), shapeOf(stringType)}
	case sig == toText:
		return t.fail(fmt.Errorf("%s() takes one argument", n.Name))
	}

	list, elem := t.list(n.Arguments[0])
	if sig == toCompared || sig == toInt && len(n.Arguments) == 1 {
		list, elem = t.plain(list), elem.plain(0)
	}
	args, placeholders := []ast.Node{list.node}, []ast.Node{list.placeholder()}
	for _, arg := range n.Arguments[1:] {
		var x term
		switch predicate, ok := arg.(*ast.PredicateNode); {
		case ok && sig == toMapped:
			x = t.with(predicate.Node, binding{"#", elem}, binding{"#index", shapeOf(intType)})
			x.node, elem = &ast.PredicateNode{Node: x.node}, x.shape
		case ok:
			x.node = &ast.PredicateNode{Node: t.operand(predicate.Node, boolType, binding{"#", elem})}
		case sig == toJoined:
			var more shape
			x, more = t.list(arg)
			elem = append(elem, more...)
		default:
			x = t.plain(t.translate(arg))
		}
		args, placeholders = append(args, x.node), append(placeholders, x.placeholder())
	}
	// The parser has counted the arguments of those that take a predicate.
	if _, ok := args[len(args)-1].(*ast.PredicateNode); !ok {
		t.typeOf(build(placeholders))
	}

	switch sig {
	case toBool:
		return term{build(args), shapeOf(boolType)}
	case toInt:
		return term{build(args), shapeOf(intType)}
	case toElement:
		return term{build(args), elem}
	case toLeaves:
		leaves := func(v reflect.Value) (any, error) { return flatten(v, nil, 0), nil }
		return term{t.apply(leaves, list.node), listOf(elem.leaves(0))}
	default:
		return term{build(args), listOf(elem)}
	}
}

// list translates a node that must give a list, and returns its elements' shape too.
func (t *translator) list(node ast.Node) (term, shape) {
	x := t.translate(node)
	elem, err := x.shape.elements()
	if err != nil {
		return t.fail(fmt.Errorf("%v: %w", node, err)), nil
	}
	return term{t.apply(asSlice, x.node), listOf(elem)}, elem
}

// printable translates the argument of string(), which would print the
// addresses of any pointers inside a struct or a list.
func (t *translator) printable(node ast.Node) ast.Node {
	check := func(typ reflect.Type) error {
		c := classOf(typ)
		if c != notScalar && c != valuerClass || typ == floatType || typ.Implements(reflect.TypeFor[fmt.Stringer]()) {
			return nil
		}
		return fmt.Errorf("string(%v) needs a scalar or a fmt.Stringer", node)
	}
	x := t.plain(t.translate(node))
	for _, v := range x.shape {
		if err := check(v.typ); err != nil && !v.unknown() {
			t.fail(err)
		}
	}
	return t.apply(func(v reflect.Value) (any, error) {
		if !v.IsValid() {
			return nil, fmt.Errorf("string(%v) met nil: give a default with ??", node)
		}
		return v.Interface(), check(v.Type())
	}, x.node)
}
