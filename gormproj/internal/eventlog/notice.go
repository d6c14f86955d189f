package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Notice tells the databases that a relay feeds of a redaction or an erasure. It is an entry of the log without a name, so
// it reaches them once and in order, and no projection hears it. It is stored as JSON, and has nothing of what was removed.
// The zero Notice only takes up a position.
type Notice struct {
	// Tenant is the hash of the one that was erased, or that the event had before it was redacted.
	Tenant string `json:"tenant,omitempty"`
	// Redacted is the event's position, and Changed says where its payload and metadata have other values now.
	Redacted int64   `json:"redacted,omitempty"`
	Changed  changes `json:"changed,omitempty"`
	// UpcastFrom is the name that it had, if it has been stored in a newer form.
	UpcastFrom string `json:"upcastFrom,omitempty"`
	// Erased is set if the tenant's earlier events have gone, but for those of the Kept sources.
	Erased bool     `json:"erased,omitempty"`
	Kept   []string `json:"kept,omitempty"`
}

// These begin the paths in a Notice.
const ofPayload, ofMetadata = "payload", "metadata"

func metadataJSON(e *Entry) json.RawMessage { return json.RawMessage(cmp.Or(e.Metadata, "{}")) }

func noticeOf(before, after *Event, upcast bool) Notice {
	n := Notice{Tenant: TenantHash(before.Tenant()), Redacted: before.Position}
	n.Changed = n.Changed.add(ofPayload, json.RawMessage(before.Payload), json.RawMessage(after.Payload))
	n.Changed = n.Changed.add(ofMetadata, metadataJSON(&before.Entry), metadataJSON(&after.Entry))
	if upcast {
		n.UpcastFrom = before.Name
	}
	return n
}

// Follow repeats another log's redaction, if this one has the event. redacted is that as it is now.
// needsTenant keeps the event from losing its own.
func (r *Redaction) Follow(ctx context.Context, n Notice, redacted Arrival, needsTenant bool) error {
	var positions []int64
	err := r.tx.DB.Dialect.UsingIndexes(ctx, r.tx, func() (err error) {
		positions, err = PositionsOf(ctx, r.tx, "", redacted.ID)
		return err
	})
	for i := 0; i < len(positions) && err == nil; i++ {
		err = r.followAt(ctx, positions[i], n, redacted, needsTenant)
	}
	return err
}

func (r *Redaction) followAt(ctx context.Context, position int64, n Notice, redacted Arrival, needsTenant bool) error {
	own, err := r.Lock(ctx, position)
	if own == nil {
		return err
	}
	sameTenant := TenantHash(own.Tenant()) == n.Tenant || own.Tenant() == redacted.Tenant()
	if !sameTenant || !redacted.isCopiedIn(&own.Entry) {
		return nil
	}
	if needsTenant && redacted.Tenant() == "" && own.Tenant() != "" {
		kept := membersOf(redacted.Metadata)
		kept.copyFrom(membersOf(own.Metadata), tenant.MetadataKey)
		redacted.Metadata = kept.String()
	}
	edit := Edit{Content: redacted.Encoded, Upcast: n.UpcastFrom == own.Name, Metadata: own.Metadata}
	if redacted.Name == own.Name {
		edit.Content.Payload = string(n.Changed.patch(ofPayload, json.RawMessage(own.Payload), json.RawMessage(redacted.Payload)))
	}
	if patched := n.Changed.patch(ofMetadata, metadataJSON(&own.Entry), metadataJSON(&redacted.Entry)); !sameValue(patched, metadataJSON(&own.Entry)) {
		edit.Metadata = string(patched)
	}
	return r.Rewrite(ctx, own, edit)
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
