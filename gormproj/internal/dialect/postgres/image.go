package postgres

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// An image is the text of a record with three fields for each column: its name, the OID of its base type, and its value.
// So the types are always those that the table had at the time.

func imageSQL(mark dialect.Mark, alias string, columns []string) string {
	fields := dialect.JoinColumns(columns, ", ", func(name, quoted string) string {
		return fmt.Sprintf("%s::text, pg_typeof(coalesce(%s.%s, NULL))::oid, %[2]s.%[3]s", literal(name), alias, quoted) // coalesce drops a domain
	})
	return fmt.Sprintf("('%s' || ROW(%s)::text)", mark, fields)
}

// imageParser has the zone in which the driver reads a timestamp without one.
type imageParser struct{ zone *time.Location }

func (p imageParser) parse(payload string) (image dialect.Image, err error) {
	if len(payload) < 3 || payload[1] != '(' {
		return image, dialect.ErrBadImage
	}
	image = dialect.Image{Mark: dialect.Mark(payload[:1]), Cells: make([]dialect.Cell, 0, 8)}
	for rest := payload[2:]; rest != ""; {
		var fields [3]string
		var null bool
		for i := range fields {
			if rest == "" {
				return image, dialect.ErrBadImage
			}
			null = rest[0] == ',' || rest[0] == ')'
			fields[i], rest = cutField(rest)
		}
		cell := dialect.Cell{Column: fields[0]}
		if oid, _ := strconv.Atoi(fields[1]); !null {
			cell.Value = p.value(oid, fields[2])
		}
		image.Cells = append(image.Cells, cell)
	}
	return image, nil
}

var unquoter = strings.NewReplacer(`""`, `"`, `\\`, `\`)

// cutField splits off a record's first field, with the comma or the parenthesis after it.
func cutField(record string) (field, rest string) {
	quoted, escaped := false, false
	for i := range len(record) {
		switch c := record[i]; {
		case c == '"':
			escaped, quoted = escaped || i > 0 && !quoted, !quoted
		case c == '\\':
			escaped = true
		case quoted || c != ',' && c != ')':
		case record[0] != '"':
			return record[:i], record[i+1:]
		case escaped:
			return unquoter.Replace(record[1 : i-1]), record[i+1:]
		default:
			return record[1 : i-1], record[i+1:]
		}
	}
	return "", ""
}

// value returns what pgx's database/sql driver would. Text that it cannot parse stays text, for the field to refuse.
func (p imageParser) value(oid int, text string) driver.Value {
	var value driver.Value = text
	var err error
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		value, err = strconv.ParseInt(text, 10, 64)
	case pgtype.Float4OID:
		value, err = strconv.ParseFloat(text, 32)
	case pgtype.Float8OID:
		value, err = strconv.ParseFloat(text, 64)
	case pgtype.BoolOID:
		value = text == "t"
	case pgtype.ByteaOID:
		value, err = hex.DecodeString(strings.TrimPrefix(text, `\x`))
	case pgtype.JSONOID, pgtype.JSONBOID:
		value = []byte(text)
	case pgtype.DateOID, pgtype.TimestamptzOID:
		value, err = parseTime(text, time.UTC)
	case pgtype.TimestampOID:
		value, err = parseTime(text, p.zone)
	}
	if err != nil {
		return text
	}
	return value
}

// parseTime reads a date or a timestamp that was written in UTC. Go's own parser takes only years of four digits, and no era.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	text, bc := strings.CutSuffix(text, " BC")
	digits, rest, _ := strings.Cut(strings.TrimSuffix(text, "+00"), "-")
	year, err := strconv.Atoi(digits)
	if err != nil {
		return time.Time{}, err
	}
	if bc {
		year = 1 - year
	}
	layout := time.DateTime
	if !strings.Contains(rest, " ") {
		layout = time.DateOnly
	}
	t, err := time.Parse(layout, "2000-"+rest)
	return time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone), err
}

var quoter = strings.NewReplacer(`"`, `""`, `\`, `\\`)

func formatImage(image dialect.Image) string {
	fields := make([]string, len(image.Cells))
	for i, cell := range image.Cells {
		oid, text := formatValue(cell.Value)
		if cell.Value != nil {
			text = `"` + quoter.Replace(text) + `"`
		}
		fields[i] = fmt.Sprintf(`"%s",%d,%s`, quoter.Replace(cell.Column), oid, text)
	}
	return fmt.Sprintf("%s(%s)", image.Mark, strings.Join(fields, ","))
}

func formatValue(value driver.Value) (oid int, text string) {
	switch v := value.(type) {
	case string:
		return pgtype.TextOID, v
	case int64:
		return pgtype.Int8OID, strconv.FormatInt(v, 10)
	case float64:
		return pgtype.Float8OID, strconv.FormatFloat(v, 'g', -1, 64)
	case bool:
		return pgtype.BoolOID, strconv.FormatBool(v)[:1]
	case []byte:
		return pgtype.ByteaOID, bytesAsText(v)
	case time.Time:
		year, rest := v.UTC().Year(), v.UTC().Format("-01-02 15:04:05.999999")
		if year < 1 {
			year, rest = 1-year, rest+" BC"
		}
		return pgtype.TimestamptzOID, strconv.Itoa(year) + rest
	}
	return pgtype.TextOID, ""
}

func bytesAsText(value []byte) string { return `\x` + hex.EncodeToString(value) }
