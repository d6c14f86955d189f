package query

import (
	"bytes"
	"math"
	"testing"
	"time"
)

func TestSortKeysOrderAsTheValuesDo(t *testing.T) {
	for _, values := range [][]any{
		{nil, "", "\x00", "\x00\x00", "\x00a", "\x01", "\x02", "a", "a\x00", "ab", "\xff"},
		{nil, []byte{}, []byte{0}, []byte{0, 1}, []byte{1}, []byte{255}},
		{nil, int64(math.MinInt64), int64(-1), int64(0), int64(255), int64(256), int64(math.MaxInt64)},
		{nil, math.NaN(), math.Inf(-1), -2.5, -1e-300, math.Copysign(0, -1), 0.0, 1e-300, 2.5, math.Inf(1)},
		{nil, time.Time{}, time.Unix(-1, 0), time.Unix(0, 0), time.Unix(0, 1000), time.Unix(1, 0), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)},
		{nil, false, true},
	} {
		for _, a := range values {
			for _, b := range values {
				x, y := appendSortable(nil, a), appendSortable(nil, b)
				if order := compare(a, b); bytes.Compare(x, y) != order || order != 0 && bytes.HasPrefix(x, y) {
					t.Errorf("%v and %v have the keys %x and %x", a, b, x, y)
				}
			}
		}
	}
}
