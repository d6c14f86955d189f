package natsbridge

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/book"
	"github.com/projections/projections/gormproj/internal/carrier"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// relay keeps, as its checkpoint's Mark, the stream's sequence at its Position.
// Each message names the sequence that it must follow, so many can be under way at once,
// and one that is late, repeated or behind a lost one is refused by the broker.
type relay struct{ link }

func (r relay) Route() string { return fmt.Sprintf("to %q", r.name) }

func (r relay) Open(log *eventlog.Log) carrier.Session { return &sender{link: r.link, log: log} }

type sender struct {
	link
	log *eventlog.Log
	// publisher is nil until the stream has been seen to end where the checkpoint says.
	publisher jetstream.JetStream
	subject   string
	limit     int64 // bytes of a message, if the stream has a limit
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
	if s.publisher != nil && s.js.Conn().IsConnected() {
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
	if s.publisher == nil {
		stream, err := s.look(ctx)
		if err != nil {
			return err
		} else if lastSequence(stream) != c.Mark {
			return s.reconcile(ctx, tx, stream, c)
		} else if err := s.connect(stream.CachedInfo().Config); err != nil {
			return err
		}
	}
	// The first goes alone. Had a stray taken its place, the second would find the sequence that it expects.
	err := s.publish(ctx, c, events[:1], history)
	if err == nil {
		err = s.publish(ctx, c, events[1:], history)
	}
	if err != nil {
		s.Close()
	}
	return err
}

func (s *sender) connect(config jetstream.StreamConfig) (err error) {
	if len(config.Subjects) == 0 || strings.ContainsAny(config.Subjects[0], "*>") {
		return carrier.Obstructed("stream %q has the subjects %q: its first must be free of wildcards, for the relay to publish to", s.name, config.Subjects)
	}
	s.subject, s.limit = config.Subjects[0], int64(config.MaxMsgSize)
	// A publisher of its own, or acknowledgements that never come would fill up the app's.
	s.publisher, err = jetstream.New(s.js.Conn(), jetstream.WithPublishAsyncTimeout(patience))
	return err
}

func (s *sender) Close() {
	if s.publisher != nil {
		s.publisher.CleanupPublisher()
		s.publisher = nil
	}
}

// publish moves the checkpoint past the events that the stream has acknowledged.
func (s *sender) publish(ctx context.Context, c *book.Checkpoint, events []eventlog.Event, history int64) error {
	acks := make([]jetstream.PubAckFuture, 0, len(events))
	var unsent error
	for i, after := 0, c.Position; i < len(events) && unsent == nil; i++ {
		var ack jetstream.PubAckFuture
		if ack, unsent = s.send(&events[i], after, history, c.Mark+int64(i)); unsent == nil {
			acks, after = append(acks, ack), events[i].Position
		}
	}
	for i, ack := range acks {
		select {
		case <-ack.Ok():
			c.Position, c.Mark = events[i].Position, c.Mark+1
		case err := <-ack.Err():
			return s.refused(&events[i], err)
		case <-ctx.Done():
			return s.about(context.Cause(ctx))
		}
	}
	return unsent
}

func (s *sender) send(e *eventlog.Event, after, history, sequence int64) (jetstream.PubAckFuture, error) {
	body, err := encode(e, after, history)
	if err != nil {
		return nil, carrier.Obstructed("event %s at position %d is not JSON: %w", e.Name, e.Position, err)
	}
	ack, err := s.publisher.PublishMsgAsync(&nats.Msg{Subject: s.subject, Data: body, Header: nats.Header{
		jetstream.ExpectedLastSeqHeader: {strconv.FormatInt(sequence, 10)},
		jetstream.ExpectedStreamHeader:  {s.name},
	}})
	if err != nil {
		return nil, s.refused(e, err)
	}
	return ack, nil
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
		return carrier.Obstructed("event %s at position %d has %d bytes, too many for stream %q's message size of %d: raise that, or redact the event", e.Name, e.Position, e.Size, s.name, s.limit)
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
	if m, malformed := decode(raw.Data); malformed == nil { // a stray is the readers' to report
		e, err := eventlog.At(ctx, tx, m.Position)
		switch {
		case err != nil:
			return err
		case e != nil && e.ID == m.ID:
			c.Position = max(c.Position, m.Position)
		case e != nil || m.Kind != kinds[eventlog.Published] || m.Position > s.log.Head(): // or else it was pruned
			return carrier.Obstructed("stream %q ends in an event from another log, or from this one before it was restored: %s", s.name, startOver)
		}
	}
	c.Mark = int64(raw.Sequence)
	return nil
}
