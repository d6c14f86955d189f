package keys

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Encodings and hashes are stored. If this fails, fix the code and not the table.
func TestGoldenFormat(t *testing.T) {
	type orderID uuid.UUID
	for _, c := range []struct {
		key     any
		encoded string
		hash    uint32
	}{
		{"", "", 0xab3e7c0b},
		{id("acct-0000001"), "acct-0000001", 0xf3736319},
		{"žluť", "žluť", 0x2898fb89},
		{uint8(0), "0", 0x64f08f61},
		{int64(math.MinInt64), "-9223372036854775808", 0xd77826dc},
		{true, "true", 0x663d8461},
		{[]byte{0, 0xab}, "00ab", 0xe0192069},
		{uuid.MustParse(someUUID), someUUID, 0xb48dedbc},
		{orderID(uuid.MustParse(someUUID)), someUUID, 0xb48dedbc},
		{time.Date(2024, 1, 1, 0, 30, 0, 1999, time.FixedZone("", 3600)), "2023-12-31T23:30:00.000001Z", 0x7071f94c},
		{serial{42}, "42", 0x28ec2cbd},
		{OrderKey{"acme", 42}, `["acme","42"]`, 0x200de7e1},
		{OrderKey{"\"\\\n<é", -1}, `["\"\\\u000a<é","-1"]`, 0x183e4304},
	} {
		if got, err := Encode(c.key); err != nil || got != c.encoded || Hash(got) != c.hash {
			t.Errorf("%#v: got %q, %#x, %v; want %q, %#x", c.key, got, Hash(got), err, c.encoded, c.hash)
		}
	}
}

func TestHashSpreads(t *testing.T) {
	const total = 20_000
	for _, step := range []int{1, 2, 1000} {
		for n := uint32(2); n <= 16; n++ {
			counts := make([]float64, n)
			for i := range total {
				counts[Hash(fmt.Sprintf("acct-%07d", i*step))%n]++
			}
			if mean := total / float64(n); slices.Min(counts) < 0.85*mean || slices.Max(counts) > 1.15*mean {
				t.Errorf("step %d over %d partitions: %v", step, n, counts)
			}
		}
	}
}

func FuzzEncoding(f *testing.F) {
	type key struct {
		A, B string `gorm:"primaryKey"`
		N    int64  `gorm:"primaryKey"`
		Raw  []byte `gorm:"primaryKey"`
	}
	s := space[key]()
	f.Add("", "", int64(0), []byte{})
	f.Add(`a","b`, "\\\n\u2028", int64(math.MinInt64), []byte{0, 255})
	f.Add("\x00", "\xff", int64(1), []byte("x"))
	f.Add(`["a","b","1","00"]`, strings.Repeat("é", 600), int64(1), []byte("x"))
	f.Fuzz(func(t *testing.T, a, b string, n int64, raw []byte) {
		var got key
		if s.Set(reflect.ValueOf(&got).Elem(), a) == nil && got.Raw == nil {
			t.Fatalf("Set(%q) succeeded without setting every field", a)
		}
		want := key{a, b, n, append([]byte{}, raw...)}
		storable := utf8.ValidString(a) && utf8.ValidString(b) && !strings.Contains(a+b, "\x00")
		encoded, err := s.Encode(want)
		if err != nil {
			if storable && 6*len(a+b)+2*len(raw)+40 <= maxKeyBytes {
				t.Fatal(err)
			}
			return
		}
		if !storable || len(encoded) > maxKeyBytes {
			t.Fatalf("%q was accepted", encoded)
		}
		if err := s.Set(reflect.ValueOf(&got).Elem(), encoded); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q decoded to %#v, %v; want %#v", encoded, got, err, want)
		}
	})
}
