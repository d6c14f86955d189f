package workset

import "hash/maphash"

// keyFilter is a Bloom filter of keys. It has a fixed size, at which a million keys give about 1% of false positives.
type keyFilter struct {
	seed  maphash.Seed
	words [filterBytes / 8]uint64
}

const filterBytes = 2 << 20

func newKeyFilter() *keyFilter { return &keyFilter{seed: maphash.MakeSeed()} }

// bits returns the key's word, and three bits in it, so that a test reads memory once.
func (f *keyFilter) bits(key string) (word *uint64, mask uint64) {
	hash := maphash.String(f.seed, key)
	return &f.words[(hash>>18)%uint64(len(f.words))], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (f *keyFilter) add(key string) {
	word, mask := f.bits(key)
	*word |= mask
}

func (f *keyFilter) mayHave(key string) bool {
	word, mask := f.bits(key)
	return *word&mask == mask
}
