package main

import (
	"crypto/rand"
	"encoding/json"
	"log"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/natstest"
)

// bridge times copying a log to another database, against sending the same payloads through JetStream alone.
// The three NATS nodes run in this process, and each stream has a replica on each.
func bridge(d *database) {
	w := workload{events: 100_000, keys: 10_000}
	want, _ := w.seed(d)
	cluster := must(natstest.Start())
	defer func() { check(cluster.Close()) }()
	producer, consumer := must(natstest.Connect(cluster.URL())), must(natstest.Connect(cluster.URL()))
	defer producer.Conn().Close()
	defer consumer.Conn().Close()
	onNewStream := func(contender func(stream string) time.Duration) func() time.Duration {
		return func() time.Duration {
			name := rand.Text()
			must(natstest.CreateStream(producer, jetstream.StreamConfig{Name: name}))
			defer func() { check(producer.DeleteStream(ctx, name)) }()
			return contender(name)
		}
	}

	ours := func(stream string) time.Duration {
		other := newDatabase(d.kind)
		defer other.remove()
		source, reader := d.engine(natsbridge.Relay("out", producer, stream)), other.engine(natsbridge.Ingester("in", consumer, stream))
		check(reader.Start(ctx))
		took := catchUpTime(source) + timed(func() { check(reader.Sync(ctx)) })
		check(source.Stop(ctx))
		check(reader.Stop(ctx))
		check(source.Retire(ctx, "out"))
		check(reader.Retire(ctx, "in"))
		other.timeFirstRun(func(*gormproj.Engine) { other.expect(nameOf[int](), want) }, entity[int]())
		return took
	}
	payload := must(json.Marshal(Moved{Account: account(1), Amount: 10_000, Reference: "ref-000000001"}))
	plain := func(stream string) time.Duration {
		messages := must(must(consumer.OrderedConsumer(ctx, stream, jetstream.OrderedConsumerConfig{})).Messages(jetstream.PullMaxMessages(8192)))
		defer messages.Stop()
		return timed(func() {
			go func() {
				for range w.events {
					must(producer.PublishAsync(stream, payload, jetstream.WithStallWait(time.Minute)))
				}
			}()
			for range w.events {
				if len(must(messages.Next()).Data()) != len(payload) {
					log.Panic("a message has changed")
				}
			}
			<-producer.PublishAsyncComplete()
		})
	}
	t := medians(onNewStream(ours), onNewStream(plain))
	d.compareRates("bridge, to plain JetStream publish and consume", w.events, t[0], t[1])
}
