package deploy_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	Opened struct {
		Task int `proj:"aggregateId"`
	}
	Assigned struct {
		Task  int `proj:"aggregateId"`
		Owner int
	}
	Task  struct{ ID, Owner int }
	Owner struct{ ID int }
)

const owners, tasksEach = 3, 60

var taskEvents = []gormproj.EventType{gormproj.Event[Opened]("opened"), gormproj.Event[Assigned]("assigned")}

// upstreamOfTasks has a way to open all the tasks, and then to assign them.
type upstreamOfTasks struct {
	definition gormproj.Projection
	fill       func(*process)
}

var upstreamsOfTasks = map[string]upstreamOfTasks{
	"tracked": {gormproj.Track[Task]("tasks", gormproj.KeepHistory()), func(p *process) {
		tasks := make([]Task, owners*tasksEach)
		for i := range tasks {
			tasks[i].ID = i + 1
		}
		testapp.Must(p.t, p.DB.Create(tasks).Error)
		testapp.Must(p.t, p.DB.Exec("UPDATE tasks SET owner = 1 + id % ?", owners).Error)
	}},
	"event-sourced": {
		gormproj.JSON[Task]("tasks", gormproj.PublishState(), gormproj.On(func(Opened, *Task) {}), gormproj.On(func(e Assigned, t *Task) { t.Owner = e.Owner })),
		func(p *process) {
			var history []any
			for id := 1; id <= owners*tasksEach; id++ {
				history = append(history, Opened{id}, Assigned{id, 1 + id%owners})
			}
			p.Append(history...)
		},
	},
}

func TestAThresholdOnMembersThatJoinedLaterIsNoticed(t *testing.T) {
	type Load struct {
		ID, N int
		Busy  bool
	}
	groups := map[int]gormproj.Option{
		0:  gormproj.Group(func(_ Task, sign int64, l *Load) { l.N += int(sign) }),
		61: gormproj.Group(func(_ Task, sign int64, l *Load) { l.N += int(sign); l.Busy = l.N >= 61 }),
		60: gormproj.Group(func(_ Task, sign int64, l *Load) { l.N += int(sign); l.Busy = l.N >= 60 }),
	}
	collections := map[int]gormproj.Option{
		0:  gormproj.Collect("Owner", gormproj.Query{}, func(all []Task, l *Listing) { l.Shown = len(all) }),
		61: gormproj.Collect("Owner", gormproj.Query{}, func(all []Task, l *Listing) { l.Shown = min(len(all), 60) }),
		60: gormproj.Collect("Owner", gormproj.Query{}, func(all []Task, l *Listing) { l.Shown = min(len(all), 59) }),
	}
	eachOf(t, upstreamsOfTasks, func(t *testing.T, d dbtest.Database, upstream upstreamOfTasks) {
		db := d.Open(t)
		testapp.Must(t, db.AutoMigrate(&Task{}, &Owner{}))
		testapp.Must(t, db.Create([]Owner{{1}, {2}, {3}}).Error)
		startAt := func(threshold int) *process {
			return startWith(t, d, taskEvents, upstream.definition, gormproj.Track[Owner]("owners"),
				gormproj.Entity[Load]("loads", gormproj.Key[Task]("Owner == 0 ? nil : Owner"), groups[threshold]),
				gormproj.Entity[Listing]("listings", gormproj.From(func(Owner, *Listing) {}), collections[threshold]))
		}
		p := startAt(0)
		upstream.fill(p)
		p.MustSync()
		p.MustStop()

		p = startAt(61)
		p.wantRebuilds(0)
		p.MustStop()

		p = startAt(60)
		p.wantRebuilds(2)
		testapp.Want(p.App, 1, Load{1, tasksEach, true})
		testapp.Want(p.App, 1, Listing{1, 59})
	})
}
