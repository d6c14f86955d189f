package keys

import (
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"
)

// expr computes in int, so a 32-bit process would find other keys than a 64-bit one. There, every operand is
// checked to fit, and the operations whose result may not fit give an int64.
const intHas32Bits = strconv.IntSize == 32

// intOperand converts an integer for expr. Its 32-bit range is symmetric, so that negation cannot overflow.
func intOperand(v reflect.Value) (int, error) {
	n, err := integer(v)
	if intHas32Bits && (n < -math.MaxInt32 || n > math.MaxInt32) {
		return 0, fmt.Errorf("%d is too large for an expression to compute with on a 32-bit platform: use KeyFunc", n)
	}
	return int(n), err
}

// widen replaces an operation that could overflow a 32-bit int.
func (t *translator) widen(node ast.Node) ast.Node {
	if !intHas32Bits {
		return node
	}
	switch n := node.(type) {
	case *ast.BinaryNode:
		switch n.Operator {
		case "+":
			return t.arithmetic(n, func(a, b int64) int64 { return a + b }, runtime.Add)
		case "-":
			return t.arithmetic(n, func(a, b int64) int64 { return a - b }, runtime.Subtract)
		case "*":
			return t.arithmetic(n, func(a, b int64) int64 { return a * b }, runtime.Multiply)
		}
	case *ast.BuiltinNode:
		if n.Name == "int" {
			return t.apply(toInt64, n.Arguments[0])
		}
	}
	return node
}

func (t *translator) arithmetic(n *ast.BinaryNode, ofInts func(a, b int64) int64, ofOthers func(a, b any) any) ast.Node {
	return t.call(func(args ...any) (any, error) {
		a, leftIsInt := args[0].(int)
		b, rightIsInt := args[1].(int)
		if leftIsInt && rightIsInt {
			return ofInts(int64(a), int64(b)), nil
		}
		return ofOthers(args[0], args[1]), nil
	}, n.Left, n.Right)
}

// toInt64 is expr's int() as it is on a 64-bit platform.
func toInt64(v reflect.Value) (any, error) {
	switch {
	case v.CanInt():
		return v.Int(), nil
	case v.CanFloat():
		return int64(v.Float()), nil
	case v.Kind() == reflect.String:
		if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			return n, nil
		}
	}
	return builtin.Int(unwrap(v)), nil // which refuses the value in its own words
}
