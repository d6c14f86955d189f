//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/projections/projections/gormproj"
)

// The events of the joined chain: members are in teams, and teams in regions. The writers take no lock for
// them, so only the log says in which order they happened.
type (
	TeamPlaced struct {
		Team   int `proj:"aggregateId"`
		Region string
	}
	TeamClosed struct {
		Team int `proj:"aggregateId"`
	}
	MemberAssigned struct {
		Member int `proj:"aggregateId"`
		Team   int
	}
	MemberPaid struct {
		Member int `proj:"aggregateId"`
		Amount int64
	}
	MemberLeft struct {
		Member int `proj:"aggregateId"`
	}
)

// There are few of each, so that even a short run moves, deletes and re-creates them.
const teams, members, regions = 8, 40, 4

func randomTeamEvent(random *rand.Rand) any {
	team, member := 1+random.IntN(teams), random.IntN(members)
	switch random.IntN(10) {
	case 0:
		return TeamClosed{team}
	case 1, 2:
		return TeamPlaced{team, fmt.Sprint("region-", random.IntN(regions))}
	case 3:
		return MemberLeft{member / 2} // the other half stay, as a deletion would heal a damaged row
	case 4, 5:
		return MemberAssigned{member, team}
	}
	return MemberPaid{member, random.Int64N(1_000_000)}
}

type (
	Team struct {
		ID     int `gorm:"primaryKey;autoIncrement:false"`
		Region string
	}
	Member struct {
		ID     int `gorm:"primaryKey;autoIncrement:false"`
		Team   int
		Region string // joined; empty while the team does not exist
		Chain         // of the payments
	}
	Region struct {
		ID               string
		Members, Digests int64
	}
)

// The chain runs twice. The models above are never rebuilt, so damage to them stays.
type (
	RebuiltTeam   Team
	RebuiltMember Member
	RebuiltRegion Region
)

func joinedChain[T Team | RebuiltTeam, M Member | RebuiltMember, R Region | RebuiltRegion](prefix string) []gormproj.Projection {
	edit := func(m *M, change func(*Member)) {
		member := Member(*m)
		change(&member)
		*m = M(member)
	}
	return []gormproj.Projection{
		gormproj.Entity[T](prefix+"teams", gormproj.Shared(), gormproj.PublishState(),
			gormproj.On(func(e TeamPlaced, t *T) { *t = T(Team{e.Team, e.Region}) }),
			gormproj.On(func(TeamClosed, *T) {}, gormproj.Delete())),
		gormproj.Entity[M](prefix+"members", gormproj.Shared(), gormproj.PublishState(),
			gormproj.On(func(e MemberAssigned, m *M) { edit(m, func(m *Member) { m.Team = e.Team }) }),
			gormproj.On(func(e MemberPaid, m *M) { edit(m, func(m *Member) { m.add(e.Amount) }) }),
			gormproj.On(func(MemberLeft, *M) {}, gormproj.Delete()),
			gormproj.Join[T]("Team", func(t struct{ Region string }, m *M) { edit(m, func(m *Member) { m.Region = t.Region }) })),
		gormproj.Entity[R](prefix+"regions", gormproj.Shared(),
			gormproj.Key[M](`Region == "" ? nil : Region`),
			gormproj.Group(func(m M, sign int64, r *R) {
				total := Region(*r)
				total.Members += sign
				total.Digests += sign * Member(m).Digest
				*r = R(total)
			})),
	}
}
