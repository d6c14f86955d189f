package failure

import (
	"encoding/json"

	"github.com/projections/projections/gormproj/internal/fold"
)

// Input is what a dead letter keeps of the upstreams' models, so that a retry sees them as they stood.
type Input struct {
	// State is the encoded state that is the letter's event, if that came from an upstream.
	State []byte `json:"state,omitempty"`
	// LookedUp has the models that its lookups found.
	LookedUp []LookedUp `json:"lookedUp"`
}

// LookedUp is the result of one lookup.
type LookedUp struct {
	Source string `json:"source"`
	Key    string `json:"key"`
	// Model is encoded. It is nil if there was none.
	Model []byte `json:"model,omitempty"`
	// Stale is set if the key was parked. Model is then of no use.
	Stale bool `json:"stale,omitempty"`
}

// withLookups begins an Input that is stored as JSON. Any other is a bare state, which never begins with this byte.
const withLookups = 0

// Encode returns the value for Letter.Input.
func (in Input) Encode() []byte {
	if in.LookedUp == nil {
		return in.State
	}
	encoded, _ := json.Marshal(in) //nolint:errchkjson // strings and bytes always encode
	return append([]byte{withLookups}, encoded...)
}

// DecodeInput reverses Encode.
func DecodeInput(stored []byte) (in Input, err error) {
	if len(stored) == 0 || stored[0] != withLookups {
		return Input{State: stored}, nil
	}
	err = json.Unmarshal(stored[1:], &in)
	return in, err
}

// inputOf returns what a letter must keep of the message.
func inputOf(m *fold.Message) (in Input, err error) {
	if m.Origin != nil && m.Value != nil {
		in.State, err = m.Origin.Source.Shape.Encode(m.Value)
	}
	for _, found := range m.Found {
		if err != nil || found.Source == nil {
			continue
		}
		var kept LookedUp
		kept, err = Keep(found)
		in.LookedUp = append(in.LookedUp, kept)
	}
	return in, err
}

// Keep encodes the result of a lookup.
func Keep(found fold.Found) (kept LookedUp, err error) {
	kept = LookedUp{Source: found.Source.Name, Key: found.Key, Stale: found.Stale}
	if found.Model != nil {
		kept.Model, err = found.Source.Shape.Encode(found.Model)
	}
	return kept, err
}
