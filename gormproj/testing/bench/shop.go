package main

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj"
)

// CustomerSaved registers a customer, or renames and moves one.
type CustomerSaved struct {
	Customer string `json:"customer" proj:"aggregateId"`
	Name     string `json:"name"`
	Region   string `json:"region"`
}

// OrderPlaced refers to a customer.
type OrderPlaced struct {
	Order    string `json:"order" proj:"aggregateId"`
	Customer string `json:"customer"`
	Total    int64  `json:"total"`
}

// LineAdded adds to an order.
type LineAdded struct {
	Order string `json:"order" proj:"aggregateId"`
	Total int64  `json:"total"`
}

// Customer is what orders join.
type Customer struct{ ID, Name, Region string }

// Order has its customer's name and region.
type Order struct {
	ID, CustomerID   string
	Customer, Region string
	Total            int64
}

// Sale totals a region's orders.
type Sale struct {
	ID            string
	Orders, Total int64
}

func customers() gormproj.Projection {
	return gormproj.Entity[Customer]("customers", gormproj.PublishState(),
		gormproj.On(func(e CustomerSaved, c *Customer) { c.Name, c.Region = e.Name, e.Region }))
}

func shop() []gormproj.Projection {
	return []gormproj.Projection{
		customers(),
		gormproj.Entity[Order]("orders", gormproj.PublishState(),
			gormproj.On(func(e OrderPlaced, o *Order) { o.CustomerID, o.Total = e.Customer, e.Total }),
			gormproj.On(func(e LineAdded, o *Order) { o.Total += e.Total }),
			gormproj.Join[Customer]("CustomerID", func(c struct{ Name, Region string }, o *Order) { o.Customer, o.Region = c.Name, c.Region })),
		gormproj.Entity[Sale]("sales", gormproj.Key[Order]("Region"),
			gormproj.Group(func(o Order, sign int64, s *Sale) { s.Orders += sign; s.Total += sign * o.Total })),
	}
}

func customerSaved(customer, edition int) CustomerSaved {
	return CustomerSaved{fmt.Sprintf("cust-%07d", customer), fmt.Sprint("Customer ", customer, "-", edition), fmt.Sprint("region ", (customer+edition)%20)}
}

func orderPlaced(order, customer int) OrderPlaced {
	return OrderPlaced{fmt.Sprintf("order-%07d", order), customerSaved(customer, 0).Customer, int64(order % 1000)}
}

// appendAll writes the events to the library's log, and with byHand to the hand-written one too.
func (d *database) appendAll(count int, byHand bool, event func(i int) any) {
	check(d.AutoMigrate(&HandEvent{}))
	engine := d.engine()
	for first := 0; first < count; first += 10_000 {
		var batch []any
		var rows []HandEvent
		for i := first; i < min(count, first+10_000); i++ {
			batch = append(batch, event(i))
		}
		for i := 0; i < len(batch) && byHand; i++ {
			rows = append(rows, HandEvent{int64(first + i + 1), reflect.TypeOf(batch[i]).Name(), string(must(json.Marshal(batch[i]))), ""})
		}
		check(gormproj.Append(d.DB, batch...))
		if byHand {
			check(d.Create(&rows).Error)
		}
		check(engine.Sync(ctx))
	}
	d.finishSetup()
}

func (d *database) sales() (all []Sale) {
	check(d.Order("id").Find(&all).Error)
	return all
}
