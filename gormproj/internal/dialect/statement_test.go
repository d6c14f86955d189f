package dialect

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestChunksHoldWholeRowsWithinBothBounds(t *testing.T) {
	large := strings.Repeat("x", statementBytes/2+1)
	for name, c := range map[string]struct {
		values []any
		want   []int
	}{
		"none":     {nil, nil},
		"by rows":  {[]any{1, "a", 2, "b", 3, "c", 4, "d"}, []int{6, 2}},
		"by bytes": {[]any{large, 1, []byte(large), 2, large, 3, "", 4}, []int{4, 4}},
		"one row":  {[]any{large, large, large, large}, []int{2, 2}},
	} {
		var sizes []int
		all := slices.Collect(Chunks(c.values, 2, 3))
		for _, chunk := range all {
			sizes = append(sizes, len(chunk))
		}
		if !slices.Equal(sizes, c.want) {
			t.Errorf("%s: chunks of %v values, want %v", name, sizes, c.want)
		}
		if len(all) > 0 && !reflect.DeepEqual(slices.Concat(all...), c.values) {
			t.Errorf("%s: the values have changed", name)
		}
	}
}
