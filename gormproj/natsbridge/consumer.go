package natsbridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// consumerExpiry is how long the broker keeps a consumer that nobody deleted, as after a crash.
	consumerExpiry = 5 * time.Second
	// deleteTimeout is short because a consumer expires anyway.
	deleteTimeout = time.Second
)

// codeNoTier is the broker's error code for a number of replicas that the account has no limits for.
const codeNoTier = 10120

// consumer is an inbox's temporary consumer on the broker. The broker may limit
// their number, so each is deleted before the next is created.
type consumer struct {
	link
	// created names the consumer that may still exist on the broker, even after stop.
	created   string
	messages  jetstream.MessagesContext // nil while stopped
	delivered uint64
}

// start begins delivery after the sequence.
func (c *consumer) start(ctx context.Context, stream jetstream.Stream, after int64) error {
	c.remove(ctx)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The name is chosen here, so that a consumer whose creation is never confirmed can be deleted too.
	c.created = "gormproj-" + rand.Text()
	// The stream's own threshold may be hours, so ask for less. Asking for more than it is refused.
	expiry := min(consumerExpiry, cmp.Or(stream.CachedInfo().Config.ConsumerLimits.InactiveThreshold, consumerExpiry))
	config := jetstream.ConsumerConfig{
		Name: c.created, InactiveThreshold: expiry, Replicas: 1, MemoryStorage: true,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(after + 1), AckPolicy: jetstream.AckNonePolicy,
	}
	remote, err := stream.CreateConsumer(ctx, config)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == codeNoTier {
		// One replica is enough, and cheaper, but only the stream's number is sure to be allowed.
		config.Replicas = stream.CachedInfo().Config.Replicas
		remote, err = stream.CreateConsumer(ctx, config)
	}
	if errors.Is(err, jetstream.ErrMaximumConsumersLimit) {
		return c.wrap(fmt.Errorf("%w: raise the stream's or the account's limit, as each process needs one consumer for each of its ingesters", err))
	}
	if err != nil {
		return c.wrap(fmt.Errorf("create a consumer: %w", err))
	}
	// The broker may limit a request, and sends nothing for one that asks for more.
	most := min(2*batchMessages, cmp.Or(remote.CachedInfo().Config.MaxRequestBatch, math.MaxInt))
	c.messages, err = remote.Messages(jetstream.PullMaxMessagesWithBytesLimit(most, 2*batchBytes+int(c.js.Conn().MaxPayload())))
	if err != nil {
		return c.wrap(err)
	}
	return nil
}

func (c *consumer) running() bool { return c.messages != nil }

// count counts a delivered message and returns its metadata. It fails if the previous one was lost.
func (c *consumer) count(msg jetstream.Msg) (*jetstream.MsgMetadata, error) {
	c.delivered++
	metadata, err := msg.Metadata()
	if err != nil {
		return nil, c.wrap(err)
	}
	if metadata.Sequence.Consumer != c.delivered {
		return nil, c.wrap(errors.New("a message was lost between the broker and this process"))
	}
	return metadata, nil
}

// stop ends delivery. It does not wait for the broker, so it may be called in a transaction.
func (c *consumer) stop() {
	if c.running() {
		c.messages.Stop()
	}
	c.messages, c.delivered = nil, 0
}

// remove stops the consumer, and deletes it if the broker can be reached.
func (c *consumer) remove(ctx context.Context) {
	c.stop()
	if c.created == "" || !c.js.Conn().IsConnected() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	_ = c.js.DeleteConsumer(ctx, c.name, c.created) // failing that, it expires
	c.created = ""
}
