package keys

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm"
)

// parse checks what can be checked without an event type.
func parse(source string) (*parser.Tree, error) {
	if len(source) > maxExpressionBytes {
		return nil, fmt.Errorf("an expression of %d bytes is over the limit of 4 KiB: use KeyFunc", len(source))
	}
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty: name a field of the event")
	}
	tree, err := parser.Parse(source)
	if err != nil {
		tree, err = parser.Parse(parenthesiseMaps(source))
	}
	if err != nil {
		if at, ok := errors.AsType[*file.Error](err); ok {
			return nil, fmt.Errorf("syntax error at %d:%d: %s", at.Line, at.Column+1, at.Message)
		}
		return nil, err
	}
	var check purityChecker
	ast.Walk(&tree.Node, &check)
	return tree, check.err
}

// parenthesiseMaps lets map(Items, {Order: ID, Line: .Line}) mean what it seems to. Without
// parentheses around them, expr takes the braces of an argument for a block of code.
func parenthesiseMaps(source string) string {
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return source
	}
	text, added := []rune(source), 0
	var isMap []bool // for each open brace
	for i, token := range tokens {
		switch {
		case token.Is(lexer.Bracket, "{"):
			isMap = append(isMap, i+2 < len(tokens) && tokens[i+2].Is(lexer.Operator, ":"))
			if isMap[len(isMap)-1] {
				text, added = slices.Insert(text, token.From+added, '('), added+1
			}
		case token.Is(lexer.Bracket, "}") && len(isMap) > 0:
			if isMap[len(isMap)-1] {
				text, added = slices.Insert(text, token.To+added, ')'), added+1
			}
			isMap = isMap[:len(isMap)-1]
		}
	}
	return string(text)
}

// purityChecker finds a node that could give a different result on a replay.
type purityChecker struct{ err error }

func (p *purityChecker) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		p.err = fmt.Errorf("the call %v is not allowed, as a key must be pure: read a getter by its bare name, or use KeyFunc", n)
	case *ast.BuiltinNode:
		if _, ok := builtins[n.Name]; !ok {
			p.err = fmt.Errorf("%s() is not allowed, as a key must be pure and ordered: use KeyFunc, or one of %s",
				n.Name, strings.Join(slices.Sorted(maps.Keys(builtins)), ", "))
		}
	}
}

// compile type-checks an expression for one event type, and builds the
// collector of its keys from a pointer to the event.
func compile(source string, event reflect.Type, target *Space) (collector, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	t := translator{event: event, config: conf.CreateNew()}
	root := t.translate(tree.Node)
	if t.err != nil {
		return nil, t.err
	}
	if err := root.shape.check(target); err != nil {
		return nil, target.explainMismatch(err, "make the expression yield that")
	}
	if direct := directCollector(tree.Node, event, target); direct != nil {
		return direct, nil
	}
	program, err := compiler.Compile(&parser.Tree{Node: root.node, Source: tree.Source}, t.config)
	if err != nil {
		return nil, oneLine(err)
	}
	collect := target.dynamicCollector(0)
	return func(v reflect.Value, into []string) ([]string, error) {
		result, err := vm.Run(program, v.Interface())
		if err != nil {
			return into, oneLine(err)
		}
		return collect(reflect.ValueOf(result), into)
	}, nil
}

// oneLine drops the source snippet from one of expr's errors.
func oneLine(err error) error {
	at, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case at.Prev != nil:
		return at.Prev
	}
	return errors.New(at.Message)
}

// directCollector is a fast path for the most common expressions, a field or a list of fields, which avoids
// expr's virtual machine. It returns nil for any other expression.
func directCollector(node ast.Node, event reflect.Type, target *Space) collector {
	nodes := []ast.Node{node}
	if list, ok := node.(*ast.ArrayNode); ok {
		nodes = list.Nodes
	}
	paths, collectors := make([][]int, len(nodes)), make([]collector, len(nodes))
	for i, n := range nodes {
		t, path := fieldPath(n, event)
		if t == nil {
			return nil
		}
		collect, err := target.collector(t, 0)
		if err != nil {
			return nil
		}
		paths[i], collectors[i] = path, collect
	}
	return func(v reflect.Value, into []string) (_ []string, err error) {
		for i, path := range paths {
			into, err = collectors[i](fieldAt(v, path), into)
			if err != nil {
				return into, err
			}
		}
		return into, nil
	}
}

// fieldPath returns the type and index path of the field that node selects. The type is nil if node is
// anything else, or if the path goes through a pointer.
func fieldPath(node ast.Node, event reflect.Type) (reflect.Type, []int) {
	t, path, name := event, []int(nil), ""
	switch n := node.(type) {
	case *ast.IdentifierNode:
		name = n.Value
		if name == "this" {
			return event, nil
		}
	case *ast.MemberNode:
		if property, ok := n.Property.(*ast.StringNode); ok {
			t, path = fieldPath(n.Node, event)
			name = property.Value
		}
	}
	if name == "" || t == nil || t.Kind() != reflect.Struct {
		return nil, nil
	}
	m, err := memberOf(t, name)
	if err != nil || m.index == nil {
		return nil, nil
	}
	for _, i := range m.index {
		if t.Kind() != reflect.Struct {
			return nil, nil
		}
		t = t.Field(i).Type
	}
	return t, slices.Concat(path, m.index)
}
