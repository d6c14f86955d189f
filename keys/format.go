package keys

import (
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

const timeLayout = "2006-01-02T15:04:05.000000Z"

// errNil is returned by an encoder for a nil value, which means that there is no key. It is never wrapped.
var errNil = errors.New("the key is nil")

// format encodes v, a scalar of class c.
func (c class) format(v reflect.Value) (string, error) {
	switch c {
	case stringClass:
		return v.String(), checkText(v.String())
	case integerClass:
		n, err := integer(v)
		return strconv.FormatInt(n, 10), err
	case boolClass:
		return strconv.FormatBool(v.Bool()), nil
	case bytesClass:
		if v.Kind() == reflect.Slice && v.IsNil() {
			return "", errNil
		}
		key := hex.EncodeToString(addressable(v).Bytes())
		return key, checkLength(len(key))
	case uuidClass:
		return uuid.UUID(addressable(v).Bytes()).String(), nil
	case timeClass:
		t := utc(v)
		if t.Year() < 0 || t.Year() > 9999 {
			return "", fmt.Errorf("the year of key %v is outside 0 to 9999", t)
		}
		return t.Format(timeLayout), nil
	default:
		return formatValuer(v)
	}
}

func formatValuer(v reflect.Value) (string, error) {
	valuer, _ := reflect.TypeAssert[driver.Valuer](addressable(v).Addr())
	value, err := valuer.Value()
	if err != nil {
		return "", fmt.Errorf("%v.Value: %w", v.Type(), err)
	}
	if value == nil {
		return "", errNil
	}
	c := classOf(reflect.TypeOf(value))
	if c == notScalar || c == valuerClass {
		return "", fmt.Errorf("%v.Value returned %T, which cannot be a key", v.Type(), value)
	}
	return c.format(reflect.ValueOf(value))
}

// parse is the inverse of format. It sets v.
func (c class) parse(text string, v reflect.Value) error {
	switch c {
	case stringClass:
		v.SetString(text)
		return checkText(text)
	case integerClass:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return err
		}
		if v.CanInt() {
			v.SetInt(n)
		} else {
			v.SetUint(uint64(n))
		}
		return checkRange(n, v.Type())
	case boolClass:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case bytesClass:
		b, err := hex.DecodeString(text)
		if err != nil {
			return err
		}
		if v.Kind() == reflect.Slice {
			v.SetBytes(b)
		} else {
			copy(v.Bytes(), b)
		}
		return checkSize(len(b), v.Type())
	case uuidClass:
		id, err := uuid.Parse(text)
		copy(v.Bytes(), id[:])
		return err
	case timeClass:
		t, err := time.Parse(timeLayout, text)
		v.Set(reflect.ValueOf(t).Convert(v.Type()))
		return err
	default:
		return parseValuer(text, v)
	}
}

// parseValuer sets v through its Scan method. The encoding does not record which driver type the text came
// from, so it tries each, and keeps the one that encodes back to the same text.
func parseValuer(text string, v reflect.Value) error {
	scanner, ok := reflect.TypeAssert[sql.Scanner](v.Addr())
	if !ok {
		return fmt.Errorf("%v is not an sql.Scanner", v.Type())
	}
	for _, t := range []reflect.Type{stringType, reflect.TypeFor[int64](), reflect.TypeFor[[]byte](), timeType, boolType} {
		source := reflect.New(t).Elem()
		v.SetZero()
		if classOf(t).parse(text, source) != nil || scan(scanner, source.Interface()) != nil {
			continue
		}
		if again, err := formatValuer(v); err == nil && again == text {
			return nil
		}
	}
	return fmt.Errorf("%v.Scan does not read back what Value wrote", v.Type())
}

// scan calls Scan, and turns a panic into an error. Many Scan methods panic on a type that they do not
// expect.
func scan(scanner sql.Scanner, source any) (err error) {
	defer recoverTo(&err)
	return scanner.Scan(source)
}

// joinParts encodes a composite key as a JSON array of strings. It does not use encoding/json, whose choice
// of escapes has changed between Go releases, as a stored key must never change.
func joinParts(parts []string) (string, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	key := append(make([]byte, 0, 128), '[')
	for i, part := range parts {
		if i > 0 {
			key = append(key, ',')
		}
		key = appendQuoted(key, part)
	}
	key = append(key, ']')
	return string(key), checkLength(len(key))
}

func appendQuoted(key []byte, part string) []byte {
	key = append(key, '"')
	for _, b := range []byte(part) {
		switch {
		case b == '"' || b == '\\':
			key = append(key, '\\', b)
		case b < ' ':
			key = hex.AppendEncode(append(key, `\u00`...), []byte{b})
		default:
			key = append(key, b)
		}
	}
	return append(key, '"')
}

func splitParts(key string, n int) ([]string, error) {
	if n == 1 {
		return []string{key}, nil
	}
	var parts []string
	if json.Unmarshal([]byte(key), &parts) != nil || len(parts) != n {
		return nil, fmt.Errorf("key %q is not a JSON array of %d strings", key, n)
	}
	return parts, nil
}

func integer(v reflect.Value) (int64, error) {
	if v.CanInt() {
		return v.Int(), nil
	}
	if v.Uint() > math.MaxInt64 {
		return 0, fmt.Errorf("%d is 2^63 or more, which the database cannot store", v.Uint())
	}
	return int64(v.Uint()), nil
}

func utc(v reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](v.Convert(timeType))
	return t.UTC()
}

func checkText(key string) error {
	switch {
	case len(key) > maxKeyBytes:
		return checkLength(len(key))
	case strings.IndexByte(key, 0) >= 0:
		return fmt.Errorf("key %q contains NUL, which the database cannot store", key)
	case !utf8.ValidString(key):
		return fmt.Errorf("key %q is not valid UTF-8: use []byte for a binary key", key)
	}
	return nil
}

func checkLength(n int) error {
	if n > maxKeyBytes {
		return fmt.Errorf("a key of %d bytes is over the limit of 1 KiB", n)
	}
	return nil
}

func checkRange(n int64, t reflect.Type) error {
	zero := reflect.Zero(t)
	if zero.CanInt() && zero.OverflowInt(n) || zero.CanUint() && (n < 0 || zero.OverflowUint(uint64(n))) {
		return fmt.Errorf("key %d overflows %v", n, t)
	}
	return nil
}

func checkSize(n int, t reflect.Type) error {
	if t.Kind() == reflect.Array && t.Len() != n {
		return fmt.Errorf("a key of %d bytes does not fit %v", n, t)
	}
	return nil
}

// recoverTo, deferred, turns a panic in the application's code into an error.
func recoverTo(err *error) {
	switch r := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("panic: %w", r)
	default:
		*err = fmt.Errorf("panic: %v", r)
	}
}
