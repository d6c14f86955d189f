package erasure_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/natstest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		removeUntilKilled()
		return
	}
	dbtest.Main(withBroker{m})
}

var broker *natstest.Cluster

type withBroker struct{ tests *testing.M }

func (m withBroker) Run() int {
	var err error
	if broker, err = natstest.StartSingle(); err != nil {
		log.Fatal(err)
	}
	code := m.tests.Run()
	if err := broker.Close(); err != nil {
		log.Fatal(err)
	}
	return code
}

// marker is the data to be removed.
const marker = "zq7marker"

type (
	Registered struct {
		ID          string `proj:"aggregateId"`
		Name, Email string
	}
	// Visited makes the listeners of a strict projection fail if it is Rude.
	Visited struct {
		ID   string `proj:"aggregateId"`
		Rude bool
	}
	Ordered struct {
		ID              string `proj:"aggregateId"`
		Customer, Label string
	}
	// Welcomed is appended by a listener.
	Welcomed struct{ Customer string }
)

var config = gormproj.Config{Attempts: 1, Events: []gormproj.EventType{
	gormproj.Event[Registered]("Registered"), gormproj.Event[Visited]("Visited"), gormproj.Event[Ordered]("Ordered"), gormproj.Event[Welcomed]("Welcomed"),
}}

// process is a running engine.
type process struct {
	*testapp.App
	t   *testing.T
	ctx context.Context
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) process {
	t.Helper()
	return process{testapp.Start(t, d.Open(t), config, projections...), t, gormproj.AllTenants(testapp.Context(t))}
}

func eachDatabase(t *testing.T, test func(t *testing.T, d dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

// another returns an empty database of the same kind.
func another(t *testing.T, d dbtest.Database) dbtest.Database {
	if d.Name == "sqlite" {
		return dbtest.SQLite(t)
	}
	return dbtest.Postgres(t)
}

type stream struct {
	js   jetstream.JetStream
	name string
}

func newStream(t *testing.T) stream {
	js, err := natstest.Connect(broker.URL())
	testapp.Must(t, err)
	t.Cleanup(js.Conn().Close)
	s := stream{js, rand.Text()}
	_, err = natstest.CreateStream(js, jetstream.StreamConfig{Name: s.name})
	testapp.Must(t, err)
	return s
}

func (s stream) relay() gormproj.Projection { return natsbridge.Relay("out", s.js, s.name) }

func (s stream) ingester(name string, opts ...natsbridge.Option) gormproj.Projection {
	return natsbridge.Ingester(name, s.js, s.name, opts...)
}

// appendAs appends for a tenant, unless that is "", with the metadata "by".
func (p process) appendAs(tenant, by string, events ...any) {
	p.t.Helper()
	ctx := gormproj.WithMetadata(p.ctx, gormproj.Metadata{"by": by})
	if tenant != "" {
		ctx = gormproj.WithTenant(ctx, tenant)
	}
	testapp.Must(p.t, gormproj.Append(p.DB.WithContext(ctx), events...))
}

// blank takes the marker out of an event.
func blank(r *gormproj.Record) error {
	without := func(text string) string { return strings.ReplaceAll(text, marker, "gone") }
	switch e := r.Event.(type) {
	case Registered:
		r.Event = Registered{e.ID, without(e.Name), without(e.Email)}
	case Ordered:
		r.Event = Ordered{e.ID, e.Customer, without(e.Label)}
	}
	if r.Metadata["by"] == marker {
		delete(r.Metadata, "by")
	}
	return nil
}

func (p process) redact(id string) error {
	_, err := p.Redact(p.ctx, id, blank)
	return err
}

func (p process) erase(tenant string) {
	p.t.Helper()
	stale, err := p.EraseTenant(p.ctx, tenant)
	testapp.Must(p.t, err)
	testapp.Equal(p.t, stale, nil)
}

// traces lists the tables that hold the marker: as text, as bytes, or in hex or base64 within either.
func (p process) traces() (tables []string) {
	p.t.Helper()
	spellings := []string{marker, hex.EncodeToString([]byte(marker))}
	for skip := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(marker[skip:skip+6])))
	}
	names, err := p.DB.Migrator().GetTables()
	testapp.Must(p.t, err)
	for _, table := range names {
		dump := testapp.Contents(p.t, p.DB, table)
		if slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(dump, spelling) }) {
			tables = append(tables, table)
		}
	}
	slices.Sort(tables)
	return tables
}

func (p process) wantTraces(tables ...string) {
	p.t.Helper()
	testapp.Equal(p.t, p.traces(), tables)
}

func all[M any](p process) []M {
	p.t.Helper()
	models, err := gormproj.NewRepository[M](p.Engine).Find(p.ctx, gormproj.Query{})
	testapp.Must(p.t, err)
	return models
}

func (p process) letters(name string) []gormproj.DeadLetter {
	p.t.Helper()
	letters, err := p.DeadLetters(p.ctx, name, gormproj.DeadLetterQuery{})
	testapp.Must(p.t, err)
	return letters
}

// owesNothing waits until no projection has anything left to remove.
func (p process) owesNothing() {
	p.t.Helper()
	testapp.Until(p.t, "nothing is owed", func() bool {
		statuses, err := p.Status(p.ctx)
		testapp.Must(p.t, err)
		return !slices.ContainsFunc(statuses, func(s gormproj.Status) bool { return s.Erasure != "" })
	})
}
