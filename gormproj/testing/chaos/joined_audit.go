//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"
)

// joinedTables holds the rows of one joined chain by key.
type joinedTables struct {
	Teams   map[int]Team
	Members map[int]Member
	Regions map[string]Region
}

func newJoinedTables() joinedTables {
	return joinedTables{map[int]Team{}, map[int]Member{}, map[string]Region{}}
}

var joinedPrefixes = []string{"", "rebuilt_"}

// inspectJoined checks that no reader sees a team's move half applied.
func (h *harness) inspectJoined(ctx context.Context) error {
	for _, prefix := range joinedPrefixes {
		var split []int
		err := h.observer.db.WithContext(ctx).Table(prefix+"members").Group("team").Having("count(DISTINCT region) > 1").Pluck("team", &split).Error
		if err != nil {
			return err
		}
		if len(split) > 0 {
			return fmt.Errorf("%w: %smembers: the members of team %d are in different regions", errBroken, prefix, split[0])
		}
	}
	return nil
}

// compareJoined checks both joined chains against the log.
func (h *harness) compareJoined(ctx context.Context) error {
	db := h.observer.db.WithContext(ctx)
	want, err := joinLog(db)
	if err != nil {
		return err
	}
	for _, prefix := range joinedPrefixes {
		got, err := loadJoined(db, prefix)
		if err != nil {
			return err
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("%w: the chain of %steams differs from the log (-log +tables):\n%s", errBroken, prefix, diff)
		}
	}
	return nil
}

// joinLog folds the log into teams and members, and only then joins and groups them.
func joinLog(db *gorm.DB) (joinedTables, error) {
	t := newJoinedTables()
	var log []struct {
		Name    string
		Payload []byte
	}
	err := db.Raw("SELECT name, payload FROM gormproj_events WHERE name LIKE 'Team%' OR name LIKE 'Member%' ORDER BY position").Scan(&log).Error
	if err != nil {
		return t, err
	}
	for _, entry := range log {
		if err := t.apply(entry.Name, entry.Payload); err != nil {
			return t, err
		}
	}
	for id, m := range t.Members {
		m.Region = t.Teams[m.Team].Region
		t.Members[id] = m
		if m.Region != "" {
			r := t.Regions[m.Region]
			t.Regions[m.Region] = Region{m.Region, r.Members + 1, r.Digests + m.Digest}
		}
	}
	return t, nil
}

func (t joinedTables) apply(name string, payload []byte) error {
	var e struct {
		Team, Member int
		Region       string
		Amount       int64
	}
	if err := json.Unmarshal(payload, &e); err != nil {
		return err
	}
	m := t.Members[e.Member]
	m.ID = e.Member
	switch name {
	case "TeamPlaced":
		t.Teams[e.Team] = Team{e.Team, e.Region}
	case "TeamClosed":
		delete(t.Teams, e.Team)
	case "MemberAssigned":
		m.Team = e.Team
		t.Members[m.ID] = m
	case "MemberPaid":
		m.add(e.Amount)
		t.Members[m.ID] = m
	case "MemberLeft":
		delete(t.Members, m.ID)
	}
	return nil
}

func loadJoined(db *gorm.DB, prefix string) (t joinedTables, err error) {
	t.Teams, err = rowsByKey(db, prefix+"teams", func(t Team) int { return t.ID })
	if err != nil {
		return t, err
	}
	t.Members, err = rowsByKey(db, prefix+"members", func(m Member) int { return m.ID })
	if err != nil {
		return t, err
	}
	t.Regions, err = rowsByKey(db, prefix+"regions", func(r Region) string { return r.ID })
	return t, err
}

func rowsByKey[K comparable, M any](db *gorm.DB, table string, key func(M) K) (map[K]M, error) {
	var rows []M
	err := db.Table(table).Find(&rows).Error
	byKey := map[K]M{}
	for _, row := range rows {
		byKey[key(row)] = row
	}
	return byKey, err
}
