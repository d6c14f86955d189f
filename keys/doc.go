// Package keys finds the read models that an event belongs to. It does no I/O.
//
// Applications reach it through gormproj.Key, gormproj.KeyFunc and struct tags, and have no need to import it. The engine uses it so:
//
//   - [SpaceOf] describes a model's key as a [Space], with its [Space.Fields].
//   - [Space.Of] and [Space.Set] move a key between a model and its encoding, and [Space.Encode] and [Space.Decode] between that and
//     any type that it [Space.Accepts]. [Space.Remainder], [Space.JoinTenant] and [Space.DecodeTenant] deal with its tenant.
//   - [Expression] and [Func] make a [Declaration], which tells its [Declaration.Event], its [Declaration.Source] and whether it
//     [Declaration.ReadsRecord]. [Check] finds their mistakes.
//   - [Resolve] gives an [Extractor] for each event type, at startup, or [ErrNoKey]. [Reference] gives that of a relation.
//   - [AggregateID], [AggregateFields] and [PartNames] describe an event's own key, and [Encode] encodes any key.
//
// Embedded structs are searched for tags. A tagged field must be exported and not `json:"-"`, or the log would lose it.
//
// # Encoding
//
// A key travels as its encoding, a string that does not depend on named types. The encoding and its [Hash] are stored, so neither may ever change.
//
//	string            itself                      acct-0000001
//	integer           decimal                     -42
//	bool              true or false               true
//	[16]byte          a UUID in lower case        6ba7b810-9dad-11d1-80b4-00c04fd430c8
//	other bytes       lower-case hex              00ab
//	time.Time         UTC, cut to six decimals    2023-12-31T23:30:00.000001Z
//	datatypes.Date    midnight UTC on its day     2024-03-10T00:00:00.000000Z
//	a struct Valuer   that of its value           42
//	composite         a JSON array of its parts   ["acme","42"]
//
// Any integer fits another that can hold it, but a string does not fit a UUID. A struct Valuer fits only its own type, and a model's needs Scan too.
//
// A composite has the tenant first, and then the other parts in the order of the model's fields, so reordering those changes the keys.
// It has no spaces. It escapes " and \ with a backslash, bytes below 0x20 as \u00xx, and nothing else.
package keys

import "errors"

// ErrNoKey is wrapped by the error for a model or an event that has no key at
// all, as opposed to one whose key is wrong.
var ErrNoKey = errors.New("no key")

const (
	maxKeyBytes        = 1 << 10
	maxKeysPerEvent    = 100_000
	maxExpressionBytes = 4 << 10
)
