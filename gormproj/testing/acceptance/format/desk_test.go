package format_test

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// The desk is the part of the app that has tracked tables, which came with format 3. Its meaning never changes either.
type (
	// Ticket is compacted, and has a column of each common type.
	Ticket struct {
		ID      int64 `gorm:"autoIncrement:false"`
		Subject string
		AgentID int64
		Closed  bool
		Hours   float64
		Due     *time.Time
		Scan    []byte
	}
	// Agent keeps its history.
	Agent struct {
		ID   int64 `gorm:"autoIncrement:false"`
		Name string
	}
	// Comment is compacted, and soft-deleted.
	Comment struct {
		ID        int64 `gorm:"autoIncrement:false"`
		TicketID  int64
		Posted    time.Time
		Body      string
		DeletedAt gorm.DeletedAt
	}
)

// OpenTicket is a view of all three.
type OpenTicket struct {
	ID            int64 `gorm:"autoIncrement:false"`
	Subject       string
	AgentID       int64
	Closed        bool
	Hours         float64
	Due           *time.Time
	Scan          []byte
	Agent, Latest string
}

// Thread groups the comments by ticket. Its maximum cannot be taken back, and so needs the index of members.
type Thread struct {
	ID             int64 `gorm:"autoIncrement:false"`
	Comments, Last int64
}

func deskTables() []gormproj.Projection {
	return []gormproj.Projection{
		gormproj.Track[Ticket]("tickets", gormproj.Shared()),
		gormproj.Track[Agent]("agents", gormproj.Shared(), gormproj.KeepHistory()),
		gormproj.Track[Comment]("comments", gormproj.Shared()),
	}
}

// desk is its code. With only send, it is the code that opens the dumps.
type desk struct {
	// send is the mirror's function.
	send func(ctx context.Context, put, deleted []OpenTicket) error
	// threads is that projection's name, if it is not the latest, and renamedFrom the one before.
	threads, renamedFrom string
}

func (d desk) projections() []gormproj.Projection {
	threads := []gormproj.Option{
		gormproj.Shared(), gormproj.Key[Comment]("TicketID"),
		gormproj.Group(func(c Comment, sign int64, t *Thread) { t.Comments, t.Last = t.Comments+sign, max(t.Last, c.ID) }),
	}
	if d.renamedFrom != "" {
		threads = append(threads, gormproj.RenamedFrom(d.renamedFrom))
	}
	return append(deskTables(),
		gormproj.Entity[OpenTicket]("open-tickets", gormproj.Shared(), gormproj.PublishState(),
			gormproj.From(func(t Ticket, o *OpenTicket) {
				o.Subject, o.AgentID, o.Closed, o.Hours, o.Due, o.Scan = t.Subject, t.AgentID, t.Closed, t.Hours, t.Due, t.Scan
			}),
			gormproj.Join[Agent]("AgentID", func(a Agent, o *OpenTicket) { o.Agent = a.Name }),
			gormproj.Collect("TicketID", gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Posted").Desc()}, Limit: 2},
				func(comments []Comment, o *OpenTicket) {
					for _, c := range comments {
						o.Latest += "[" + c.Body + "]"
					}
				}),
			gormproj.DeleteWhen(func(o OpenTicket) bool { return o.Closed })),
		gormproj.Entity[Thread](cmp.Or(d.threads, "threads"), threads...),
		gormproj.Mirror("search", d.send))
}

func discardRows(context.Context, []OpenTicket, []OpenTicket) error { return nil }
