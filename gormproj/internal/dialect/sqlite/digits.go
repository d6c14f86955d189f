package sqlite

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
)

var decimalType = regexp.MustCompile(`^(?:decimal|numeric)\s*\(\s*\d+\s*(?:,\s*(\d+)\s*)?\)`)

// checkDigits fails if the number that SQLite stores for text has lost a digit that the column is declared
// to keep. SQLite has no decimals: it keeps such a number as a 64-bit integer or float.
func checkDigits(c dialect.Column, text string, stored driver.Value) error {
	if affinityOf(c) == realAffinity || keepsDigits(c, text, stored) {
		return nil
	}
	return fmt.Errorf(`SQLite would keep %.100s as %v in a column of type %s: tag the field gorm:"type:text"`, text, stored, c.Declared)
}

func keepsDigits(c dialect.Column, text string, stored driver.Value) bool {
	written, parsed := new(big.Rat).SetString(strings.TrimSpace(text))
	kept, finite := new(big.Rat).SetString(fmt.Sprint(stored))
	if !parsed || !finite {
		return false
	}
	places, _ := written.FloatPrec()
	if declared := decimalType.FindStringSubmatch(c.Declared); declared != nil {
		scale, _ := strconv.Atoi(declared[1]) // 0 if there is none
		places = min(places, scale)
	}
	halfOfLastPlace, parsed := new(big.Rat).SetString("0.5e-" + strconv.Itoa(places))
	difference := written.Sub(written, kept)
	return parsed && difference.Abs(difference).Cmp(halfOfLastPlace) < 0
}
