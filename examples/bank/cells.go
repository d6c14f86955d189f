package main

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// This file reads a sheet's cells, in the ways that spreadsheets write them.
// It refuses what could be read in two ways, such as an amount of 1,234.

var (
	// A whole number may have zeros as decimals, but not three: those could be thousands.
	wholePattern      = regexp.MustCompile(`^(\d+)(?:[.,](?:00?|0{4,}))?$`)
	scientificPattern = regexp.MustCompile(`^\d(?:[.,](\d{1,20}))?[eE]([+-]?\d{1,2})$`)
	currencyPattern   = regexp.MustCompile(`(?i)^(?:\p{Sc}|Kč|CZK)|(?:\p{Sc}|Kč|CZK)$`)
	// Points or commas are sure to separate thousands if the other follows, or if there are several.
	groupedPattern = regexp.MustCompile(`^(?:(\d{1,3}(?:[\p{Zs}'’]\d{3})+)([.,]\d+)?` +
		`|(\d{1,3}(?:,\d{3})+)(\.\d+)|(\d{1,3}(?:\.\d{3})+)(,\d+)` +
		`|(\d{1,3}(?:(?:,\d{3}){2,}|(?:\.\d{3}){2,})))$`)
	thousandsPattern = regexp.MustCompile(`^\d{1,3}[.,]\d{3}$`)
	nonDigits        = regexp.MustCompile(`\D`)
)

// parseNumber reads an id.
func parseNumber(text string) (uint64, error) {
	if parts := scientificPattern.FindStringSubmatch(text); parts != nil {
		exponent, _ := strconv.Atoi(parts[2]) // the pattern has checked it
		if len(parts[1]) < exponent {
			return 0, errors.New("its last digits may have been rounded away: format the column as a number, and save again")
		}
	}
	n, err := strconv.ParseUint(wholeNumber(text), 10, 64)
	if err != nil {
		return 0, errors.New("write a whole number, in digits only")
	}
	return n, nil
}

// parseAmount reads an unsigned amount, and returns its currency if it has one.
func parseAmount(text string) (amount Money, currency string, err error) {
	currency = currencyPattern.FindString(text)
	amount, err = parseMoney(plainNumber(strings.TrimSpace(strings.Replace(text, currency, "", 1))))
	if err != nil {
		return 0, "", errors.New("write an amount like 1234.50 or 1,234.50: up to ten digits and two decimals, with no sign")
	}
	if strings.EqualFold(currency, "Kč") {
		currency = "CZK"
	}
	return amount, strings.ToUpper(currency), nil
}

// wholeNumber is plainNumber for a column without fractions, where 1,234 can only be 1234. But 1,000 may be 1.
func wholeNumber(text string) string {
	if thousandsPattern.MatchString(text) && !strings.HasSuffix(text, "000") {
		return nonDigits.ReplaceAllString(text, "")
	}
	return wholePattern.ReplaceAllString(plainNumber(text), "$1")
}

// plainNumber writes a number without its exponent or thousands separators. It leaves other text as it is.
func plainNumber(text string) string {
	if scientificPattern.MatchString(text) {
		exact, _ := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1)) // the pattern has checked it
		decimals, _ := exact.FloatPrec()
		return exact.FloatString(decimals)
	}
	if groupedPattern.MatchString(text) {
		whole, decimals := groupedPattern.ReplaceAllString(text, "$1$3$5$7"), groupedPattern.ReplaceAllString(text, "$2$4$6")
		return nonDigits.ReplaceAllString(whole, "") + decimals
	}
	return text
}

// parseDate takes no layout in which day and month could be confused.
func parseDate(text string) (time.Time, error) {
	text = wholeNumber(text)
	for _, layout := range []string{"060102", "20060102", time.DateOnly} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, errors.New("write a real date as YYMMDD or YYYY-MM-DD")
}

func parseIsCredit(text string) (bool, error) {
	switch strings.ToUpper(text) {
	case "PRIJEM":
		return true, nil
	case "VYDAJ", "VYBER":
		return false, nil
	}
	return false, errors.New("write PRIJEM for a credit, or VYDAJ or VYBER for a debit")
}

// parseName reads a name, with single spaces between its words. A region's becomes a key, so it must be fit for one.
func parseName(text string) (string, error) {
	name := strings.Join(strings.Fields(text), " ")
	switch {
	case strings.ContainsRune(name, utf8.RuneError):
		return "", errors.New("save the file as UTF-8")
	case name == "" || utf8.RuneCountInString(name) > 100 || strings.ContainsFunc(name, unicode.IsControl):
		return "", errors.New("write a name of 1 to 100 characters, with no control characters")
	}
	return name, nil
}
