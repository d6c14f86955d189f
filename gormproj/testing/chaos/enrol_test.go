//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestNoEnrolmentBreaksARule(t *testing.T) {
	t.Parallel()
	for _, m := range []mode{pooled, onAFile} {
		t.Run(string(m), func(t *testing.T) {
			r, err := runEnrolment(t.Context(), options{mode: m, seed: 1, decisions: 80, deciders: 2, over: time.Second, takeoverAfter: 10 * time.Second})
			skipIfMissing(t, err)
			testapp.Must(t, err)
			t.Log(r)
			testapp.Equal(t, len(r), len(enrolmentPhases))
		})
	}
}

func TestTheAuditFindsAWrongDecision(t *testing.T) {
	var fullCourse, fullStudent []enrolmentEvent
	for i := range seatsPerCourse + 1 {
		fullCourse = append(fullCourse, Enrolled{Course: 1, Student: i + 1, CourseEvents: i})
	}
	for i := range coursesPerStudent + 1 {
		fullStudent = append(fullStudent, Enrolled{Course: i + 1, Student: 1, StudentEvents: i})
	}
	for want, log := range map[string][]enrolmentEvent{
		"no seat left":                   fullCourse,
		"no more courses":                fullStudent,
		"in the course already":          {Enrolled{Course: 1, Student: 1}, Enrolled{Course: 1, Student: 1, CourseEvents: 1, StudentEvents: 1}},
		"no rule forbids":                {Refused{Course: 1, Student: 1}},
		"1 earlier events of the course": {Reminded{Course: 1, Student: 2}, Enrolled{Course: 1, Student: 1}},
		"1 of the student":               {Dropped{Course: 2, Student: 1}, Enrolled{Course: 1, Student: 1}},
	} {
		audit, last := newEnrolmentAudit(), len(log)-1
		for _, event := range log[:last] {
			testapp.Must(t, audit.add(event))
		}
		testapp.Mentions(t, audit.add(log[last]), want)
	}
}
