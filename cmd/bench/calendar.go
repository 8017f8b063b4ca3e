package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func init() {
	benchmarks = append(benchmarks,
		together(calendar, benchmark{name: "calendar/agenda", unit: "ms"}, benchmark{name: "calendar/refresh", unit: "ms"})...)
}

// busyCalendar has its events over ten years, each as long as Google writes one. One in twenty
// repeats: half of those every year without end, and the rest weekly, 52 times.
func busyCalendar(events int) string {
	var text strings.Builder
	text.WriteString("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n")
	for i := range events {
		start := time.Date(2018, 1, 1+i*3650/events, 8+i%10, 0, 0, 0, time.UTC)
		rule := map[int]string{0: "RRULE:FREQ=YEARLY\r\n", 20: "RRULE:FREQ=WEEKLY;COUNT=52\r\n"}[i%40]
		fmt.Fprintf(&text, "BEGIN:VEVENT\r\nDTSTART;TZID=Europe/Berlin:%s\r\nDTEND;TZID=Europe/Berlin:%s\r\n%sDTSTAMP:20270101T000000Z\r\nUID:%026d@example.com\r\n"+
			"CREATED:20170101T000000Z\r\nDESCRIPTION:%s\r\nLAST-MODIFIED:20170101T000000Z\r\nLOCATION:Room %d\r\nSEQUENCE:0\r\nSTATUS:CONFIRMED\r\n"+
			"SUMMARY:Meeting number %[4]d\r\nTRANSP:OPAQUE\r\nEND:VEVENT\r\n",
			start.Format("20060102T150405"), start.Add(time.Hour).Format("20060102T150405"), rule, i, strings.Repeat(strings.Repeat("notes ", 10)+"\r\n ", 3), i%30)
	}
	return text.String()
}

// calendar times two whole commands: the agenda of a week, and a refresh over loopback that finds the calendar changed.
// The agenda's baseline is a command that reads no event.
func calendar(instance *testbed.Instance) ([]pair, error) {
	content, version := busyCalendar(20_000), atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, content)
		fmt.Fprintf(w, "BEGIN:VEVENT\r\nDTSTART:20180101\r\nSUMMARY:Version %d\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n", version.Add(1))
	}))
	defer server.Close()
	add := instance.Command("calendar", "add", "busy")
	add.Stdin = strings.NewReader(server.URL + "\n")
	// /disk waits for a first start to compile its skill, which would share the processor.
	if err := errors.Join(instance.Up(), say(wire.NewClient(instance.Home.WorkerForRoot()), "/disk", "% full"), add.Run()); err != nil {
		return nil, err
	}
	refresh, refreshError := median(9, func() error { return instance.Command("calendar", "refresh").Run() })
	agenda, agendaError := median(41, func() error {
		output, err := instance.Command("agenda", "--from", "2027-01-04", "--to", "2027-01-10", "--json").Output()
		if count := strings.Count(string(output), `"title"`); err == nil && count < 80 {
			err = fmt.Errorf("the week has only %d occurrences", count)
		}
		return err
	})
	list, listError := median(41, func() error { return instance.Command("calendar", "list").Run() })
	return []pair{{milliseconds(agenda), milliseconds(list)}, {milliseconds(refresh)}}, errors.Join(refreshError, agendaError, listError)
}
