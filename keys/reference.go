package keys

import (
	"fmt"
	"reflect"

	"github.com/expr-lang/expr/conf"
)

// Reference compiles an expression on the struct type root that gives one key of target, or
// nil. It refuses an expression whose type is a collection. If target is nil any key will do.
func Reference(root reflect.Type, source string, target *Space) (Extractor, error) {
	origin := fmt.Sprintf("reference %.80q on %v", source, root)
	collect, err := compile(source, root, target)
	if err == nil {
		err = checkSingle(source, root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return extractor(root, origin, collect.finder()), nil
}

func checkSingle(source string, root reflect.Type) error {
	tree, err := parse(source)
	if err != nil {
		return err
	}
	t := translator{event: root, config: conf.CreateNew()}
	for _, v := range t.translate(tree.Node).shape {
		if v.typ == listType || isCollection(indirectType(v.typ)) {
			return fmt.Errorf("it gives %v, but must give one key: refer to one element, or group the other side instead", v)
		}
	}
	return nil
}
