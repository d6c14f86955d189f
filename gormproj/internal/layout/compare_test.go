package layout

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"
)

type holder[T any] struct{ X T }

func of[T any]() *Layout { return Of(reflect.TypeFor[holder[T]]()) }

func seen(value string) *Layout { return Observe([]byte(`{"X":` + value + `}`)) }

func TestCompare(t *testing.T) {
	type tree struct{ Children []tree }
	type inner struct{ A int }
	type embedding struct{ *inner }
	type quoted struct {
		A int `json:",string"`
	}
	type lower struct {
		Other  int `json:"a"`
		Hidden int `json:"-"`
	}
	const same = "{[] [] []}"
	for name, c := range map[string]struct {
		stored, reader *Layout
		want           string
	}{
		"wider integer":        {of[int32](), of[*int64](), same},
		"integer to float":     {of[int](), of[float64](), same},
		"float to integer":     {of[float64](), of[int](), "{[] [] [{X number integer}]}"},
		"narrower float":       {of[float64](), of[float32](), "{[] [] [{X number 32-bit number}]}"},
		"wider float":          {of[float32](), of[float64](), same},
		"bytes to string":      {of[[]byte](), of[string](), "{[] [] [{X bytes string}]}"},
		"string to bytes":      {of[string](), of[[]byte](), "{[] [] [{X string bytes}]}"},
		"string to uuid":       {of[string](), of[uuid.UUID](), same},
		"integer to time":      {of[int64](), of[time.Time](), "{[] [] [{X integer string}]}"},
		"slice to array":       {of[[]int](), of[[2]int](), "{[] [] [{X array array of 2}]}"},
		"longer array":         {of[[2]int](), of[[3]int](), same},
		"anything to raw":      {of[inner](), of[json.RawMessage](), same},
		"recursive":            {of[tree](), of[tree](), same},
		"embedded":             {of[inner](), of[embedding](), same},
		"tag in another case":  {of[inner](), of[lower](), same},
		"string option":        {of[inner](), of[quoted](), "{[] [] [{X.A integer string}]}"},
		"rename in an element": {of[map[string][]inner](), of[map[string][]tree](), "{[X.A] [X.Children] []}"},
		"seen text as bytes":   {seen(`"aGk="`), of[[]byte](), same},
		"seen number":          {seen(`1.5`), of[float32](), same},
		"seen fraction":        {seen(`[1, 1.5]`), of[[]int](), "{[] [] [{X number integer}]}"},
		"seen array that fits": {seen(`[1, 2]`), of[[2]int](), same},
		"seen object as a map": {seen(`{"k": 1}`), of[map[string]int](), same},
		"seen null":            {seen(`null`), of[inner](), same},
	} {
		if got := fmt.Sprint(Compare(c.stored, c.reader)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
