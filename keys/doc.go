// Package keys finds the read models that an event belongs to. It does no I/O.
//
// Applications reach it through gormproj.Key, gormproj.KeyFunc and struct
// tags. The engine describes a model's key with [SpaceOf] and calls [Resolve]
// once per event type, at startup, for an [Extractor].
// An application has no need to import it.
//
// A key travels as its encoding, a string that does not depend on named types.
// The encoding and its [Hash] are stored, so neither may ever change;
// docs/keys.md specifies both.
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
