package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

// Of all the dashboard's pages: the slowest, the largest, and the slowest at its first visit after a start.
func init() {
	var figures [3]float64
	once := sync.OnceValue(func() error {
		_, _, err := asATest(func(t testing.TB) time.Duration {
			figures = visitPages(t, busyServer(t))
			return 0
		})()
		return err
	})
	for i, row := range []benchmark{{name: "dashboard/page", unit: "ms"}, {name: "dashboard/page-size", unit: "KB"}, {name: "dashboard/page-first", unit: "ms"}} {
		row.run = func() (float64, float64, error) {
			err := once()
			return figures[i], 0, err
		}
		benchmarks = append(benchmarks, row)
	}
}

const pagesPassword = "correct horse battery"

var pages = []string{"/?range=hour", "/", "/?range=week", "/?range=month", "/?range=year",
	"/apps", "/apps/_new", "/apps/app0", "/apps/app0/log", "/apps/app0/manifest", "/apps/app0/plan",
	"/activity", "/activity?show=all", "/activity?show=runs", "/activity?words=absent", "/activity?show=all&words=absent", "/activity?show=all&words=number",
	"/activity/assistant", "/activity/dashboard", "/skills", "/skills/system", "/trust", "/trust/policy"}

// busyServer has 100 apps, of which every tenth has a process, and a past as long as is kept.
func busyServer(t testing.TB) *testbed.Booted {
	release, err := testbed.Built()
	testbed.Must(t, err)
	root := testbed.Boot(t, release, testbed.HostingPackages...).Bare()
	root.Install("")
	for app := range 100 {
		serving := map[bool]string{true: "command = 'python3 -m http.server -b 127.0.0.1 $PORT'", false: "routes = [{path = '/', static = 'public'}]"}[app%10 == 0]
		root.Write(fmt.Sprintf("/srv/app%d/public/index.html", app), "hello")
		root.Write("/root/app.toml", fmt.Sprintf("name = 'app%d'\nworkdir = '/srv/app%[1]d'\ndomains = ['app%[1]d.test']\n%s\n", app, serving))
		root.Shell("aromba app apply --no-cert /root/app.toml")
	}
	root.Shell("aromba dashboard on; curl -s -o /dev/null -H 'Host: app0.test' '127.0.0.1/?[1-300]' > /dev/null")
	root.Run(pagesPassword+"\n", "aromba", "user", "add", "ada")

	root.Shell("systemctl stop " + layout.WardenUnit)
	home, database := layout.Installed, filepath.Join(t.TempDir(), "state.db")
	testbed.Must(t, writeJournal(root.Path(home.Journal()), 1_000_000), writeWorkersPast(database))
	content, err := os.ReadFile(database)
	testbed.Must(t, err, os.WriteFile(root.Path(home.WorkerDatabase()), content, 0o600))
	root.Shell(fmt.Sprintf("rm -f %s-wal; systemctl start %s", home.WorkerDatabase(), layout.WardenUnit))
	return root
}

// writeJournal fills the days before today. One line in fifty is not a watcher's read.
func writeJournal(folder string, lines int) (err error) {
	const days = 25
	for day := range days {
		var content bytes.Buffer
		begins := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, day-days)
		for i := range lines / days {
			line := wire.JournalLine{Number: int64(day*lines/days + i), Time: begins.Add(24 * time.Hour / time.Duration(lines/days) * time.Duration(i)),
				Actor: "skill:system", Action: "read", Subject: "/var/log/nginx/access.log", Result: "ok", Routine: i%50 > 0, Hash: strings.Repeat("0", 64)}
			if i%5000 == 0 {
				line.Actor, line.Action, line.Subject, line.Changes = "root", "chore.run", fmt.Sprintf("run %d: old-logs days=30", i), 12
			}
			json.NewEncoder(&content).Encode(line)
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, begins.Format(time.DateOnly)+".jsonl"), content.Bytes(), 0o640))
	}
	return err
}

// writeWorkersPast has a year of four disks and 100 sites, and a week of a turn every five minutes.
func writeWorkersPast(path string) error {
	database, err := store.Open(path)
	if err != nil {
		return err
	}
	for turn := range 2000 {
		line := wire.TurnLine{Time: time.Now().Add(-5 * time.Minute * time.Duration(turn)), Models: []string{"a-model"}, Steps: 6, End: "answered", Cost: 0.001,
			Tools: slices.Repeat([]wire.ToolLine{{Name: "system_read", Arguments: []byte(`{"path":"/var/log/syslog"}`)}}, 5)}
		encoded, _ := json.Marshal(line)
		if database.LogTurn(line.Time, float64(line.Cost), encoded); turn%100 == 99 {
			database.Save()
		}
	}
	return errors.Join(measureForAYear(database, func(run int) (wire.Skill, []wire.Metric) {
		skill, metrics := bundledMetrics(run)
		return skill, slices.DeleteFunc(metrics, func(metric wire.Metric) bool {
			return (metric.Name == "disk" || metric.Name == "inodes") && !slices.Contains([]string{"0", "1", "2", "3"}, metric.Subject)
		})
	}), database.Close())
}

func visitPages(t testing.TB, root *testbed.Booted) (figures [3]float64) {
	address, transport := fmt.Sprint("http://127.0.0.1:", layout.DashboardPort), &http.Transport{DialContext: root.Dial}
	var session []*http.Cookie
	testbed.Await(t, "a user has logged in", func() bool {
		client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		if response, err := client.PostForm(address+"/login", url.Values{"name": {"ada"}, "password": {pagesPassword}}); err == nil {
			session = response.Cookies()
			response.Body.Close()
		}
		return len(session) > 0
	})
	time.Sleep(firstRest)
	for _, path := range pages {
		var page []byte
		best := time.Hour
		visit := func() error {
			defer func(began time.Time) { best = min(best, time.Since(began)) }(time.Now())
			request, _ := http.NewRequest("GET", address+path, nil)
			for _, cookie := range session {
				request.AddCookie(cookie)
			}
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			page, err = io.ReadAll(response.Body)
			if isEmpty := bytes.Contains(page, []byte("Nothing was measured")) || bytes.Contains(page, []byte("is away")); isEmpty || response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s gave %s:\n%s", path, response.Status, page)
			}
			return err
		}
		first, firstError := median(1, visit)
		usual, err := median(41, visit)
		testbed.Must(t, firstError, err)
		log.Printf("%s: %.1f KB in %.1f ms, at best %.1f, at first %.0f", path, float64(len(page))/1000, milliseconds(usual), milliseconds(best), milliseconds(first))
		figures = [3]float64{max(figures[0], milliseconds(usual)), max(figures[1], float64(len(page))/1000), max(figures[2], milliseconds(first))}
	}
	return figures
}
