//go:build linux

package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// The courses have as many seats in all as the students may take, so that both rules keep refusing.
const (
	seatsPerCourse    = 10
	coursesPerStudent = 5
	courseCount       = 7
	studentCount      = 14
)

// Decision is what a writer asked for, and how many events the two models that it locked had applied.
type Decision struct {
	Course                      int `proj:"aggregateId"`
	Student                     int
	CourseEvents, StudentEvents int
	Isolation                   sql.IsolationLevel
}

// Enrolled and Refused are decided with Lock. Dropped and Reminded come from writers that only call Append.
type (
	Enrolled Decision
	Refused  Decision
	Dropped  struct {
		Course  int `proj:"aggregateId"`
		Student int
	}
	Reminded Dropped
)

// enrolmentEvent is any of the four.
type enrolmentEvent interface{ pair() (course, student int) }

func (e Enrolled) pair() (course, student int) { return e.Course, e.Student }
func (e Refused) pair() (course, student int)  { return e.Course, e.Student }
func (e Dropped) pair() (course, student int)  { return e.Course, e.Student }
func (e Reminded) pair() (course, student int) { return e.Course, e.Student }

var enrolmentEvents = []gormproj.EventType{
	gormproj.Event[Enrolled]("Enrolled"), gormproj.Event[Refused]("Refused"), gormproj.Event[Dropped]("Dropped"), gormproj.Event[Reminded]("Reminded"),
}

// Roll lists a course's students, or a student's courses.
type Roll struct {
	ID      int   `gorm:"primaryKey;autoIncrement:false"`
	Members []int `gorm:"serializer:json"`
	Events  int
}

// The two lockable models.
type (
	Course  Roll
	Student Roll
)

func (r *Roll) apply(e enrolmentEvent, member int) {
	r.Events++
	switch e.(type) {
	case Enrolled:
		r.Members = append(r.Members, member)
	case Dropped:
		r.Members = slices.DeleteFunc(r.Members, func(m int) bool { return m == member })
	}
}

var enrolmentProjectionNames = []string{"courses", "students"}

func enrolmentProjections(partitions int) []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Entity[Course]("courses", gormproj.Lockable(), gormproj.Partitions(partitions),
			gormproj.On(func(e enrolmentEvent, c *Course) {
				_, student := e.pair()
				(*Roll)(c).apply(e, student)
			})),
		gormproj.JSON[Student]("students", gormproj.Lockable(), gormproj.Partitions(partitions),
			gormproj.Key[Enrolled]("Student"), gormproj.Key[Refused]("Student"), gormproj.Key[Dropped]("Student"), gormproj.Key[Reminded]("Student"),
			gormproj.On(func(e enrolmentEvent, s *Student) {
				course, _ := e.pair()
				(*Roll)(s).apply(e, course)
			})),
	}
}

func isolationLevels(m mode) []sql.IsolationLevel {
	if m == onAFile {
		return []sql.IsolationLevel{sql.LevelSerializable} // SQLite has no other
	}
	return []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable}
}

// enrolmentWriter is one goroutine of a writer process.
type enrolmentWriter struct {
	role
	random   *rand.Rand
	courses  *gormproj.Repository[Course]
	students *gormproj.Repository[Student]
}

// writeEnrolments runs transactions at the role's rate, until ctx ends.
func writeEnrolments(ctx context.Context, a *app, r role) {
	const goroutines = 2
	var group sync.WaitGroup
	for i := range uint64(goroutines) {
		w := enrolmentWriter{r, rand.New(rand.NewPCG(r.Seed, i)), gormproj.NewRepository[Course](a.Engine), gormproj.NewRepository[Student](a.Engine)}
		group.Go(func() {
			for pause(ctx, time.Duration(w.random.Float64()*2*goroutines/r.Rate*float64(time.Second))) == nil {
				// The database has no faults in this run, so an error that Transact returns fails it.
				if err := w.transact(a.db); err != nil && !errors.Is(err, errChangedMind) {
					log.Fatal(err)
				}
			}
		})
	}
	group.Wait()
}

// transact runs to its end even if the process is told to stop, as a cancelled statement can crash PgBouncer.
func (w enrolmentWriter) transact(db *gorm.DB) error {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	d := Decision{Course: 1 + w.random.IntN(courseCount), Student: 1 + w.random.IntN(studentCount), Isolation: *pick(w.random, isolationLevels(w.Mode))}
	return gormproj.Transact(db.WithContext(ctx), func(tx *gorm.DB) error {
		event, err := w.choose(tx, d)
		if err != nil {
			return err
		}
		w.sometimesDelay()
		if err := gormproj.Append(tx, event); err != nil {
			return err
		}
		w.sometimesDelay()
		if w.random.IntN(40) == 0 {
			return errChangedMind
		}
		return nil
	}, &sql.TxOptions{Isolation: d.Isolation})
}

// sometimesDelay gives other writers the time to overtake this one, if its locks let them.
func (w enrolmentWriter) sometimesDelay() {
	if w.random.IntN(10) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
}

func (w enrolmentWriter) choose(tx *gorm.DB, d Decision) (event any, err error) {
	if w.OnlyAppends && w.random.IntN(4) == 0 {
		return Dropped{d.Course, d.Student}, nil
	}
	if w.OnlyAppends {
		return Reminded{d.Course, d.Student}, nil
	}
	course, err := readForDecision(w.courses, tx, d.Course, w.SkipsLocks)
	if err != nil {
		return nil, err
	}
	student, err := readForDecision(w.students, tx, d.Student, w.SkipsLocks)
	if err != nil {
		return nil, err
	}
	d.CourseEvents, d.StudentEvents = course.Events, student.Events
	if slices.Contains(course.Members, d.Student) || len(course.Members) >= seatsPerCourse || len(student.Members) >= coursesPerStudent {
		return Refused(d), nil
	}
	return Enrolled(d), nil
}

func readForDecision[M any](models *gormproj.Repository[M], tx *gorm.DB, key int, skipLock bool) (M, error) {
	if !skipLock {
		model, _, err := models.Lock(tx, key)
		return model, err
	}
	model, err := models.Latest(tx.Statement.Context, key)
	if errors.Is(err, gormproj.ErrNotFound) {
		return model, nil
	}
	return model, err
}
