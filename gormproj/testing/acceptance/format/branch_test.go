package format_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// branchMessages are what another database of the club has relayed. The dumps have had the first two.
var branchMessages = []string{
	`{"format":1,"after":0,"source":"branch","events":[{"position":1,"id":"b-1","name":"club.Visited","timeMicros":1,"metadata":{"tenant-id":"branch"},"payload":{"Room":"hall"},"kind":"appended","aggregate":"hall"}]}`,
	`{"format":1,"after":1,"source":"branch","events":[{"position":2,"id":"b-2","name":"club.Visited","timeMicros":2,"metadata":{"tenant-id":"branch"},"payload":{"Room":"pool"},"kind":"appended","aggregate":"pool"}]}`,
	`{"format":1,"after":2,"source":"branch","events":[{"position":3,"id":"b-3","name":"club.Visited","timeMicros":3,"metadata":{"tenant-id":"branch"},"payload":{"Room":"hall"},"kind":"appended","aggregate":"hall"}]}`,
}

// branchStream returns a new broker whose stream has the messages, as after a restore.
func branchStream(t *testing.T, messages []string) jetstream.JetStream {
	broker, err := natstest.StartSingle()
	testapp.Must(t, err)
	t.Cleanup(func() { testapp.Must(t, broker.Close()) })
	js, err := natstest.Connect(broker.URL())
	testapp.Must(t, err)
	t.Cleanup(js.Conn().Close)
	_, err = natstest.CreateStream(js, jetstream.StreamConfig{Name: "BRANCH"})
	testapp.Must(t, err)
	for _, message := range messages {
		_, err := js.Publish(testapp.Context(t), "BRANCH", []byte(message))
		testapp.Must(t, err)
	}
	return js
}

func branchIngester(name string, js jetstream.JetStream) gormproj.Projection {
	return natsbridge.Ingester(name, js, "BRANCH", natsbridge.Shard(0, 2)) // the shard of both rooms
}
