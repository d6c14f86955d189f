package eventlog

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Notice tells the databases that a relay feeds of a redaction or an erasure. It is an entry of the log without a name, so
// it reaches them once and in order, and no projection hears it. It is stored as JSON, and has nothing of what was removed.
// The zero Notice only takes up a position.
type Notice struct {
	// Tenant is the hash of the one that was erased, or that the event had before it was redacted.
	Tenant string `json:"tenant,omitempty"`
	// Redacted is the event's position. Changed has a hash for each of its fields and metadata keys that has another value now.
	Redacted int64    `json:"redacted,omitempty"`
	Changed  []string `json:"changed,omitempty"`
	// Erased is set if the tenant's earlier events have gone, but for those of the Kept sources.
	Erased bool     `json:"erased,omitempty"`
	Kept   []string `json:"kept,omitempty"`
}

// These tell a payload's members from the metadata's.
const ofPayload, ofMetadata = "payload ", "metadata "

func memberHash(part, name string) string { return hashOf(part + name)[:16] }

func noticeOf(before, after *Event) Notice {
	n := Notice{Tenant: TenantHash(before.Tenant()), Redacted: before.Position}
	for _, name := range membersOf(before.Payload).differing(membersOf(after.Payload)) {
		n.Changed = append(n.Changed, memberHash(ofPayload, name))
	}
	for _, name := range membersOf(before.Metadata).differing(membersOf(after.Metadata)) {
		n.Changed = append(n.Changed, memberHash(ofMetadata, name))
	}
	return n
}

// patch gives a document the changed members of another. The rest stay, as they may have been redacted in this log alone.
func (n Notice) patch(part, own, theirs string) string {
	patched, source := membersOf(own), membersOf(theirs)
	if patched == nil || source == nil {
		return theirs
	}
	differing := patched.differing(source)
	changed := slices.DeleteFunc(slices.Clone(differing), func(name string) bool { return !slices.Contains(n.Changed, memberHash(part, name)) })
	switch len(changed) {
	case 0:
		return own
	case len(differing):
		return theirs
	}
	for _, name := range changed {
		patched.copyFrom(source, name)
	}
	return patched.String()
}

// Follow repeats another log's redaction, if this one has the event. redacted is that as it is now.
func (r *Redaction) Follow(ctx context.Context, n Notice, redacted Arrival) error {
	var position int64
	var positions []int64
	err := r.tx.DB.Dialect.UsingIndexes(ctx, r.tx, func() error {
		return dialect.Each(ctx, r.tx, "SELECT position FROM gormproj_events WHERE id = $1", []any{redacted.ID}, []any{&position}, func() error {
			positions = append(positions, position)
			return nil
		})
	})
	for i := 0; i < len(positions) && err == nil; i++ {
		err = r.followAt(ctx, positions[i], n, redacted)
	}
	return err
}

func (r *Redaction) followAt(ctx context.Context, position int64, n Notice, redacted Arrival) error {
	own, err := r.Lock(ctx, position)
	if own == nil {
		return err
	}
	sameTenant := TenantHash(own.Tenant()) == n.Tenant || own.Tenant() == redacted.Tenant()
	if !sameTenant || !redacted.isCopiedIn(&own.Entry) {
		return nil
	}
	content := redacted.Encoded
	if content.Name == own.Name {
		content.Payload = n.patch(ofPayload, own.Payload, content.Payload)
	}
	return r.Rewrite(ctx, own, content, n.patch(ofMetadata, own.Metadata, redacted.Metadata))
}

// Announce adds the notices to the log, unless no relay has ever read that. It locks the log's head.
func (l *Log) Announce(ctx context.Context, tx *database.Tx, notices ...Notice) error {
	head, err := lockHead(ctx, tx)
	if err != nil || !head.relayed {
		return err
	}
	for chunk := range slices.Chunk(notices, pageRows) {
		arrivals := make([]Arrival, len(chunk))
		for i, n := range chunk {
			payload, _ := json.Marshal(n) //nolint:errchkjson // strings and numbers always encode
			arrivals[i].Entry = Entry{ID: uuid.Must(uuid.NewV7()).String(), Kind: Noticed, Micros: time.Now().UnixMicro(), Source: new("")}
			arrivals[i].Payload = string(payload)
		}
		if err := l.insertAfter(ctx, tx, head.position, arrivals); err != nil {
			return err
		}
		head.position += int64(len(chunk))
	}
	return nil
}

// MarkRelayed has the log keep notices from now on. It reports whether that is new: commit tx then, before any event is read.
func MarkRelayed(ctx context.Context, tx *database.Tx) (isNew bool, err error) {
	var relayed bool
	if err := dialect.One(ctx, tx, "SELECT relayed FROM gormproj_log_head", nil, &relayed); err != nil || relayed {
		return false, err
	}
	return true, dialect.Exec(ctx, tx, "UPDATE gormproj_log_head SET relayed = true")
}
