package hook

import (
	"errors"
	"maps"
	"sync/atomic"

	"gorm.io/gorm"
)

const readsName = "gormproj:reads"

// Reads notes whether a session was asked for rows, even in a dry run. It is
// a plugin of that session alone, as GORM passes those on to every derived session.
type Reads struct{ seen atomic.Bool }

// WatchReads returns a fresh session on db, and its Reads.
func WatchReads(db *gorm.DB) (*gorm.DB, *Reads) {
	session, reads := db.Session(&gorm.Session{NewDB: true}), new(Reads)
	session.Plugins = map[string]gorm.Plugin{readsName: reads}
	maps.Copy(session.Plugins, db.Plugins)
	return session, reads
}

// Seen reports whether there was a read.
func (r *Reads) Seen() bool { return r.seen.Load() }

// Name implements gorm.Plugin.
func (*Reads) Name() string { return readsName }

// Initialize implements gorm.Plugin.
func (*Reads) Initialize(*gorm.DB) error { return nil }

// noteReads registers the callbacks that tell a session's Reads.
func noteReads(db *gorm.DB) error {
	note := func(db *gorm.DB) {
		if reads, watched := db.Plugins[readsName].(*Reads); watched {
			reads.seen.Store(true)
		}
	}
	return errors.Join(db.Callback().Query().Register(readsName, note), db.Callback().Row().Register(readsName, note))
}
