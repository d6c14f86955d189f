package natsbridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// relay publishes the log to a stream. Its checkpoint's Position is a log position, and its Mark the stream
// sequence of the last message. Each publish states the sequence that it must follow, so the broker rejects a
// late or repeated one. One message is in flight at a time; in a backlog it holds many events.
type relay struct{ link }

func (r relay) Route() string { return fmt.Sprintf("to %q", r.name) }

func (relay) Takes(string) bool { return true }

func (r relay) Open(env *projection.Env) bridge.Session { return &sender{link: r.link, log: env.Log} }

// sender is a relay's session.
type sender struct {
	link
	log *eventlog.Log
	// config is nil until the stream has been seen to end where the checkpoint says.
	config *jetstream.StreamConfig
	// source identifies the log. It is read with config.
	source string
	// after is the position that the message after the sequence sent must follow. That lies before the checkpoint's if rows came last.
	after, sent int64
}

// idleWait is how long Await waits for an event.
const idleWait = time.Second

func (s *sender) Await(ctx context.Context, position int64) (bool, error) {
	grew := s.log.Grew.Next()
	// After a failover the stream may hold events that the log lost, even if no new one comes.
	unverified := s.config == nil && position > 0
	if s.log.Head() > position || unverified {
		return true, s.checkBroker(ctx)
	}
	select {
	case <-grew:
		if s.log.Head() > position {
			return true, s.checkBroker(ctx)
		}
	case <-time.After(idleWait):
	case <-ctx.Done():
	}
	return false, nil
}

// checkBroker checks that the broker answers. That keeps most timeouts out of Carry, which holds one of the
// app's database connections.
func (s *sender) checkBroker(ctx context.Context) error {
	if s.config != nil && s.js.Conn().IsConnected() {
		return nil
	}
	_, err := s.lookUp(ctx)
	if bridge.IsObstacle(err) {
		return nil // Carry reports it
	}
	return err
}

func (s *sender) Carry(ctx context.Context, tx *database.Tx, c *state.Checkpoint, history int64) error {
	if s.config == nil {
		if isNew, err := eventlog.MarkRelayed(ctx, tx); isNew || err != nil {
			return err
		}
		err := s.verifyStream(ctx, tx, c)
		if err != nil || s.config == nil {
			return err
		}
	}
	head := s.log.Head()
	events, err := nextEvents(ctx, tx, c.Position, head)
	if err != nil {
		return err
	}
	if len(events) == 0 && c.Position < head {
		return s.passEnd(ctx, tx, c, head)
	}
	if s.sent != c.Mark {
		if s.after, err = eventlog.BeforeRows(ctx, tx, c.Position); err != nil {
			return err
		}
	}
	if events, err = withRedacted(ctx, tx, events); err != nil {
		return err
	}
	for len(events) > 0 {
		sent, err := s.publish(ctx, c, events, history)
		if err != nil {
			s.config = nil
			return err
		}
		events = events[sent:]
	}
	return nil
}

// verifyStream sets config once the checkpoint is at the stream's end, which may take several calls.
func (s *sender) verifyStream(ctx context.Context, tx *database.Tx, c *state.Checkpoint) error {
	stream, err := s.lookUp(ctx)
	if err != nil {
		return err
	}
	done, err := s.reconcile(ctx, tx, stream, c)
	if !done {
		return err
	}
	config := &stream.CachedInfo().Config
	if len(config.Subjects) == 0 || strings.ContainsAny(config.Subjects[0], "*>") {
		return bridge.Obstructed("stream %q has the subjects %q: its first must be free of wildcards, for the relay to publish to", s.name, config.Subjects)
	}
	s.source, err = eventlog.OwnSource(ctx, tx)
	if err == nil {
		s.config, s.sent = config, -1
	}
	return err
}

// nextEvents returns the first page of events after the position, passing over those that were pruned, and the rows of tracked tables.
func nextEvents(ctx context.Context, tx *database.Tx, position, head int64) ([]eventlog.Event, error) {
	for position < head {
		events, through, err := eventlog.Read(ctx, tx, eventlog.Selection{After: position, Through: head, Full: true, StopAtGap: true})
		events = slices.DeleteFunc(events, func(e eventlog.Event) bool { return e.Kind.IsRow() })
		if err != nil || len(events) > 0 {
			return events, err
		}
		position = through
	}
	return nil, nil
}

// passEnd is for a log whose last events are rows, or have gone. Where a message must follow
// the checkpoint, only another can take the readers past them, so it adds an empty notice.
func (s *sender) passEnd(ctx context.Context, tx *database.Tx, c *state.Checkpoint, head int64) error {
	hasRows, err := eventlog.HasHadRows(ctx, tx)
	if hasRows {
		c.Position = head
	}
	if hasRows || err != nil {
		return err
	}
	stored, err := eventlog.StoredHead(ctx, tx)
	if err != nil || stored > head {
		return err
	}
	return s.log.Announce(ctx, tx, eventlog.Notice{})
}

func (*sender) Close() {}

const (
	messageBytes = 128 << 10 // beyond this, larger messages gain little throughput
	headerBytes  = 512
)

// publish sends the next message, moves the checkpoint past it, and returns its number of events.
func (s *sender) publish(ctx context.Context, c *state.Checkpoint, events []eventlog.Event, history int64) (int, error) {
	size := min(messageBytes, int(s.js.Conn().MaxPayload()))
	if s.config.MaxMsgSize > 0 {
		size = min(size, int(s.config.MaxMsgSize))
	}
	body, count, err := pack(events, s.source, s.after, history, size-headerBytes)
	if err != nil {
		return 0, bridge.Obstructed("event %s at position %d is not JSON: %w", events[0].Name, events[0].Position, err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = s.js.Publish(ctx, s.config.Subjects[0], body, jetstream.WithExpectStream(s.name), jetstream.WithExpectLastSequence(uint64(c.Mark)))
	if err != nil {
		return 0, s.refused(&events[0], err)
	}
	c.Position, c.Mark = events[count-1].Position, c.Mark+1
	s.after, s.sent = c.Position, c.Mark
	return count, nil
}

// The broker's error codes for messages that it will not take until someone acts.
const (
	codeAccountFull = 10002
	codeServerFull  = 10023
	codeTooLarge    = 10054
	codeStoreFailed = 10077 // as when the stream is full, and keeps its old messages
)

func (s *sender) refused(e *eventlog.Event, err error) error {
	var refusal *jetstream.APIError
	errors.As(err, &refusal)
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return bridge.Obstructed("event %s at position %d has %d bytes, too many for the broker's max_payload of %d: raise that, or redact the event", e.Name, e.Position, e.Size, s.js.Conn().MaxPayload())
	case refusal != nil && refusal.ErrorCode == codeTooLarge:
		return bridge.Obstructed("event %s at position %d has %d bytes, too many for stream %q's message size of %d: raise that, or redact the event", e.Name, e.Position, e.Size, s.name, s.config.MaxMsgSize)
	case refusal != nil && (refusal.ErrorCode == codeAccountFull || refusal.ErrorCode == codeServerFull):
		return bridge.Obstructed("the broker has no storage left for stream %q's event at position %d: %w: free some, or raise the account's or the server's limit", s.name, e.Position, err)
	case refusal != nil && refusal.ErrorCode == codeStoreFailed:
		return bridge.Obstructed("stream %q cannot store the event at position %d: %w", s.name, e.Position, err)
	}
	return s.wrap(fmt.Errorf("publish position %d: %w", e.Position, err))
}
