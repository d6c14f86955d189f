package admin

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// result is a command's output: view for -json, and text otherwise.
type result struct {
	view           any
	text           string // already escaped
	needsAttention bool
}

func (r result) write(w io.Writer, asJSON bool) error {
	text := r.text
	if asJSON {
		encoded, err := json.MarshalIndent(r.view, "", "  ")
		if err != nil {
			return err
		}
		// encoding/json does not escape DEL, C1 controls or bidirectional marks, which a terminal acts on.
		text = escapeLines(string(encoded), 0) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// escape makes text safe for one line of a terminal. It uses JSON's escapes, so it keeps JSON strings valid.
func escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r) // U+FFFD for a byte that is not UTF-8
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}

// escapeLines escapes each line. It indents all but the first, so that data cannot imitate the command's own
// output.
func escapeLines(text string, indent int) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\t", "    "), "\n"), "\n")
	for i, line := range lines {
		lines[i] = escape(line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

// clip keeps a payload or a model, which may have megabytes, from flooding the screen.
func clip(value json.RawMessage) string {
	const most = 1000
	if utf8.RuneCount(value) <= most {
		return string(value)
	}
	return fmt.Sprintf("%.*s… (%d bytes: -json shows all)", most, value, len(value))
}
