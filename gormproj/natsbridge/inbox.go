package natsbridge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/bridge"
)

// One transaction takes at most this much, which keeps SQLite's write lock short.
const (
	batchMessages = 4096
	batchBytes    = 2 << 20
)

// maxSkipped is the most messages to skip by reading and dropping them. Beyond it, a new consumer is quicker.
const maxSkipped = 64

// pendingWait is how long a batch waits for a message that the broker has announced.
const pendingWait = 20 * time.Millisecond

// inbox buffers a stream's messages ahead of the checkpoint. They are never acknowledged, and the broker
// stores no offset: after any failure the consumer is replaced by one that starts at the checkpoint.
type inbox struct {
	link
	consumer consumer
	// overdue is set if the last consumer was dropped because it delivered nothing although messages were
	// waiting. A second timeout is then an error.
	overdue bool
	// verified is set once verifyStream has passed for the current consumer.
	verified bool

	// arrived has the messages with sequences in (after, through]. obstacle is an error that blocks further
	// reading until an operator acts.
	after, through int64
	arrived        []arrival
	obstacle       error

	// The stream's last sequence and time of creation, as last reported by the broker.
	end     int64
	created time.Time
}

// arrival is a relay's message, a malformed one with its error, or a delete marker, which has neither.
type arrival struct {
	sequence int64
	size     int
	*message
	err error
}

func (a arrival) isMarker() bool { return a.message == nil && a.err == nil }

// markerHeader is on the empty message that the broker adds when a subject's last message expires.
const markerHeader = "Nats-Marker-Reason"

func newArrival(sequence int64, msg jetstream.Msg) arrival {
	a := arrival{sequence: sequence, size: len(msg.Data())}
	if a.size > 0 || msg.Headers().Get(markerHeader) == "" {
		a.message, a.err = unpack(msg.Data())
	}
	return a
}

// skipTo drops what is at or before the position.
func (b *inbox) skipTo(position int64) {
	if position < b.after || position > b.through+maxSkipped {
		b.reset()
		b.through = position
	}
	b.after = position
	b.arrived = slices.DeleteFunc(b.arrived, func(a arrival) bool { return a.sequence <= position })
}

// reset drops all that was read ahead, so the next Await starts a new consumer.
func (b *inbox) reset() {
	b.consumer.stop()
	b.verified, b.through, b.arrived, b.obstacle = false, b.after, nil, nil
}

func (b *inbox) Close() { b.consumer.remove(context.Background()) }

func (b *inbox) Await(ctx context.Context, position int64) (bool, error) {
	b.obstacle = nil
	b.skipTo(position)
	if len(b.arrived) > 0 {
		return true, nil
	}
	err := b.receive(ctx)
	if err != nil {
		b.reset()
	}
	switch {
	case bridge.IsObstacle(err):
		b.obstacle = err
		return true, nil
	case ctx.Err() != nil:
		return false, nil
	}
	return len(b.arrived) > 0 || b.needsVerifying(), err
}

func (b *inbox) needsVerifying() bool { return b.consumer.running() && !b.verified && b.after > 0 }

func (b *inbox) receive(ctx context.Context) error {
	if b.consumer.running() {
		return b.gather(ctx)
	}
	stream, unread, err := b.inspect(ctx)
	if err != nil {
		return err
	}
	b.overdue = b.overdue && unread
	if err := b.consumer.start(ctx, stream, b.after); err != nil {
		return err
	}
	if !unread && b.needsVerifying() {
		return nil
	}
	return b.gather(ctx)
}

// inspect returns the stream, and whether it holds unread messages.
func (b *inbox) inspect(ctx context.Context) (stream jetstream.Stream, unread bool, err error) {
	stream, err = b.lookUp(ctx)
	if err != nil {
		return nil, false, err
	}
	info := stream.CachedInfo()
	if !info.Created.Equal(b.created) {
		b.reset() // the stream was recreated, which deleted any consumer
	}
	b.end, b.created = lastSequence(stream), info.Created
	switch {
	case b.end < b.after:
		return nil, false, b.shrunk(b.end, b.after)
	case b.end == b.after:
		return stream, false, nil
	}
	raw, err := b.following(ctx, stream, b.after)
	if err != nil || raw != nil {
		return stream, true, err
	}
	if info.Config.SubjectDeleteMarkerTTL > 0 && info.State.Msgs == 0 && b.end == b.after+1 {
		// The last message to expire from such a stream is always a marker.
		b.arrived, b.through = []arrival{{sequence: b.end}}, b.end
		return stream, false, nil
	}
	return nil, false, b.expired(b.after+1, b.end)
}

// gather waits for a message, and then reads those that are pending, up to one batch. If none comes in time,
// it checks the stream.
func (b *inbox) gather(ctx context.Context) error {
	timeout := time.Second
	if len(b.arrived) > 0 {
		timeout = pendingWait
	} else if b.overdue {
		timeout = requestTimeout
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	wait := jetstream.NextContext(waiting)
	for bytes := 0; len(b.arrived) < batchMessages && bytes < batchBytes; {
		msg, err := b.consumer.messages.Next(wait)
		switch {
		case err == nil:
		case len(b.arrived) > 0 || ctx.Err() != nil:
			return nil
		case b.overdue:
			return b.wrap(fmt.Errorf("the broker does not deliver message %d: %w", b.after+1, err))
		default:
			return b.checkIdleConsumer(ctx, waiting.Err() == nil)
		}
		metadata, err := b.consumer.count(msg)
		if err != nil {
			return err
		}
		b.overdue, b.through = false, int64(metadata.Sequence.Stream)
		b.end = max(b.end, b.through+int64(metadata.NumPending))
		if b.through > b.after {
			b.arrived = append(b.arrived, newArrival(b.through, msg))
			bytes += len(msg.Data())
		}
		if metadata.NumPending == 0 {
			break
		}
		wait = jetstream.NextMaxWait(pendingWait)
	}
	return nil
}

// readAhead reads the next batch while the current one is being written. It does nothing if the stream has no
// more, or if the buffer is already over one batch, as after a failed transaction.
func (b *inbox) readAhead(ctx context.Context) {
	if len(b.arrived) == 0 || b.through >= b.end {
		return
	}
	bytes := 0
	for _, a := range b.arrived[:len(b.arrived)-1] {
		bytes += a.size
	}
	if bytes >= batchBytes {
		return
	}
	if err := b.gather(ctx); err != nil {
		b.reset() // Await reports the error if it recurs
	}
}

// checkIdleConsumer drops a consumer that has failed, or that delivers nothing although messages are waiting.
func (b *inbox) checkIdleConsumer(ctx context.Context, failed bool) error {
	_, unread, err := b.inspect(ctx)
	b.overdue = unread
	if failed || unread {
		b.reset()
	}
	return err
}
