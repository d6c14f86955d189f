//go:build linux

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj"
)

// errBadDecision marks a violated guarantee of Lock, as opposed to a failure of the harness itself.
var errBadDecision = errors.New("a decision is wrong")

// enrolmentCounts says what a stretch of the log holds.
type enrolmentCounts struct {
	enrolled, courseFull, studentFull, onlyAppended int
	decisions                                       map[sql.IsolationLevel]int
}

func (c enrolmentCounts) decided() (total int) {
	for _, n := range c.decisions {
		total += n
	}
	return total
}

// enrolmentAudit follows the log, and checks each decision against the events before it. It shares no code with the projections.
type enrolmentAudit struct {
	position                    int64
	students, courses           map[int]map[int]bool // of each course, and of each student
	courseEvents, studentEvents map[int]int
	counts                      enrolmentCounts
}

func newEnrolmentAudit() *enrolmentAudit {
	a := &enrolmentAudit{students: map[int]map[int]bool{}, courses: map[int]map[int]bool{}, courseEvents: map[int]int{}, studentEvents: map[int]int{}}
	for id := 1; id <= max(courseCount, studentCount); id++ {
		a.students[id], a.courses[id] = map[int]bool{}, map[int]bool{}
	}
	a.resetCounts()
	return a
}

func (a *enrolmentAudit) resetCounts() {
	a.counts = enrolmentCounts{decisions: map[sql.IsolationLevel]int{}}
}

// readLog checks the events that have been committed since its last call.
func (a *enrolmentAudit) readLog(ctx context.Context, engine *gormproj.Engine) error {
	for entry, err := range engine.Events(ctx, gormproj.EventQuery{After: a.position}) {
		if err != nil {
			return err
		}
		if err := a.add(entry.Event.(enrolmentEvent)); err != nil {
			return fmt.Errorf("%w: position %d, %s %+v: %w", errBadDecision, entry.Position, entry.Name, entry.Event, err)
		}
		a.position = entry.Position
	}
	return nil
}

func (a *enrolmentAudit) add(event enrolmentEvent) (err error) {
	course, student := event.pair()
	switch e := event.(type) {
	case Enrolled:
		err = a.checkDecision(Decision(e), true)
		a.students[course][student], a.courses[student][course] = true, true
		a.counts.enrolled++
	case Refused:
		err = a.checkDecision(Decision(e), false)
	case Dropped:
		delete(a.students[course], student)
		delete(a.courses[student], course)
		a.counts.onlyAppended++
	case Reminded:
		a.counts.onlyAppended++
	}
	a.courseEvents[course]++
	a.studentEvents[student]++
	return err
}

func (a *enrolmentAudit) checkDecision(d Decision, enrolled bool) error {
	repeated := a.students[d.Course][d.Student]
	courseFull, studentFull := len(a.students[d.Course]) >= seatsPerCourse, len(a.courses[d.Student]) >= coursesPerStudent
	a.counts.decisions[d.Isolation]++
	if courseFull && !repeated {
		a.counts.courseFull++
	}
	if studentFull && !repeated {
		a.counts.studentFull++
	}
	switch {
	case enrolled && repeated:
		return errors.New("the student is in the course already")
	case enrolled && courseFull:
		return errors.New("the course has no seat left")
	case enrolled && studentFull:
		return errors.New("the student may take no more courses")
	case !enrolled && !repeated && !courseFull && !studentFull:
		return errors.New("no rule forbids the enrolment")
	case d.CourseEvents != a.courseEvents[d.Course] || d.StudentEvents != a.studentEvents[d.Student]:
		// This finds a stale model even where it happened to give the right answer.
		return fmt.Errorf("the log has %d earlier events of the course, and %d of the student", a.courseEvents[d.Course], a.studentEvents[d.Student])
	}
	return nil
}

// compareModels needs delivery to have caught up with what the audit has read.
func (a *enrolmentAudit) compareModels(ctx context.Context, engine *gormproj.Engine) error {
	return errors.Join(compareRolls[Course](ctx, engine, a.students, a.courseEvents), compareRolls[Student](ctx, engine, a.courses, a.studentEvents))
}

func compareRolls[M Course | Student](ctx context.Context, engine *gormproj.Engine, members map[int]map[int]bool, events map[int]int) error {
	for id, count := range events {
		model, err := gormproj.NewRepository[M](engine).Get(ctx, id)
		if err != nil {
			return err
		}
		got, want := Roll(model), slices.Sorted(maps.Keys(members[id]))
		if got.Events != count || !slices.Equal(slices.Sorted(slices.Values(got.Members)), want) {
			return fmt.Errorf("%w: %T is %+v, but the log has %d events that give %v", errBroken, model, model, count, want)
		}
	}
	return nil
}
