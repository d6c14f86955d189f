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

// After narrows the query to the models that sort after place, which is a result of Place.
func (q Query) After(place []any) Query {
	follows := Condition{Op: Or} // an empty Or is false
	for i, o := range slices.Backward(q.Order) {
		null := Condition{Op: Null, Field: o.Field}
		compareWith := func(op Op) Condition {
			return Condition{Op: op, Field: o.Field, Values: place[i : i+1], Collated: o.Collated}
		}
		// Build "field >= x AND (field > x OR later fields follow)". An index can serve that form.
		var atLeast, beyond Condition
		switch {
		case place[i] == nil && o.Descending:
			atLeast, beyond = null, Condition{Op: Or}
		case place[i] == nil:
			beyond = Condition{Op: Not, Terms: []Condition{null}}
		case !o.Descending:
			atLeast, beyond = compareWith(Ge), compareWith(Gt)
		case o.Field.Nullable:
			atLeast, beyond = Condition{Op: Or, Terms: []Condition{compareWith(Le), null}}, Condition{Op: Or, Terms: []Condition{compareWith(Lt), null}}
		default:
			atLeast, beyond = compareWith(Le), compareWith(Lt)
		}
		follows = Condition{Terms: []Condition{atLeast, {Op: Or, Terms: []Condition{beyond, follows}}}}
	}
	q.Where = Condition{Terms: []Condition{q.Where, follows}}
	return q
}

// Reversed returns the query with the opposite order.
func (q Query) Reversed() Query {
	q.Order = slices.Clone(q.Order)
	for i := range q.Order {
		q.Order[i].Descending = !q.Order[i].Descending
	}
	return q
}

// cursor is the JSON form of a Place. Order identifies the sort order, to detect a cursor from another
// query.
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

// Cursor encodes the model's Place as URL-safe text.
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

// Resume decodes the text from Cursor, and calls After with it.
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
		place[i], err = parse(q.Order[i].Field.Class, string(value))
		if err != nil || portable(place[i]) != nil {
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
