package history_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

type (
	posted struct {
		Account string `proj:"aggregateId"`
		Amount  int
	}
	spread struct {
		Accounts []string
		Amount   int
	}
	closed struct {
		Accounts []string
		Amount   int
	}
)

var eventTypes = []gormproj.EventType{
	gormproj.Event[posted]("posted"), gormproj.Event[spread]("spread"), gormproj.Event[closed]("closed"),
}

func (e event) payload() any {
	switch e.Kind {
	case posting:
		return posted{e.Accounts[0], e.Amount}
	case fanOut:
		return spread{e.Accounts, e.Amount}
	default:
		return closed{e.Accounts, e.Amount}
	}
}

// model is the model of the projection that Tag is named after. Each projection needs a type of its own.
type model[Tag any] struct {
	ID    string
	Trail string
}

func (model[Tag]) TableName() string { return "models_" + reflect.TypeFor[Tag]().Name() }

type (
	p1 struct{}
	p2 struct{}
	p3 struct{}
	p4 struct{}
	p5 struct{}
)

var projectionNames = []string{"p1", "p2", "p3", "p4", "p5"}

// typed is the code that depends on a projection's model type.
type typed interface {
	define(l listeners, opts []gormproj.Option) gormproj.Definition
	trails(ctx context.Context, e *gormproj.Engine) (map[string]string, error)
	latest(ctx context.Context, e *gormproj.Engine, key string) (trail string, err error)
	history(ctx context.Context, e *gormproj.Engine, key string) (changes []string, err error)
}

var typedByName = map[string]typed{"p1": model[p1]{}, "p2": model[p2]{}, "p3": model[p3]{}, "p4": model[p4]{}, "p5": model[p5]{}}

// effect is a row that a live-only listener writes in its event's transaction, and so exactly once.
type effect struct {
	ID                      int64
	Projection, Queue, Mark string
}

// noKey stands for the key of an event that has none.
const noKey = "no key"

// effectQueue names the effects that must stay in order, however they are partitioned and parked.
func effectQueue(upstream, key string) string { return upstream + "(" + key + ")" }

var errFault = errors.New("the listener has a fault")

// listeners are one projection's.
type listeners struct {
	spec
	faults *sync.Map // from a position to its *fault
}

func define(specs system, s spec, partitions int, faults *sync.Map) gormproj.Definition {
	opts := []gormproj.Option{gormproj.OnError(s.Policy), gormproj.Version(s.Version)}
	if s.Partitioned {
		opts = append(opts, gormproj.Partitions(partitions))
	}
	if specs.publishes(s.Name) {
		opts = append(opts, gormproj.PublishState())
	}
	if s.Keying == global {
		opts = append(opts, gormproj.Global())
	}
	if s.ReadsLog {
		opts = append(opts, gormproj.Key[spread]("Accounts"), gormproj.Key[closed]("Accounts"))
	}
	return typedByName[s.Name].define(listeners{s, faults}, opts)
}

func (model[Tag]) define(l listeners, opts []gormproj.Option) gormproj.Definition {
	if l.ReadsLog {
		opts = append(opts,
			listen[Tag](l, "", func(e posted, d gormproj.Delivery) string { return l.eventMark(d.Position, e.Amount) }),
			listen[Tag](l, "", func(e spread, d gormproj.Delivery) string { return l.eventMark(d.Position, e.Amount) }),
			listen[Tag](l, "", func(e closed, d gormproj.Delivery) string { return l.eventMark(d.Position, e.Amount) }),
		)
	}
	opts = slices.Concat(opts, follow[Tag, p1](l), follow[Tag, p2](l), follow[Tag, p3](l), follow[Tag, p4](l))
	if l.Store == noStore {
		return gormproj.Effects(l.Name, opts...)
	}
	opts = append(opts, gormproj.Init(func(key string) model[Tag] { return model[Tag]{Trail: firstTrail(key)} }))
	if l.ReadsLog {
		opts = append(opts, gormproj.On(func(closed, *model[Tag]) {}, gormproj.Delete()))
	}
	switch l.Store {
	case entityStore:
		return gormproj.Entity[model[Tag]](l.Name, opts...)
	case jsonStore:
		return gormproj.JSON[model[Tag]](l.Name, opts...)
	default:
		return gormproj.InMemory[model[Tag]](l.Name, opts...)
	}
}

// follow listens to Upstream's states, if the spec says so.
func follow[Tag, Upstream any](l listeners) []gormproj.Option {
	upstream := reflect.TypeFor[Upstream]().Name()
	if !slices.Contains(l.Upstreams, upstream) {
		return nil
	}
	opts := []gormproj.Option{listen[Tag](l, upstream, func(state model[Upstream], d gormproj.Delivery) string {
		return l.stateMark(d.Position, upstream, state.ID, state.Trail, d.Deleted)
	})}
	if l.Keying == byGroup || l.Keying == twoGroups {
		opts = append(opts, gormproj.KeyFunc(func(state model[Upstream]) []string { return l.keysOfState(state.ID) }))
	}
	return opts
}

// listen records a mark for each E. It fails after doing so, to show that a failure leaves nothing behind.
func listen[Tag, E any](l listeners, upstream string, mark func(E, gormproj.Delivery) string) gormproj.Option {
	if l.Store != noStore {
		return gormproj.Listen(func(e E, m *model[Tag], d gormproj.Delivery) error {
			m.Trail += mark(e, d)
			return l.failure(d.Position, m.ID)
		})
	}
	return gormproj.Listen(func(e E, tx *gorm.DB, d gormproj.Delivery) error {
		key, keyed := d.Key.(string)
		if !keyed {
			key = noKey
		}
		if err := tx.Create(&effect{Projection: l.Name, Queue: effectQueue(upstream, key), Mark: mark(e, d)}).Error; err != nil {
			return err
		}
		return l.failure(d.Position, key)
	}, gormproj.IgnoreOnRebuild())
}

func (l listeners) failure(position int64, key string) error {
	if f, found := l.faults.Load(position); found && f.(*fault).hits(l.Name, key) {
		return errFault
	}
	return nil
}

func (model[Tag]) trails(ctx context.Context, e *gormproj.Engine) (map[string]string, error) {
	models, err := gormproj.NewRepository[model[Tag]](e).Find(ctx, gormproj.Query{})
	trails := map[string]string{}
	for _, m := range models {
		trails[m.ID] = m.Trail
	}
	return trails, err
}

func (model[Tag]) latest(ctx context.Context, e *gormproj.Engine, key string) (string, error) {
	m, err := gormproj.NewRepository[model[Tag]](e).Latest(ctx, key)
	return m.Trail, err
}

func (model[Tag]) history(ctx context.Context, e *gormproj.Engine, key string) (changes []string, err error) {
	for change, err := range gormproj.NewRepository[model[Tag]](e).History(ctx, key) {
		if err != nil {
			return changes, err
		}
		changes = append(changes, describeChange(change.Position, change.Model.Trail, change.Deleted))
	}
	return changes, nil
}
