package main

import "github.com/projections/projections/gormproj"

// District is a part of a region.
type District struct {
	ID           DistrictID `gorm:"primaryKey"`
	Name, Region string
}

// Districts publishes its states, so that another projection may join them.
type Districts struct{}

func NewDistricts() Districts { return Districts{} }

func (Districts) Define() gormproj.Definition {
	return gormproj.Entity[District]("districts",
		gormproj.On(func(e DistrictDescribed, d *District) { d.Name, d.Region = e.Name, e.Region }),
		gormproj.PublishState(),
	)
}

// unknownRegion has the accounts whose district, or its region, has yet to be imported.
const unknownRegion = "(unknown)"

// AccountRegion is an account with the region that its district is in now.
type AccountRegion struct {
	Account  AccountID `gorm:"primaryKey"`
	District *DistrictID
	Region   string
	Balance  Money
	Closed   bool
}

// AccountRegions joins accounts to districts. It makes no difference whether a
// posting, the account or its district comes first.
type AccountRegions struct{}

func NewAccountRegions() AccountRegions { return AccountRegions{} }

func (AccountRegions) Define() gormproj.Definition {
	return gormproj.Entity[AccountRegion]("account-regions",
		gormproj.On(func(e AccountAssigned, a *AccountRegion) { a.District = &e.District }),
		gormproj.On(func(_ AccountOpened, a *AccountRegion) { a.Closed = false }),
		gormproj.On(func(_ AccountClosed, a *AccountRegion) { a.Closed = true }),
		gormproj.Key[MoneyTransferred]("[Source, Target]"),
		gormproj.On(func(e Movement, a *AccountRegion) { a.Balance += e.Change(a.Account) }),

		// The join takes only the region, so renaming a district touches no account.
		gormproj.Join[District]("District", func(d *struct{ Region string }, a *AccountRegion) {
			a.Region = unknownRegion
			if d != nil {
				a.Region = d.Region
			}
		}),
		gormproj.PublishState(),
	)
}

// RegionTotal sums up the open accounts of a region.
type RegionTotal struct {
	Region   string `gorm:"primaryKey"`
	Accounts int64
	Balance  Money
}

// RegionTotals groups accounts by region. When an account changes, its former
// state is taken out of its former region, and its new state added to its new one.
type RegionTotals struct{}

func NewRegionTotals() RegionTotals { return RegionTotals{} }

func (RegionTotals) Define() gormproj.Definition {
	return gormproj.Entity[RegionTotal]("region-totals",
		gormproj.Key[AccountRegion]("Closed ? nil : Region"),
		gormproj.Group(func(a AccountRegion, sign int64, t *RegionTotal) {
			t.Accounts += sign
			t.Balance += Money(sign) * a.Balance
		}),
	)
}
