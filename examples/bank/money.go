package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// Money is an exact amount, in hundredths of a crown: 12_50 is 12.50.
type Money int64

func (m Money) String() string {
	if m < 0 {
		return "-" + (-m).String()
	}
	return fmt.Sprintf("%s.%02d", thousands(int64(m/100)), m%100)
}

// thousands formats a count as 1,234,567.
func thousands(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// With at most two decimals, a point or comma cannot be a thousands separator.
var amountPattern = regexp.MustCompile(`^(\d{1,10})(?:[.,](\d{1,2}))?$`)

// parseMoney reads an unsigned amount digit by digit, never through a float.
func parseMoney(text string) (Money, error) {
	parts := amountPattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("write an amount like 1234.50: up to ten digits and two decimals, with no sign, currency or thousands separator")
	}
	hundredths, err := strconv.ParseInt(parts[1]+(parts[2] + "00")[:2], 10, 64)
	return Money(hundredths), err
}
