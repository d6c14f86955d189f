package main

import (
	"fmt"
	"os"

	"github.com/projections/projections/gormproj"
)

// formats are those of trans.asc, account.asc and district.asc in the Czech bank data that Petr Berka and
// Marta Sochorova prepared for the PKDD'99 Discovery Challenge.
var formats = []format{
	{"posting", "trans_id", []string{"trans_id", "account_id", "date", "type", "amount"}, readLedger},
	{"account", "district_id", []string{"account_id", "district_id"}, readAccounts},
	{"district", "A1", []string{"A1", "A2", "A3"}, readDistricts},
}

// contents is what a file holds. One of the fields is set.
type contents struct {
	Postings  []gormproj.Record // oldest first
	Accounts  []AccountAssigned
	Districts []DistrictDescribed
}

// readFiles returns the contents of each file, or the first mistake.
func readFiles(paths ...string) ([]contents, error) {
	files := make([]contents, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[i], err = parseFile(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return files, nil
}

// parseFile tells the kind of a file by its header.
func parseFile(data []byte) (contents, error) {
	s, err := openSheet(data, formats)
	if err != nil {
		return contents{}, err
	}
	return s.format.read(s)
}
