package eventlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/layout"
)

// members are those of a JSON object, as they are written.
type members map[string]json.RawMessage

// membersOf returns nil unless the document is an object. Empty metadata counts as one.
func membersOf(document string) (m members) {
	if json.Unmarshal([]byte(cmp.Or(document, "{}")), &m) != nil {
		return nil
	}
	return m
}

func (m members) String() string {
	encoded, _ := json.Marshal(m) //nolint:errchkjson // the values were decoded from JSON
	return string(encoded)
}

// copyFrom gives the member the value that it has in the other object, or none.
func (m members) copyFrom(other members, name string) {
	if value, found := other[name]; found {
		m[name] = value
	} else {
		delete(m, name)
	}
}

// differing returns the names of the members that only one has, or that differ in value.
func (m members) differing(other members) (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(m)), slices.Collect(maps.Keys(other))) {
		if !sameValue(m[name], other[name]) {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func sameValue(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) || a == nil || b == nil {
		return bytes.Equal(a, b)
	}
	return reflect.DeepEqual(layout.Decode(string(a)), layout.Decode(string(b)))
}

// partsOf returns the members of two objects, or the elements of two arrays of one length. Otherwise both are nil.
func partsOf(a, b json.RawMessage) (ofA, ofB members, arrays bool) {
	if json.Unmarshal(a, &ofA) == nil && json.Unmarshal(b, &ofB) == nil && ofA != nil && ofB != nil {
		return ofA, ofB, false
	}
	var inA, inB []json.RawMessage
	if json.Unmarshal(a, &inA) != nil || json.Unmarshal(b, &inB) != nil || len(inA) != len(inB) || len(inA) == 0 {
		return nil, nil, false
	}
	ofA, ofB = members{}, members{}
	for i := range inA {
		ofA[strconv.Itoa(i)], ofB[strconv.Itoa(i)] = inA[i], inB[i]
	}
	return ofA, ofB, true
}

// changes has a hash of the path to each value that a redaction has replaced, and with "…" of each that holds such a value.
type changes []string

func pathHash(path string) string { return hashOf(path)[:16] }

func (c changes) add(path string, before, after json.RawMessage) changes {
	if sameValue(before, after) {
		return c
	}
	was, is, _ := partsOf(before, after)
	if was == nil {
		return append(c, pathHash(path))
	}
	for _, name := range was.differing(is) {
		c = c.add(path+strconv.Quote(name), was[name], is[name])
	}
	return append(c, pathHash(path+"…"))
}

// patch gives a value the changed parts of another. The rest stay, as they may have been redacted in this log alone.
func (c changes) patch(path string, own, theirs json.RawMessage) json.RawMessage {
	switch {
	case sameValue(own, theirs):
		return own
	case slices.Contains(c, pathHash(path)):
		return theirs
	case !slices.Contains(c, pathHash(path+"…")) || own == nil || string(own) == "null":
		return own
	}
	patched, source, arrays := partsOf(own, theirs)
	if patched == nil {
		return theirs
	}
	for _, name := range patched.differing(source) {
		patched[name] = c.patch(path+strconv.Quote(name), patched[name], source[name])
		if patched[name] == nil {
			delete(patched, name)
		}
	}
	result := json.RawMessage(patched.String())
	if arrays {
		result = json.RawMessage("[" + dialect.List(len(patched), func(i int) string { return string(patched[strconv.Itoa(i)]) }) + "]")
	}
	for _, spelled := range []json.RawMessage{own, theirs} {
		if sameValue(result, spelled) {
			return spelled
		}
	}
	return result
}
