package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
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
		serving := "routes = [{path = '/', static = 'public'}]"
		if app%10 == 0 {
			serving = "command = 'python3 -m http.server -b 127.0.0.1 $PORT'"
		}
		root.Write(fmt.Sprintf("/srv/app%d/public/index.html", app), "hello")
		root.Write("/root/app.toml", fmt.Sprintf("name = 'app%d'\nworkdir = '/srv/app%[1]d'\ndomains = ['app%[1]d.test']\n%s\n", app, serving))
		root.Shell("aromba app apply --no-cert /root/app.toml")
	}
	root.Shell("aromba dashboard on; curl -s -o /dev/null -H 'Host: app0.test' '127.0.0.1/?[1-300]' > /dev/null")
	root.Run(pagesPassword+"\n", "aromba", "user", "add", "ada")

	givePast(t, root, past{journalLines: 1_000_000, turns: 2000, sites: 100})
	return root
}

// logIn returns a way to get the dashboard's pages as its user ada.
func logIn(t testing.TB, root *testbed.Booted) (get func(path string) ([]byte, error)) {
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
	return func(path string) ([]byte, error) {
		request, _ := http.NewRequest("GET", address+path, nil)
		for _, cookie := range session {
			request.AddCookie(cookie)
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if isEmpty := bytes.Contains(page, []byte("Nothing was measured")) || bytes.Contains(page, []byte("is away")); isEmpty || response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("%s gave %s:\n%s", path, response.Status, page)
		}
		return page, err
	}
}

func visitPages(t testing.TB, root *testbed.Booted) (figures [3]float64) {
	get := logIn(t, root)
	time.Sleep(firstRest)
	for _, path := range pages {
		var page []byte
		best := time.Hour
		visit := func() (err error) {
			defer func(began time.Time) { best = min(best, time.Since(began)) }(time.Now())
			page, err = get(path)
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
