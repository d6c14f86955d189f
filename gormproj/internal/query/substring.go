package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Each database has its own idea of letter case, so SQL is given every case of each character to look for.

// maxSubstring keeps a pattern within what every database accepts.
const maxSubstring = 1000

func checkSubstring(op Op, value any) error {
	text, _ := value.(string)
	if (op == Contains || op == ContainsFold) && utf8.RuneCountInString(text) > maxSubstring {
		return fmt.Errorf("the text to look for has more than %d characters", maxSubstring)
	}
	return nil
}

// spellings returns, for each character of text, those that match it under the operator.
func spellings(op Op, text string) (all [][]rune) {
	for _, r := range text {
		if op == ContainsFold {
			all = append(all, casesOf(r))
		} else {
			all = append(all, []rune{r})
		}
	}
	return all
}

func casesOf(r rune) []rune {
	cases := append(make([]rune, 0, 4), r)
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}

// foldCase gives the same result for strings that are equal to strings.EqualFold.
func foldCase(text string) string {
	return strings.Map(func(r rune) rune { return slices.Min(casesOf(r)) }, text)
}
