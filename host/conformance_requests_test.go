package host

import (
	"context"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"aromba/sdk/abi"
)

var requests = map[string]struct {
	arguments, data any
	hasText         bool
}{
	abi.RunRequest:     {abi.Run{}, abi.Exit{}, true},
	abi.ReadRequest:    {abi.Read{}, abi.Excerpt{}, true},
	abi.SearchRequest:  {abi.Search{}, abi.Found{}, false},
	abi.ListRequest:    {abi.Path{}, abi.Listing{}, false},
	abi.StatRequest:    {abi.Path{}, abi.Entry{}, false},
	abi.MeasureRequest: {abi.Measure{}, abi.Tree{}, false},
	abi.ScanRequest:    {abi.Scan{}, abi.Tally{}, false},
	abi.FetchRequest:   {abi.Fetch{}, abi.Response{}, true},
	abi.ScriptRequest:  {abi.Script{}, abi.Exit{}, true},
	abi.AssetRequest:   {abi.Asset{}, abi.Excerpt{}, true},
	abi.SitesRequest:   {struct{}{}, abi.Sites{}, false},
	abi.HistoryRequest: {abi.Period{}, abi.History{}, false},
	abi.AppsRequest:    {abi.AppQuery{}, abi.Apps{}, true},

	abi.FilesystemsRequest: {struct{}{}, abi.Disks{}, false},
	abi.OpenRequest:        {abi.Open{}, abi.OpenFiles{}, false},
}

// testRequests sets every field of every message, so one that is added to the ABI fails here
// until each SDK has it.
func testRequests(t *testing.T, s *speaker) {
	for name, request := range requests {
		arguments, data, text := filled(request.arguments), filled(request.data), ""
		if request.hasText {
			text = awkward
		}
		var asked string
		s.forward = func(_ context.Context, request string, sent []byte) ([]byte, error) {
			asked = request
			wantSame(t, name+"'s arguments", arguments, decodedLike(t, arguments, sent))
			withMore := append([]byte(`{"from_a_later_version":[{}],`), encoded(data)[1:]...)
			return abi.Reply{Data: withMore, Text: []byte(text)}.Encode()
		}
		reply := s.call(asking(name, arguments))
		if reply.Error != nil || asked != name || string(reply.Text) != text {
			t.Fatalf("%s: it asked for %q, and answered %q, %v", name, asked, reply.Text, reply.Error)
		}
		wantSame(t, name+"'s data", data, decodedLike(t, data, reply.Data))
	}
}

func asking(request string, arguments any) abi.Call {
	return abi.Call{Tool: "ask", Input: encoded(map[string]string{"request": request, "arguments": string(encoded(arguments))})}
}

// filled returns a value of the same type in which nothing is zero.
func filled(like any) any {
	value := reflect.New(reflect.TypeOf(like)).Elem()
	fill(value, "")
	return value.Interface()
}

func fill(value reflect.Value, name string) {
	word, isChoice := map[string]string{"Kind": "link", "Order": "mean"}[name]
	switch kind := value.Kind(); {
	case isChoice:
		value.SetString(word)
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Date(1960+len(name), 2, 3, 4, 5, 6, 7000, time.FixedZone("", -19800))))
	case kind == reflect.String:
		value.SetString(name + awkward)
	case kind == reflect.Bool:
		value.SetBool(true)
	case kind == reflect.Int64:
		value.SetInt(1<<53 + 1)
	case kind == reflect.Float64:
		value.SetFloat(float64(len(name)) / 3e9)
	case kind == reflect.Map:
		value.Set(reflect.ValueOf(map[string]string{"a": awkward, awkward: "b"}))
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), name)
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 2, 2))
		fill(value.Index(0), name)
		fill(value.Index(1), name+"2")
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			fill(inner, field.Name)
		}
	default:
		value.Set(reflect.ValueOf(len(name)).Convert(value.Type()))
	}
}

func decodedLike(t *testing.T, like any, text []byte) any {
	t.Helper()
	value := reflect.New(reflect.TypeOf(like))
	if err := json.Unmarshal(text, value.Interface()); err != nil {
		t.Errorf("%s: %v", text, err)
	}
	return value.Elem().Interface()
}
