package query

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/projections/projections/gormproj/internal/shape"
)

// After narrows the query to the models that follow a place in its order.
func (q Query) After(place []any) Query {
	follows := Condition{Op: Or} // false, so far
	for i, o := range slices.Backward(q.Order) {
		null := Condition{Op: Null, Field: o.Field}
		test := func(op Op) Condition { return Condition{Op: op, Field: o.Field, Values: place[i : i+1]} }
		// Written as "at least this, and if not beyond it then by the next field", an index can serve it.
		var atLeast, beyond Condition
		switch {
		case place[i] == nil && o.Descending:
			atLeast, beyond = null, Condition{Op: Or}
		case place[i] == nil:
			beyond = Condition{Op: Not, Terms: []Condition{null}}
		case !o.Descending:
			atLeast, beyond = test(Ge), test(Gt)
		case o.Field.Nullable:
			atLeast, beyond = Condition{Op: Or, Terms: []Condition{test(Le), null}}, Condition{Op: Or, Terms: []Condition{test(Lt), null}}
		default:
			atLeast, beyond = test(Le), test(Lt)
		}
		follows = Condition{Terms: []Condition{atLeast, {Op: Or, Terms: []Condition{beyond, follows}}}}
	}
	q.Where = Condition{Terms: []Condition{q.Where, follows}}
	return q
}

// cursor is a place, with the order that it belongs to.
type cursor struct {
	Order  string   `json:"o"`
	Values [][]byte `json:"v"`
}

func (q Query) signature() (signature string) {
	for _, o := range q.Order {
		signature += o.Field.Name + map[bool]string{false: "+", true: "-"}[o.Descending]
	}
	return signature
}

// Cursor returns the model's place as text that is safe in a URL.
func (q Query) Cursor(model any) string {
	c := cursor{Order: q.signature()}
	for _, value := range q.Place(model) {
		var text []byte
		switch v := value.(type) {
		case nil:
		case []byte:
			text = append([]byte{}, v...)
		case time.Time:
			text = strconv.AppendInt(nil, v.UnixMicro(), 10)
		default:
			text = fmt.Append([]byte{}, v)
		}
		c.Values = append(c.Values, text)
	}
	encoded, _ := json.Marshal(c) // strings and bytes always encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

var errCursor = errors.New("the cursor in After is not from a query with this order")

// Resume is After for a place that Cursor returned.
func (q Query) Resume(text string) (Query, error) {
	var c cursor
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(encoded, &c) != nil || c.Order != q.signature() || len(c.Values) != len(q.Order) {
		return q, errCursor
	}
	place := make([]any, len(c.Values))
	for i, value := range c.Values {
		if value == nil {
			continue
		}
		if place[i], err = parse(q.Order[i].Field.Class, string(value)); err != nil || portable(place[i]) != nil {
			return q, errCursor
		}
	}
	return q.After(place), nil
}

func parse(class shape.Class, text string) (any, error) {
	switch class {
	case shape.Int:
		return strconv.ParseInt(text, 10, 64)
	case shape.Float:
		return strconv.ParseFloat(text, 64)
	case shape.Bool:
		return strconv.ParseBool(text)
	case shape.Bytes:
		return []byte(text), nil
	case shape.Time:
		micros, err := strconv.ParseInt(text, 10, 64)
		return time.UnixMicro(micros).UTC(), err
	}
	return text, nil
}
