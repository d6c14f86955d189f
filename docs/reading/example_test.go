// The code that docs/reading.md quotes.
package reading_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

type Enrolled struct {
	Course  string `proj:"aggregateId"`
	Student string
}

type Course struct {
	ID    string
	Taken int
}

type Student struct {
	ID      string
	Courses []string `gorm:"serializer:json"`
}

var (
	courses = gormproj.Entity[Course]("courses", gormproj.Lockable(),
		gormproj.On(func(_ Enrolled, c *Course) { c.Taken++ }))

	students = gormproj.Entity[Student]("students", gormproj.Lockable(),
		gormproj.Key[Enrolled]("Student"),
		gormproj.On(func(e Enrolled, s *Student) { s.Courses = append(s.Courses, e.Course) }))
)

var ErrRefused = errors.New("refused")

type School struct {
	db       *gorm.DB
	engine   *gormproj.Engine
	courses  *gormproj.Repository[Course]
	students *gormproj.Repository[Student]
}

func (s School) Enrol(ctx context.Context, courseID, studentID string) error {
	return gormproj.Transact(s.db.WithContext(ctx), func(tx *gorm.DB) error {
		course, _, err := s.courses.Lock(tx, courseID)
		if err != nil {
			return err
		}
		student, _, err := s.students.Lock(tx, studentID)
		if err != nil {
			return err
		}
		if course.Taken >= 10 || len(student.Courses) >= 5 || slices.Contains(student.Courses, courseID) {
			return ErrRefused
		}
		return gormproj.Append(tx, Enrolled{Course: courseID, Student: studentID})
	})
}

var ctx = context.Background()

func Example_lock() {
	s, stop := open()
	defer stop()
	for _, course := range []string{"a", "b", "c", "d", "e"} {
		check(s.Enrol(ctx, course, "ada"))
	}
	fmt.Println(s.Enrol(ctx, "f", "ada"))
	fmt.Println(s.students.Latest(ctx, "ada"))
	// Output:
	// refused
	// {ada [a b c d e]} <nil>
}

func Example_wait() {
	s, stop := open()
	defer stop()
	check(s.Enrol(ctx, "logic", "ada"))
	check(s.courses.Wait(ctx))
	full, err := s.courses.Count(ctx, gormproj.Field("Taken").Ge(10))
	check(err)
	fmt.Println(full)

	check(s.db.Transaction(func(tx *gorm.DB) error {
		course, err := s.courses.In(tx).Get(ctx, "logic")
		fmt.Println(course)
		return err
	}))
	// Output:
	// 0
	// {logic 1}
}

func Example_past() {
	s, stop := open()
	defer stop()
	monday := time.Date(2024, 9, 2, 0, 0, 0, 0, time.UTC)
	check(gormproj.Import(s.db,
		gormproj.Record{ID: "1", Time: monday, Event: Enrolled{"logic", "ada"}},
		gormproj.Record{ID: "2", Time: monday.AddDate(0, 0, 1), Event: Enrolled{"logic", "ben"}}))

	for entry, err := range s.engine.Events(ctx, gormproj.EventQuery{Aggregate: "logic", Limit: 100}) {
		check(err)
		fmt.Println(entry.Position, entry.Name, entry.Event)
	}

	for change, err := range s.courses.History(ctx, "logic") {
		check(err)
		fmt.Println(change.Time.UTC().Weekday(), change.Event, change.Model.Taken)
	}
	fmt.Println(s.courses.At(ctx, "logic", monday))
	// Output:
	// 1 school.Enrolled {logic ada}
	// 2 school.Enrolled {logic ben}
	// Monday {logic ada} 1
	// Tuesday {logic ben} 2
	// {logic 1} <nil>
}

func Example_watchQuery() {
	s, stop := open()
	defer stop()
	check(s.Enrol(ctx, "logic", "ada"))
	check(s.courses.Wait(ctx))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	show := func(top []Course) {
		fmt.Println(top)
		if top[0].Taken == 1 {
			check(s.Enrol(ctx, "logic", "ben"))
		} else {
			cancel()
		}
	}

	fullest := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Taken").Desc()}, Limit: 3}
	for top, err := range s.courses.WatchQuery(ctx, fullest) {
		check(err)
		show(top)
	}
	// Output:
	// [{logic 1}]
	// [{logic 2}]
}

func open() (s School, stop func()) {
	dir, err := os.MkdirTemp("", "school")
	check(err)
	db, err := gorm.Open(sqlite.Open(filepath.Join(dir, "school.db") + "?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	pool, err := db.DB()
	check(err)
	engine, err := gormproj.New(db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Enrolled]("school.Enrolled")}})
	check(err)
	check(engine.Register(courses, students))
	check(engine.Start(ctx))
	s = School{db, engine, gormproj.NewRepository[Course](engine), gormproj.NewRepository[Student](engine)}
	return s, func() { check(errors.Join(engine.Stop(ctx), pool.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
