package query

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/projections/projections/gormproj/internal/shape"
)

// SortKey returns bytes that sort as the model does in the query's order. No result is a prefix of another. They are stored.
func (q Query) SortKey(model any) []byte {
	key := make([]byte, 0, 64)
	for _, o := range q.Order {
		first := len(key)
		key = appendSortable(key, stored(o.Field, model))
		for i := first; o.Descending && i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}

const signBit = 1 << 63

func appendSortable(key []byte, value any) []byte {
	if value == nil {
		return append(key, 0)
	}
	key = append(key, 1)
	switch v := value.(type) {
	case string:
		return appendTerminated(key, v)
	case int64:
		return binary.BigEndian.AppendUint64(key, uint64(v)^signBit)
	case float64:
		return binary.BigEndian.AppendUint64(key, sortableBits(v))
	case time.Time:
		key = binary.BigEndian.AppendUint64(key, uint64(v.Unix())^signBit)
		return binary.BigEndian.AppendUint32(key, uint32(v.Nanosecond()))
	case bool:
		if v {
			return append(key, 1)
		}
		return append(key, 0)
	}
	return appendTerminated(key, value.([]byte))
}

// appendTerminated ends the text with a 0, and so writes the bytes 0 and 1 as 1, 1 and 1, 2.
func appendTerminated[T string | []byte](key []byte, text T) []byte {
	for i := range len(text) {
		if text[i] <= 1 {
			key = append(key, 1, text[i]+1)
		} else {
			key = append(key, text[i])
		}
	}
	return append(key, 0)
}

// sortableBits puts NaN first, and makes both zeros equal, as cmp.Compare does.
func sortableBits(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | signBit
}

// Describe spells out the condition and the order, with the names that name gives the fields.
func (q Query) Describe(name func(*shape.Field) string) string {
	text := q.Where.describe(name)
	for _, o := range q.Order {
		text += fmt.Sprintf(" %q %t", name(o.Field), o.Descending)
	}
	return text
}

func (c Condition) describe(name func(*shape.Field) string) string {
	text := "(" + string(c.Op)
	if c.Field != nil {
		text += fmt.Sprintf(" %q", name(c.Field))
	}
	for _, value := range c.Values {
		text += fmt.Sprintf(" %x", appendSortable(nil, value))
	}
	for _, term := range c.Terms {
		text += term.describe(name)
	}
	return text + ")"
}
