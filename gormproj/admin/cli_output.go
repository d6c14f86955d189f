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

// cliResult is what a command found, in both of its forms.
type cliResult struct {
	view     any
	text     string // already escaped
	alarming bool
}

func (r cliResult) write(w io.Writer, asJSON bool) error {
	text := r.text
	if asJSON {
		encoded, err := json.MarshalIndent(r.view, "", "  ")
		if err != nil {
			return err
		}
		// JSON lets through DEL, the C1 controls and the marks that reorder text.
		text = cliIndent(string(encoded), 0) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// cliEscape makes text safe for one line of a terminal. Its escapes are JSON's, so it serves inside JSON strings too.
func cliEscape(text string) string {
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

// cliIndent is cliEscape for many lines. It indents the later ones, so that none can pass for the command's own.
func cliIndent(text string, indent int) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\t", "    "), "\n"), "\n")
	for i, line := range lines {
		lines[i] = cliEscape(line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

// cliClip keeps a payload or a model, which may have megabytes, from flooding the screen.
func cliClip(value json.RawMessage) string {
	const most = 1000
	if utf8.RuneCount(value) <= most {
		return string(value)
	}
	return fmt.Sprintf("%.*s… (%d bytes: -json shows all)", most, value, len(value))
}
