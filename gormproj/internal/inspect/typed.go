package inspect

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/shape"
)

var groupedDigits = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)

// PlainNumber removes the spaces around a number, and the commas between its thousands. Any other comma stays, as it may be a decimal one.
func PlainNumber(text string) string {
	text = strings.TrimSpace(text)
	if groupedDigits.MatchString(text) {
		return strings.ReplaceAll(text, ",", "")
	}
	return text
}

var timeLayouts = []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// parseTime takes a time without a zone to be in UTC.
func parseTime(text string) (t time.Time, ok bool) {
	text = strings.Replace(strings.TrimSuffix(strings.TrimSpace(text), " UTC"), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return t, false
}

// examples say what to type for a field of each class.
var examples = map[shape.Class]string{
	shape.Int: "a whole number", shape.Float: "a number, such as 12.5", shape.Bool: "true or false",
	shape.Time: "a date or a time, such as 2024-05-31 or 2024-05-31T14:30:00Z",
}

func badValue(f *shape.Field, text string) error {
	if example, known := examples[f.Class]; known {
		return badInput("%.100q does not fit %s: type %s", text, f.Name, example)
	}
	return badInput("%.100q does not fit %s: type a %s as it is shown", text, f.Name, f.Base())
}

// unquote returns text without the spaces around it or, if it is a JSON string, exactly what that holds.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	var exact string
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &exact) == nil {
		return exact
	}
	return text
}

// parseValue reads a field's value as the model's JSON shows it. The result is for a query.
func parseValue(f *shape.Field, text string) (any, error) {
	text = unquote(text)
	if t, isTime := parseTime(text); isTime && f.Class == shape.Time && reflect.TypeOf(t).ConvertibleTo(f.Plain()) {
		return reflect.ValueOf(t).Convert(f.Plain()).Interface(), nil
	}
	spellings := []string{string(JSON(text)), PlainNumber(text)}
	if truth, err := strconv.ParseBool(text); err == nil && f.Class == shape.Bool {
		spellings = append(spellings, strconv.FormatBool(truth))
	}
	for _, spelling := range spellings {
		value := reflect.New(f.Plain())
		if spelling != "null" && json.Unmarshal([]byte(spelling), value.Interface()) == nil {
			return value.Interface(), nil
		}
	}
	return nil, badValue(f, text)
}
