package deploy_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type Charged struct {
	Account string `proj:"aggregateId"`
	Cents   int
	Shop    string
}

type Refunded struct {
	Account string `proj:"aggregateId"`
	Cents   int
}

type Account struct {
	ID    string
	Total int
}

var events = []gormproj.EventType{gormproj.Event[Charged]("charged"), gormproj.Event[Refunded]("refunded")}

// A build is told by where its functions are, so each of these makes another one.
var (
	charge     = gormproj.On(func(e Charged, a *Account) { a.Total += e.Cents })
	refactored = gormproj.On(func(e Charged, a *Account) { a.Total -= -e.Cents })
	double     = gormproj.On(func(e Charged, a *Account) { a.Total += 2 * e.Cents })
	triple     = gormproj.On(func(e Charged, a *Account) { a.Total += 3 * e.Cents })
	refund     = gormproj.On(func(e Refunded, a *Account) { a.Total -= e.Cents })
)

type store func(string, ...gormproj.Option) gormproj.Definition

var stores = map[string]store{"entity": gormproj.Entity[Account], "json": gormproj.JSON[Account]}

func accounts(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[Account]("accounts", opts...)
}

func each(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Helper()
	t.Parallel()
	dbtest.Sample(t, test)
}

func eachOf[C any](t *testing.T, cases map[string]C, test func(*testing.T, dbtest.Database, C)) {
	t.Helper()
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { each(t, func(t *testing.T, d dbtest.Database) { test(t, d, c) }) })
	}
}

// process is an app that keeps its log.
type process struct {
	*testapp.App
	t   *testing.T
	mu  sync.Mutex
	log bytes.Buffer
}

func (p *process) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(line)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func idle(t *testing.T, d dbtest.Database, types []gormproj.EventType, projections ...gormproj.Projection) *process {
	t.Helper()
	p := &process{t: t}
	cfg := gormproj.Config{Events: types, Logger: slog.New(slog.NewTextHandler(p, nil)), PollInterval: 20 * time.Millisecond}
	p.App = testapp.New(t, d.Open(t), cfg, projections...)
	return p
}

func startWith(t *testing.T, d dbtest.Database, types []gormproj.EventType, projections ...gormproj.Projection) *process {
	t.Helper()
	p := idle(t, d, types, projections...)
	testapp.Must(t, p.Start(testapp.Context(t)))
	return p
}

func start(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) *process {
	t.Helper()
	return startWith(t, d, events, projections...)
}

// release is a process that has delivered the history, and stopped.
func release(t *testing.T, d dbtest.Database, history []any, projections ...gormproj.Projection) {
	t.Helper()
	p := start(t, d, projections...)
	p.Deliver(history...)
	p.MustStop()
}

// refusal returns the error of whichever step refuses a deploy.
func refusal(t *testing.T, d dbtest.Database, types []gormproj.EventType, projections ...gormproj.Projection) error {
	t.Helper()
	engine, err := gormproj.New(d.Open(t), gormproj.Config{Events: types, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { testapp.Must(t, engine.Stop(testapp.Context(t))) }()
	if err := engine.Register(projections...); err != nil {
		return err
	}
	return engine.Start(testapp.Context(t))
}

func (p *process) wantTotal(account string, total int) {
	p.t.Helper()
	p.MustSync()
	testapp.Want(p.App, account, Account{account, total})
}

// awaitTotal is for a rebuild that waits for another process to go, which Sync does not.
func (p *process) awaitTotal(account string, total int) {
	p.t.Helper()
	testapp.Until(p.t, "the rows are this build's", func() bool {
		a, err := gormproj.NewRepository[Account](p.Engine).Get(p.t.Context(), account)
		return err == nil && a.Total == total
	})
	p.wantTotal(account, total)
}

func (p *process) wantRebuilds(want int, causes ...string) {
	p.t.Helper()
	p.MustSync()
	if got := strings.Count(p.logged(), `msg="rebuild started"`); got != want {
		p.t.Fatalf("%d rebuilds, want %d:\n%s", got, want, p.logged())
	}
	testapp.Mentions(p.t, errors.New(p.logged()), causes...)
}

func (p *process) wantLive(name string) {
	p.t.Helper()
	p.MustSync()
	testapp.Until(p.t, "it is live, with rows of its own", func() bool {
		s := p.StatusOf(name)
		return s.State == gormproj.StateLive && s.Change == "" && s.Rebuild == nil
	})
}

func (p *process) wantOutdated(name string, reasons ...string) {
	p.t.Helper()
	var status gormproj.Status // a later one may find it deciding anew, after an upstream's repair
	testapp.Until(p.t, "it is outdated", func() bool {
		status = p.StatusOf(name)
		return status.State == gormproj.StateOutdated
	})
	testapp.Mentions(p.t, errors.New(status.Error), reasons...)
}

func (p *process) healthy() bool {
	answer := httptest.NewRecorder()
	admin.Health(p.Engine).ServeHTTP(answer, httptest.NewRequestWithContext(p.t.Context(), http.MethodGet, "/", nil))
	return answer.Code == http.StatusOK
}

// mailbox has the cents of each charge that a side effect was run for.
type mailbox struct {
	mu     sync.Mutex
	sent   []int
	broken bool
}

func (m *mailbox) listener() gormproj.Option { return gormproj.Listen(m.send) }

func (m *mailbox) send(_ context.Context, e Charged) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.broken {
		return errors.New("the mail server is down")
	}
	m.sent = append(m.sent, e.Cents)
	return nil
}

func (m *mailbox) setBroken(broken bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.broken = broken
}

func (m *mailbox) want(t *testing.T, cents ...int) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	testapp.Equal(t, m.sent, cents)
}

func charged(cents ...int) (all []any) {
	for _, c := range cents {
		all = append(all, Charged{"a", c, "shop"})
	}
	return all
}
