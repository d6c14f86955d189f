package sqlite

import (
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// An image has "name":value, for each column. Text is a JSON string, and any other value a SQL
// literal. quote would cut text at a NUL, and JSON would round a number and refuse a blob.

func imageSQL(mark dialect.Mark, alias string, columns []string) string {
	before := string(mark)
	return "(" + dialect.JoinColumns(columns, " || ", func(name, quoted string) string {
		label := literal(before + quoteText(name) + ":")
		before = ","
		return fmt.Sprintf("%s || CASE typeof(%s.%s) WHEN 'text' THEN json_quote(%[2]s.%[3]s) ELSE quote(%[2]s.%[3]s) END", label, alias, quoted)
	}) + ")"
}

func parseImage(payload string) (image dialect.Image, err error) {
	if payload == "" {
		return image, dialect.ErrBadImage
	}
	image = dialect.Image{Mark: dialect.Mark(payload[:1]), Cells: make([]dialect.Cell, 0, 8)}
	for rest := payload; rest != ""; {
		var cell dialect.Cell
		cell.Column, rest, err = cutText(rest[1:])
		if err != nil || len(rest) < 2 {
			return image, dialect.ErrBadImage
		}
		if cell.Value, rest, err = cutValue(rest[1:]); err != nil {
			return image, dialect.ErrBadImage
		}
		image.Cells = append(image.Cells, cell)
	}
	return image, nil
}

func cutValue(s string) (value driver.Value, rest string, err error) {
	if s[0] == '"' {
		return cutText(s)
	}
	token, _, _ := strings.Cut(s, ",")
	switch digits, isBlob := strings.CutPrefix(token, "X'"); {
	case token == "NULL":
	case isBlob:
		value, err = hex.DecodeString(strings.TrimSuffix(digits, "'"))
	case strings.ContainsAny(token, ".eIN"):
		if value, err = strconv.ParseFloat(token, 64); errors.Is(err, strconv.ErrRange) { // infinity is 9.0e+999
			err = nil
		}
	default:
		value, err = strconv.ParseInt(token, 10, 64)
	}
	return value, s[len(token):], err
}

// cutText splits off a JSON string. Unlike encoding/json, it keeps bytes that are not UTF-8.
func cutText(s string) (text, rest string, err error) {
	rest, found := strings.CutPrefix(s, `"`)
	var unescaped []byte
	for found {
		i := strings.IndexAny(rest, `"\`)
		switch {
		case i < 0:
			return "", "", dialect.ErrBadImage
		case rest[i] == '"' && unescaped == nil:
			return rest[:i], rest[i+1:], nil
		case rest[i] == '"':
			return string(unescaped) + rest[:i], rest[i+1:], nil
		}
		char, _, after, err := strconv.UnquoteChar(rest[i:], '"')
		unescaped, rest, found = utf8.AppendRune(append(unescaped, rest[:i]...), char), after, err == nil
	}
	return "", "", dialect.ErrBadImage
}

func quoteText(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

func formatImage(image dialect.Image) string {
	cells := make([]string, len(image.Cells))
	for i, cell := range image.Cells {
		cells[i] = quoteText(cell.Column) + ":" + formatValue(cell.Value)
	}
	return string(image.Mark) + strings.Join(cells, ",")
}

func formatValue(value driver.Value) string {
	switch v := value.(type) {
	case string:
		return quoteText(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case bool:
		return map[bool]string{false: "0", true: "1"}[v]
	case []byte:
		return "X'" + hex.EncodeToString(v) + "'"
	case time.Time:
		return quoteText(v.Format(time.RFC3339Nano))
	}
	return "NULL"
}
