package state

import "slices"

// PartitionOf returns the partition, out of parts, that owns the keys with the given hash.
func PartitionOf(hash uint32, parts int) int {
	return int(int64(hash) % int64(parts)) // as a 32-bit int, the hash could be negative
}

// Cut holds a position for each partition of one partitioning.
type Cut []int64

// Cuts is a set of (position, key) pairs: those at or before any of the cuts.
type Cuts []Cut

// Covers reports whether the set holds the position for a key with the given hash.
func (c Cuts) Covers(position int64, hash uint32) bool {
	return slices.ContainsFunc(c, func(cut Cut) bool { return position <= cut[PartitionOf(hash, len(cut))] })
}

// At is the last position that the set holds for a key with the given hash.
func (c Cuts) At(hash uint32) (position int64) {
	for _, cut := range c {
		position = max(position, cut[PartitionOf(hash, len(cut))])
	}
	return position
}

// Full is a position up to which the set holds every key.
func (c Cuts) Full() (position int64) {
	for _, cut := range c {
		position = max(position, slices.Min(cut))
	}
	return position
}

// End is the last position at which the set holds any key.
func (c Cuts) End() (position int64) {
	for _, cut := range c {
		position = max(position, slices.Max(cut))
	}
	return position
}

// Beyond returns the cuts that reach past the position.
func (c Cuts) Beyond(position int64) Cuts {
	return slices.DeleteFunc(slices.Clone(c), func(cut Cut) bool { return slices.Max(cut) <= position })
}
