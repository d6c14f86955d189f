package keys

// Hash returns the partition hash of an encoded key: 32-bit FNV-1a, then
// MurmurHash3's finaliser. Partitions are taken modulo a small number, and on
// its own FNV's low bits depend only on the low bits of each byte.
func Hash(key string) uint32 {
	h := uint32(2166136261)
	for i := range len(key) {
		h = (h ^ uint32(key[i])) * 16777619
	}
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
