package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// table prints rows under a title, with numbers aligned to the right.
type table struct {
	title   string
	rows    [][]string // the first is the header
	numeric []bool
}

func newTable(title string, header ...string) *table {
	return &table{title: title, rows: [][]string{header}, numeric: make([]bool, len(header))}
}

// count is a number that is printed with thousands separators, as a year is not.
type count int64

func (c count) String() string { return thousands(int64(c)) }

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
		switch cell.(type) {
		case int, count, Money:
			t.numeric[i] = true
		}
	}
	t.rows = append(t.rows, row)
}

func (t *table) print(out io.Writer) {
	widths := make([]int, len(t.numeric))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	fmt.Fprintf(out, "\n%s\n", t.title)
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if t.numeric[i] {
				fmt.Fprintf(&line, "  %*s", widths[i], cell)
			} else {
				fmt.Fprintf(&line, "  %-*s", widths[i], cell)
			}
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
}
