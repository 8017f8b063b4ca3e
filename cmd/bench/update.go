package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// The longest gap between two answers to /disk while an install on a booted Debian updates itself.
func init() {
	benchmarks = append(benchmarks, benchmark{"update/downtime", "s", asATest(updateDowntime)})
}

func updateDowntime(t testing.TB) time.Duration {
	release, err := testbed.CopyRelease(testbed.Folder(t))
	testbed.Must(t, err)
	publisher := testbed.NewPublisher(t)
	publisher.Host = testbed.ServedAt
	publisher.Link(string(release), "1.0.0", "aromba-warden")
	root := testbed.Boot(t, release).Bare()
	root.Serve(publisher.Handler)
	root.Install("")
	root.Chat("/disk")
	worker := wire.NewClient(root.Path(layout.Installed.WorkerForRoot()))
	gaps := make([]time.Duration, 5)
	for round := range gaps {
		publisher.Release(string(release), fmt.Sprint("1.0.", round+1))
		updated := make(chan int, 1)
		go func() {
			_, status := root.Try("", "aromba", "update")
			updated <- status
		}()
		for last, over := time.Now(), false; !over; time.Sleep(20 * time.Millisecond) {
			ended := len(updated) > 0
			if say(worker, "/disk", "% full") == nil {
				gaps[round], last, over = max(gaps[round], time.Since(last)), time.Now(), ended
			} else if time.Since(last) > time.Minute {
				t.Fatal("it has not come back")
			}
		}
		if status := <-updated; status != 0 {
			t.Fatalf("the update ended with %d", status)
		}
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}
