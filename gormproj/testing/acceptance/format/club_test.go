package format_test

import (
	"errors"

	"github.com/projections/projections/gormproj"
)

// The club is the part of the app that owes repairs, erasures and rebuilds, which came with format 3. Its meaning never changes either.
type (
	Enrolled struct {
		Member string `proj:"aggregateId"`
		Name   string
	}
	Paid struct {
		Member string `proj:"aggregateId"`
		Amount int64
	}
	Visited struct {
		Room string `proj:"aggregateId"`
	}
)

// Member skips the payments that fail.
type Member struct {
	ID, Name string
	Payments []int64 `gorm:"serializer:json"`
}

// Card follows a repair of its Member by key.
type Card struct {
	ID, Name string
	Paid     int64
}

// Roll counts the states of all members, so a repair rebuilds it.
type Roll struct {
	ID     string
	States int64
}

// Score is outdated in the dumps, and Fee has been rebuilt, by the same change of code.
type (
	Score struct {
		ID     string
		Points int64
	}
	Fee struct {
		ID    string
		Cents int64
	}
)

// Room is tenanted, and also counts published events.
type Room struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	Visits int64
}

// Crowd counts the states of a tenant's rooms. It is outdated in the dumps, by a repair.
type Crowd struct {
	Tenant string `gorm:"primaryKey" proj:"tenant"`
	ID     string `gorm:"primaryKey"`
	States int64
}

// members fails on the payments of 100 or more if it is broken.
func members(broken bool) gormproj.Projection {
	return gormproj.Entity[Member]("members", gormproj.Shared(), gormproj.PublishState(), gormproj.OnError(gormproj.Skip),
		gormproj.On(func(e Enrolled, m *Member) { m.Name = e.Name }),
		gormproj.Listen(func(e Paid, m *Member) error {
			if broken && e.Amount >= 100 {
				return errors.New("too much")
			}
			m.Payments = append(m.Payments, e.Amount)
			return nil
		}))
}

// club is its code. Its zero value is the code that opens the dumps.
type club struct {
	broken bool
	old    bool // scores and fees count once, instead of ten times
}

func (c club) projections() []gormproj.Projection {
	scored := gormproj.On(func(e Paid, s *Score) { s.Points += 10 * e.Amount })
	charged := gormproj.On(func(e Paid, f *Fee) { f.Cents += 10 * e.Amount })
	if c.old { // other functions, as those tell builds apart within one executable
		scored = gormproj.On(func(e Paid, s *Score) { s.Points += e.Amount })
		charged = gormproj.On(func(e Paid, f *Fee) { f.Cents += e.Amount })
	}
	return []gormproj.Projection{
		members(c.broken),
		gormproj.Entity[Card]("cards", gormproj.Shared(), gormproj.From(func(m Member, c *Card) {
			c.Name = m.Name
			for _, amount := range m.Payments {
				c.Paid += amount
			}
		})),
		gormproj.Entity[Roll]("roll", gormproj.Shared(), gormproj.Global(), gormproj.On(func(_ Member, r *Roll) { r.States++ })),
		gormproj.Entity[Score]("scores", gormproj.Shared(), gormproj.ManualRebuild(), scored),
		gormproj.Entity[Fee]("fees", gormproj.Shared(), charged),
	}
}

func visits() []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[Room]("rooms", gormproj.PublishState(), gormproj.On(func(_ Visited, r *Room) { r.Visits++ })),
		gormproj.Entity[Crowd]("crowds", gormproj.Global(), gormproj.ManualRebuild(), gormproj.On(func(_ Room, c *Crowd) { c.States++ })),
	}
}

// enrolment is imported, and redacted in the dumps.
var enrolment = gormproj.Record{ID: "enrolment-1", Time: epoch, Event: Enrolled{"m-3", "Secret Name"}}
