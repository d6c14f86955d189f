package postgres

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// This file formats numbers, JSON and arrays as PostgreSQL does. For unusual input it returns
// ErrUnpredictable.

var decimalNumber = regexp.MustCompile(`^[+-]?\d+(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?$`)

// formatNumeric rounds halves away from zero. Without a declared scale, the text's own is kept.
func formatNumeric(c dialect.Column, text string) (driver.Value, error) {
	parts := decimalNumber.FindStringSubmatch(text)
	if parts == nil || c.Scale < 0 || c.Scale > c.Size {
		return nil, dialect.ErrUnpredictable
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, dialect.ErrUnpredictable
	}
	scale := c.Scale
	if !c.Sized {
		exponent, _ := strconv.Atoi(parts[2]) // 0 if there is none
		scale = max(0, len(parts[1])-exponent)
	}
	rounded := number.FloatString(scale)
	digits := strings.TrimLeft(rounded, "-0")
	whole, fraction, _ := strings.Cut(digits, ".")
	if c.Sized && len(whole) > c.Size-c.Scale {
		return nil, fmt.Errorf("the number is too large for type %s", c.Declared)
	}
	if whole == "" && strings.Trim(fraction, "0") == "" {
		return strings.TrimPrefix(rounded, "-"), nil
	}
	return rounded, nil
}

func formatJSONB(text string) (driver.Value, error) {
	if !json.Valid([]byte(text)) {
		return nil, dialect.ErrUnpredictable
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil, dialect.ErrUnpredictable
	}
	var w jsonbWriter
	w.value(document)
	if w.unpredictable {
		return nil, dialect.ErrUnpredictable
	}
	return w.out, nil
}

type jsonbWriter struct {
	out           []byte
	unpredictable bool
}

func (w *jsonbWriter) value(value any) {
	switch v := value.(type) {
	case map[string]any:
		w.object(v)
	case []any:
		w.out = append(w.out, '[')
		for i, element := range v {
			w.separate(i)
			w.value(element)
		}
		w.out = append(w.out, ']')
	case string:
		w.text(v)
	case json.Number:
		number, err := formatNumeric(dialect.Column{}, string(v))
		w.unpredictable = w.unpredictable || err != nil
		w.out = append(w.out, textOf(number)...)
	case bool:
		w.out = strconv.AppendBool(w.out, v)
	default:
		w.out = append(w.out, "null"...)
	}
}

func (w *jsonbWriter) separate(index int) {
	if index > 0 {
		w.out = append(w.out, ", "...)
	}
}

func (w *jsonbWriter) object(members map[string]any) {
	shorterFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	w.out = append(w.out, '{')
	for i, name := range slices.SortedFunc(maps.Keys(members), shorterFirst) {
		w.separate(i)
		w.text(name)
		w.out = append(w.out, ": "...)
		w.value(members[name])
	}
	w.out = append(w.out, '}')
}

func (w *jsonbWriter) text(text string) {
	const special, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	w.out = append(w.out, '"')
	for _, r := range text {
		i := strings.IndexRune(special, r)
		switch {
		case r == 0, r == utf8.RuneError: // PostgreSQL refuses NUL, and what Go's decoder replaces
			w.unpredictable = true
		case i >= 0:
			w.out = append(w.out, '\\', escapes[i])
		case r < ' ':
			w.out = fmt.Appendf(w.out, `\u%04x`, r)
		default:
			w.out = utf8.AppendRune(w.out, r)
		}
	}
	w.out = append(w.out, '"')
}

// arraySpecial are the characters for which an element must be quoted.
const arraySpecial = "{},\"\\ \t\n\r\v\f"

// formatArray handles one dimension of elements that come back as text or integers.
func (co coercer) formatArray(c dialect.Column, text string) (driver.Value, error) {
	elements, ok := parseArray(text)
	if !ok || c.Type == "box[]" { // the one type with another delimiter
		return nil, dialect.ErrUnpredictable
	}
	c.Type = strings.TrimSuffix(c.Type, "[]")
	spelled := make([]string, len(elements))
	for i, element := range elements {
		coerced, err := co.Coerce(c, element)
		if err != nil {
			return nil, err
		}
		switch v := coerced.(type) {
		case nil:
			spelled[i] = "NULL"
		case int64:
			spelled[i] = strconv.FormatInt(v, 10)
		case string:
			spelled[i] = v
			if v == "" || strings.EqualFold(v, "NULL") || strings.ContainsAny(v, arraySpecial) {
				spelled[i] = `"` + elementEscaper.Replace(v) + `"`
			}
		default:
			return nil, dialect.ErrUnpredictable
		}
	}
	return "{" + strings.Join(spelled, ",") + "}", nil
}

// parseArray returns an array literal's elements, each a string or nil.
func parseArray(text string) (elements []driver.Value, ok bool) {
	if text == "{}" {
		return nil, true
	}
	for opening := "{"; strings.HasPrefix(text, opening); opening = "," {
		var element driver.Value
		element, text, ok = cutElement(text[1:])
		if !ok {
			return nil, false
		}
		elements = append(elements, element)
	}
	return elements, len(elements) > 0 && text == "}"
}

func cutElement(text string) (element driver.Value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, arraySpecial)
		if end <= 0 {
			return nil, "", false
		}
		if strings.EqualFold(text[:end], "NULL") {
			return nil, text[end:], true
		}
		return text[:end], text[end:], true
	}
	var unquoted []byte
	for i := 1; i < len(text)-1; i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:], true
		}
		if text[i] == '\\' {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return nil, "", false
}
