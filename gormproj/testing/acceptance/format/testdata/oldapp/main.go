// Oldapp is an app that the tests build against earlier releases. It answers each
// command on its standard input with a line: ok, or the error.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
)

type Sold struct {
	Item string `proj:"aggregateId"`
}

// Returned makes a listener append.
type Returned Sold

type Stock struct {
	ID   string
	Sold int64
}

type Shelf struct {
	ID   string
	Sold int64
}

var projections = []gormproj.Projection{
	gormproj.Entity[Stock]("stocks", gormproj.PublishState(), gormproj.On(func(_ Sold, s *Stock) { s.Sold++ })),
	gormproj.Entity[Shelf]("shelves", gormproj.On(func(Stock, *Shelf) {})),
	gormproj.Effects("resales", gormproj.OnError(gormproj.Skip),
		gormproj.Listen(func(e Returned, tx *gorm.DB) error { return gormproj.Append(tx, Sold(e)) }, gormproj.IgnoreOnRebuild())),
}

type app struct {
	db, tx *gorm.DB
	engine *gormproj.Engine
}

func (a *app) do(command, argument string) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	switch command {
	case "new":
		a.engine, err = gormproj.New(a.db, gormproj.Config{
			Events:       []gormproj.EventType{gormproj.Event[Sold]("Sold"), gormproj.Event[Returned]("Returned")},
			PollInterval: 50 * time.Millisecond, Attempts: 1, PublishGrace: 100 * time.Millisecond,
		})
		if err != nil {
			return err
		}
		return a.engine.Register(projections...)
	case "relay", "ingest":
		return a.bridge(command, argument)
	case "start":
		return a.engine.Start(ctx)
	case "stop":
		return a.engine.Stop(ctx)
	case "sell":
		return gormproj.Append(a.db, Sold{argument})
	case "import":
		return gormproj.Import(a.db, gormproj.Record{ID: argument, Time: time.Unix(1, 0), Event: Sold{"a"}})
	case "redact":
		_, err := a.engine.Redact(ctx, argument, func(r *gormproj.Record) error {
			r.Metadata = gormproj.Metadata{"redacted": true}
			return nil
		})
		return err
	case "retire":
		return a.engine.Retire(ctx, argument)
	case "begin-selling":
		a.tx = a.db.Begin()
		return gormproj.Append(a.tx, Sold{argument})
	case "commit":
		return a.tx.Commit().Error
	case "sync":
		return a.engine.Sync(ctx, argument)
	case "pause":
		return a.engine.Pause(ctx, argument)
	case "resume":
		return a.engine.Resume(ctx, argument)
	case "rebuild":
		return a.engine.Rebuild(ctx, argument)
	}
	return fmt.Errorf("no command %q", command)
}

// bridge registers a relay or an ingester.
func (a *app) bridge(command, stream string) error {
	conn, err := nats.Connect(os.Getenv("OLDAPP_NATS"))
	if err != nil {
		return err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	if command == "relay" {
		return a.engine.Register(natsbridge.Relay("out", js, stream))
	}
	return a.engine.Register(natsbridge.Ingester("in", js, stream))
}

func main() {
	dialector := postgres.Open(os.Getenv("OLDAPP_DSN"))
	if os.Getenv("OLDAPP_DATABASE") == "sqlite" {
		dialector = sqlite.Open(os.Getenv("OLDAPP_DSN"))
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		log.Fatal(err)
	}
	a := app{db: db}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		command, argument, _ := strings.Cut(lines.Text(), " ")
		answer := "ok"
		if err := a.do(command, argument); err != nil {
			answer = strings.ReplaceAll(err.Error(), "\n", "; ")
		}
		fmt.Println(answer)
	}
}
