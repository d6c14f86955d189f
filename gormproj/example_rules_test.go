package gormproj_test

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Of two withdrawals at the same moment, only one gets the money.
func ExampleRepository_Lock() {
	type Withdrawn struct {
		Account string `proj:"aggregateId"`
		Amount  int64
	}
	balances := gormproj.Entity[Balance]("balances", gormproj.Lockable(),
		gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
		gormproj.On(func(e Withdrawn, b *Balance) { b.Total -= e.Amount }))
	db, engine, stop := start(balances)
	defer stop()
	ctx := context.Background()
	accounts := gormproj.NewRepository[Balance](engine)

	withdraw := func(account string, amount int64) error {
		return gormproj.Transact(db.WithContext(ctx), func(tx *gorm.DB) error {
			balance, _, err := accounts.Lock(tx, account) // up to date, and held until the commit
			if err != nil {
				return err
			}
			if balance.Total < amount {
				return errors.New("insufficient funds")
			}
			return gormproj.Append(tx, Withdrawn{Account: account, Amount: amount})
		})
	}

	check(gormproj.Append(db, Deposited{"a-1", 100}))
	results := make(chan error)
	for range 2 {
		go func() { results <- withdraw("a-1", 60) }()
	}
	fmt.Println(errors.Join(<-results, <-results))
	fmt.Println(accounts.Latest(ctx, "a-1"))
	// Output:
	// insufficient funds
	// {a-1 40} <nil>
}

// A rule across aggregates: a course has ten seats, and a student takes at most five courses.
func ExampleLockable() {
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
	db, engine, stop := start(
		gormproj.Entity[Course]("courses", gormproj.Lockable(),
			gormproj.On(func(_ Enrolled, c *Course) { c.Taken++ })),

		gormproj.Entity[Student]("students", gormproj.Lockable(),
			gormproj.Key[Enrolled]("Student"),
			gormproj.On(func(e Enrolled, s *Student) { s.Courses = append(s.Courses, e.Course) })),
	)
	defer stop()
	ctx := context.Background()
	courses, students := gormproj.NewRepository[Course](engine), gormproj.NewRepository[Student](engine)

	enrol := func(courseID, studentID string) error {
		return gormproj.Transact(db.WithContext(ctx), func(tx *gorm.DB) error {
			course, _, err := courses.Lock(tx, courseID)
			if err != nil {
				return err
			}
			student, _, err := students.Lock(tx, studentID)
			if err != nil {
				return err
			}
			if course.Taken >= 10 || len(student.Courses) >= 5 || slices.Contains(student.Courses, courseID) {
				return errors.New("refused")
			}
			return gormproj.Append(tx, Enrolled{Course: courseID, Student: studentID})
		})
	}

	for _, course := range []string{"a", "b", "c", "d", "e"} {
		check(enrol(course, "ada"))
	}
	fmt.Println(enrol("f", "ada"))
	fmt.Println(students.Latest(ctx, "ada"))
	// Output:
	// refused
	// {ada [a b c d e]} <nil>
}
