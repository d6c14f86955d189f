package natsbridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj/internal/bridge"
)

// requestTimeout is how long the broker may take to answer before a request counts as lost.
const requestTimeout = 3 * time.Second

// link is a stream's name and the JetStream client for it.
type link struct {
	js   jetstream.JetStream
	name string
}

func (l link) check() (problems []error) {
	if l.js == nil {
		problems = append(problems, errors.New("its JetStream is nil: pass the result of jetstream.New"))
	}
	if l.name == "" {
		problems = append(problems, errors.New("its stream has no name"))
	}
	return problems
}

// lookUp returns the stream with its current state. It trusts only the stream's leader, as a lagging replica
// would make the stream seem to have lost messages.
func (l link) lookUp(ctx context.Context) (jetstream.Stream, error) {
	if conn := l.js.Conn(); !conn.IsConnected() { // fail at once, or every Status call would wait for the timeout
		return nil, l.wrap(fmt.Errorf("no connection to the broker: the client is %s", conn.Status()))
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := l.js.Stream(ctx, l.name)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound), errors.Is(err, jetstream.ErrInvalidStreamName):
		return nil, bridge.Obstructed("stream %q: %w: create it", l.name, err)
	case err != nil:
		return nil, l.wrap(err)
	}
	info := stream.CachedInfo()
	switch {
	case info.Cluster != nil && info.Cluster.Leader == "":
		return nil, l.wrap(errors.New("it has no leader"))
	case info.Config.Retention != jetstream.LimitsPolicy:
		return nil, bridge.Obstructed("stream %q drops messages by who is listening: give it limits retention", l.name)
	}
	info.Config.AllowDirect = false // changes only the client's copy, so that GetMsg asks the leader
	return stream, nil
}

func (l link) wrap(err error) error { return fmt.Errorf("stream %q: %w", l.name, err) }

func (l link) shrunk(end, seen int64) error {
	return bridge.Obstructed("stream %q ends at message %d, but had %d before, so it was replaced or has lost messages: %s", l.name, end, seen, startOver)
}

func (l link) replaced(sequence int64) error {
	return bridge.Obstructed("stream %q is not the one from which message %d was read, so it was replaced or has lost messages: %s", l.name, sequence, startOver)
}

func (l link) expired(first, last int64) error {
	return bridge.Obstructed("messages %d to %d in stream %q expired or were deleted unread. Unless the next message shows that no event was among them, %s",
		first, last, l.name, startOver)
}

// Advice for the errors that a retry cannot fix.
const (
	startOver          = "start over with a new stream, relay and ingesters, which add only the events that are missing"
	startOverAfterLoss = startOver + ". A reader keeps the lost events that it has taken, unless it starts with an empty database"
)

func lastSequence(stream jetstream.Stream) int64 { return int64(stream.CachedInfo().State.LastSeq) }

// following returns the first message that the stream still has after the sequence, or nil.
func (l link) following(ctx context.Context, stream jetstream.Stream, sequence int64) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	raw, err := stream.GetMsg(ctx, uint64(sequence+1), jetstream.WithGetMsgSubject(">"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, l.wrap(err)
	}
	return raw, nil
}
