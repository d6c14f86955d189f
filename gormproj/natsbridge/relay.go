package natsbridge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/carrier"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// relay keeps, as its checkpoint's Mark, the stream's sequence at its Position.
// Each message names the sequence that it must follow, so the broker refuses one that is
// late or repeated. Only one is under way at a time; in a backlog it holds many events.
type relay struct{ link }

func (r relay) Route() string { return fmt.Sprintf("to %q", r.name) }

func (r relay) Open(log *eventlog.Log) carrier.Session { return &sender{link: r.link, log: log} }

type sender struct {
	link
	log *eventlog.Log
	// config is nil until the stream has been seen to end where the checkpoint says.
	config *jetstream.StreamConfig
}

func (s *sender) Await(ctx context.Context, position int64) (bool, error) {
	for {
		grew := s.log.Grew.Next()
		if s.log.Head() > position {
			return true, s.reach(ctx)
		}
		select {
		case <-grew:
		case <-ctx.Done():
			return false, nil
		}
	}
}

// reach waits for a broker that is in doubt, so that Carry, which holds one of the app's connections, seldom must.
func (s *sender) reach(ctx context.Context) error {
	if s.config != nil && s.js.Conn().IsConnected() {
		return nil
	}
	if _, err := s.look(ctx); !errors.As(err, new(carrier.Obstacle)) { // Carry reports those
		return err
	}
	return nil
}

func (s *sender) Carry(ctx context.Context, tx *database.Tx, c *book.Checkpoint, history int64) error {
	var events []eventlog.Event
	for through, head := c.Position, s.log.Head(); len(events) == 0 && through < head; {
		var err error
		if events, through, err = eventlog.Read(ctx, tx, eventlog.Selection{After: through, Through: head, Full: true}); err != nil {
			return err
		}
	}
	if len(events) == 0 {
		return nil
	}
	if s.config == nil {
		stream, err := s.look(ctx)
		if err != nil {
			return err
		} else if lastSequence(stream) != c.Mark {
			return s.reconcile(ctx, tx, stream, c)
		}
		config := &stream.CachedInfo().Config
		if len(config.Subjects) == 0 || strings.ContainsAny(config.Subjects[0], "*>") {
			return carrier.Obstructed("stream %q has the subjects %q: its first must be free of wildcards, for the relay to publish to", s.name, config.Subjects)
		}
		s.config = config
	}
	for len(events) > 0 {
		sent, err := s.publish(ctx, c, events, history)
		if err != nil {
			s.Close()
			return err
		}
		events = events[sent:]
	}
	return nil
}

func (s *sender) Close() { s.config = nil }

const (
	messageBytes = 128 << 10 // beyond this, sharing a message gains little
	headerBytes  = 512
)

// publish sends the next message, moves the checkpoint past it, and tells how many events it has.
func (s *sender) publish(ctx context.Context, c *book.Checkpoint, events []eventlog.Event, history int64) (int, error) {
	size := min(messageBytes, int(s.js.Conn().MaxPayload()))
	if s.config.MaxMsgSize > 0 {
		size = min(size, int(s.config.MaxMsgSize))
	}
	body, count, err := pack(events, c.Position, history, size-headerBytes)
	if err != nil {
		return 0, carrier.Obstructed("event %s at position %d is not JSON: %w", events[0].Name, events[0].Position, err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err = s.js.Publish(ctx, s.config.Subjects[0], body, jetstream.WithExpectStream(s.name), jetstream.WithExpectLastSequence(uint64(c.Mark)))
	if err != nil {
		return 0, s.refused(&events[0], err)
	}
	c.Position, c.Mark = events[count-1].Position, c.Mark+1
	return count, nil
}

// The broker's error codes for messages that it will not take until someone acts.
const (
	codeTooLarge    = 10054
	codeStoreFailed = 10077 // as when the stream is full, and keeps its old messages
)

func (s *sender) refused(e *eventlog.Event, err error) error {
	var refusal *jetstream.APIError
	errors.As(err, &refusal)
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return carrier.Obstructed("event %s at position %d has %d bytes, too many for the broker's max_payload of %d: raise that, or redact the event", e.Name, e.Position, e.Size, s.js.Conn().MaxPayload())
	case refusal != nil && refusal.ErrorCode == codeTooLarge:
		return carrier.Obstructed("event %s at position %d has %d bytes, too many for stream %q's message size of %d: raise that, or redact the event", e.Name, e.Position, e.Size, s.name, s.config.MaxMsgSize)
	case refusal != nil && refusal.ErrorCode == codeStoreFailed:
		return carrier.Obstructed("stream %q cannot store the event at position %d: %w", s.name, e.Position, err)
	}
	return s.about(fmt.Errorf("publish position %d: %w", e.Position, err))
}

// reconcile moves the checkpoint to the stream's last message, as after a crash between publishing
// and committing. If that has expired, the events are published again, and readers drop the repeats.
func (s *sender) reconcile(ctx context.Context, tx *database.Tx, stream jetstream.Stream, c *book.Checkpoint) error {
	end := lastSequence(stream)
	if end < c.Mark {
		return s.shrunk(end, c.Mark)
	}
	raw, err := s.following(ctx, stream, end-1)
	if err != nil {
		return err
	} else if raw == nil {
		c.Mark = end
		return nil
	}
	if m, malformed := unpack(raw.Data); malformed == nil { // a stray is the readers' to report
		last := m.last()
		e, err := eventlog.At(ctx, tx, last.Position)
		switch {
		case err != nil:
			return err
		case e != nil && e.ID == last.ID:
			c.Position = max(c.Position, last.Position)
		case e != nil || last.Kind != kinds[eventlog.Published] || last.Position > s.log.Head(): // or else it was pruned
			return carrier.Obstructed("stream %q ends in an event from another log, or from this one before it was restored: %s", s.name, startOver)
		}
	}
	c.Mark = int64(raw.Sequence)
	return nil
}
