package natsbridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/carrier"
)

// One transaction takes at most this much, which keeps SQLite's write lock short.
const (
	batchMessages = 4096
	batchBytes    = 2 << 20
)

// readOn is how many messages a consumer may read in vain, before a new one is the quicker way to skip them.
const readOn = 64

// straggle is how long a batch waits for a message that the broker has announced.
const straggle = 20 * time.Millisecond

// inbox reads a stream ahead of the checkpoint. The broker keeps no place for it and gets no
// acknowledgement: its consumer is thrown away at any doubt, and made anew from the checkpoint.
type inbox struct {
	link
	consumer  jetstream.MessagesContext
	delivered uint64 // by the consumer
	owed      bool   // the last one was dropped for its silence, so another silence is an error

	// arrived has the messages in the range (after, through], and obstacle says why no more come.
	after, through int64
	arrived        []arrival
	obstacle       error
	end            int64 // the stream's, as last heard
}

type arrival struct {
	sequence int64
	size     int
	*message
	err error // instead of a message
}

// skipTo drops what is at or before the position, and reports whether the inbox had come that far.
func (b *inbox) skipTo(position int64) bool {
	if position < b.after || position > b.through+readOn {
		b.Close()
		b.through = position
	}
	b.after = position
	b.arrived = slices.DeleteFunc(b.arrived, func(a arrival) bool { return a.sequence <= position })
	return len(b.arrived) > 0 || b.obstacle != nil && b.through == position
}

// Close leaves the consumer to expire.
func (b *inbox) Close() {
	if b.consumer != nil {
		b.consumer.Stop()
	}
	*b = inbox{link: b.link, owed: b.owed, after: b.after, through: b.after, end: b.end}
}

func (b *inbox) Await(ctx context.Context, position int64) (bool, error) {
	if b.obstacle = nil; b.skipTo(position) {
		return true, nil
	}
	var err error
	if b.consumer == nil {
		err = b.subscribe(ctx)
	}
	if err == nil {
		err = b.gather(ctx)
	}
	if err != nil {
		b.Close()
	}
	if errors.As(err, new(carrier.Obstacle)) {
		b.obstacle = err
		return true, nil
	} else if ctx.Err() != nil {
		return false, nil
	}
	return len(b.arrived) > 0, err
}

// inspect returns the stream, and whether it holds unread messages.
func (b *inbox) inspect(ctx context.Context) (stream jetstream.Stream, unread bool, err error) {
	if stream, err = b.look(ctx); err != nil {
		return nil, false, err
	}
	if b.end = lastSequence(stream); b.end < b.after {
		return nil, false, b.shrunk(b.end, b.after)
	} else if b.end == b.after {
		return stream, false, nil
	}
	raw, err := b.following(ctx, stream, b.after)
	if err == nil && raw == nil {
		err = carrier.Obstructed("messages %d to %d in stream %q expired or were deleted unread. Unless the next message shows that no event was among them, %s",
			b.after+1, b.end, b.name, startOver)
	}
	return stream, true, err
}

func (b *inbox) subscribe(ctx context.Context) error {
	stream, unread, err := b.inspect(ctx)
	if err != nil {
		return err
	}
	b.owed = b.owed && unread
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(b.after + 1), AckPolicy: jetstream.AckNonePolicy,
		Replicas: 1, MemoryStorage: true,
	})
	if err == nil {
		// The broker may limit a request, and sends nothing for one that asks for more.
		most := min(2*batchMessages, cmp.Or(consumer.CachedInfo().Config.MaxRequestBatch, math.MaxInt))
		b.consumer, err = consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(most, 2*batchBytes+int(b.js.Conn().MaxPayload())))
	}
	if err != nil {
		return b.about(err)
	}
	return nil
}

// gather waits for a message, and takes with it those that are pending. After a silence it checks the stream.
func (b *inbox) gather(ctx context.Context) error {
	silence := time.Second
	if len(b.arrived) > 0 {
		silence = straggle
	} else if b.owed {
		silence = patience
	}
	waiting, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	bytes := 0
	for next, pending := jetstream.NextContext(waiting), true; pending && len(b.arrived) < batchMessages && bytes < batchBytes; next = jetstream.NextMaxWait(straggle) {
		msg, err := b.consumer.Next(next)
		if err != nil && len(b.arrived) > 0 || ctx.Err() != nil && err != nil {
			return nil
		} else if err != nil && b.owed {
			return b.about(fmt.Errorf("the broker does not deliver message %d: %w", b.after+1, err))
		} else if err != nil {
			return b.doubt(ctx, waiting.Err() == nil)
		}
		b.owed = false
		about, err := msg.Metadata()
		if b.delivered++; err != nil || about.Sequence.Consumer != b.delivered { // one was lost on the way
			b.Close()
			return nil
		}
		b.through = int64(about.Sequence.Stream)
		b.end, pending = max(b.end, b.through+int64(about.NumPending)), about.NumPending > 0
		if b.through > b.after {
			m, err := unpack(msg.Data())
			b.arrived, bytes = append(b.arrived, arrival{b.through, len(msg.Data()), m, err}), bytes+len(msg.Data())
		}
	}
	return nil
}

// readAhead gathers the next batch, unless there is none or the last transaction failed with it in hand.
func (b *inbox) readAhead(ctx context.Context) {
	bytes := 0
	for _, a := range b.arrived[:max(0, len(b.arrived)-1)] {
		bytes += a.size
	}
	if len(b.arrived) > 0 && b.through < b.end && bytes < batchBytes {
		_ = b.gather(ctx) // which has no error while there are arrivals
	}
}

// doubt drops a consumer that has failed, or that is silent though there are messages for it.
func (b *inbox) doubt(ctx context.Context, failed bool) error {
	_, unread, err := b.inspect(ctx)
	if b.owed = unread; failed || unread {
		b.Close()
	}
	return err
}
