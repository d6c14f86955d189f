package state

import (
	"encoding/json"
	"strings"
)

// encode puts the format first, which is how a trigger tells this code's writes from those of format 1.
func (c Control) encode() ([]byte, error) {
	return json.Marshal(struct {
		Format int `json:"format"`
		Control
	}{2, c})
}

// newStore ends the stored Store of a version with Relations or Tenanted. Format 1
// ignores those fields, and would otherwise take the lane for its own.
const newStore = ", format 2"

// storedVersion is a Version without its methods.
type storedVersion Version

// MarshalJSON implements json.Marshaler.
func (v Version) MarshalJSON() ([]byte, error) {
	if v.Relations != "" || len(v.Tenanted) > 0 {
		v.Store += newStore
	}
	return json.Marshal(storedVersion(v))
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Version) UnmarshalJSON(encoded []byte) error {
	err := json.Unmarshal(encoded, (*storedVersion)(v))
	v.Store = strings.TrimSuffix(v.Store, newStore)
	return err
}
