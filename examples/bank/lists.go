package main

import (
	"regexp"
	"slices"
	"strconv"
)

// This file reads the lists of accounts and of districts.

func readAccounts(s *sheet) (contents, error) {
	accounts, err := readRows(s, accountList{list{s}})
	return contents{Accounts: accounts}, err
}

func readDistricts(s *sheet) (contents, error) {
	districts, err := readRows(s, districtList{list{s}})
	return contents{Districts: districts}, err
}

type accountList struct{ list }

func (l accountList) parseRow() (e AccountAssigned, err error) {
	e.Account = AccountID(strconv.FormatUint(field(l.sheet, "account_id", l.parseNewID, &err), 10))
	e.District = DistrictID(strconv.FormatUint(field(l.sheet, "district_id", parseNumber, &err), 10))
	return e, err
}

type districtList struct{ list }

func (l districtList) parseRow() (e DistrictDescribed, err error) {
	e.District = DistrictID(strconv.FormatUint(field(l.sheet, "A1", l.parseNewID, &err), 10))
	e.Name = field(l.sheet, "A2", parseName, &err)
	e.Region = field(l.sheet, "A3", parseName, &err)
	return e, err
}

// list is a sheet in which the bank reads no amounts.
type list struct{ *sheet }

var totalLabel = regexp.MustCompile(`(?i)^\s*(?:(?:grand )?totals?|sum|celkem):?\s*$`)

// looksLikeTotal needs a label, as there is no sum by which to tell a total from a row that has lost its id.
func (l list) looksLikeTotal() bool {
	_, noID := parseNumber(l.cell(l.format.columns[0]))
	return noID != nil && slices.ContainsFunc(l.row, totalLabel.MatchString)
}

func (list) checkTotal() error { return nil }
