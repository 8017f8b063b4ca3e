package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// The installed dashboard: what it holds a while after a login and a look at each page, and how exposed systemd rates it.
func init() {
	benchmarks = append(benchmarks, benchmark{"dashboard/idle", "MiB", ofTheDashboard(idleDashboard)}, benchmark{"dashboard/exposure", "of 10", ofTheDashboard(exposure)})
}

const dashboardPassword = "correct horse battery"

func ofTheDashboard(measure func(testing.TB, *testbed.Booted) float64) func() (float64, float64, error) {
	return func() (figure, _ float64, err error) {
		_, _, err = asATest(func(t testing.TB) time.Duration {
			root := testbed.Boot(t, testbed.New(t).Release).Bare()
			root.Install("")
			root.Shell("echo " + dashboardPassword + " | aromba user add ada; aromba dashboard on")
			figure = measure(t, root)
			return 0
		})()
		return figure, 0, err
	}
}

func idleDashboard(t testing.TB, root *testbed.Booted) float64 {
	jar, _ := cookiejar.New(nil)
	client, site := http.Client{Jar: jar, Transport: &http.Transport{DialContext: root.Dial, DisableKeepAlives: true}}, fmt.Sprint("http://localhost:", layout.DashboardPort)
	read := func(response *http.Response, err error) {
		testbed.Must(t, err)
		defer response.Body.Close()
		if page, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK || !strings.Contains(string(page), "Log out") {
			t.Fatalf("%s gave %s", response.Request.URL, response.Status)
		}
	}
	read(client.PostForm(site+"/login", url.Values{"name": {"ada"}, "password": {dashboardPassword}}))
	for _, page := range []string{"/apps", "/activity", "/skills", "/trust", "/account/code"} {
		read(client.Get(site + page))
	}
	time.Sleep(30 * time.Second)
	return number(t, root.Shell("awk '/^Rss:/ {print $2}' /proc/$(systemctl show -P MainPID "+layout.DashboardUnit+")/smaps_rollup")) / 1024
}

func exposure(t testing.TB, root *testbed.Booted) float64 {
	return number(t, root.Shell("systemd-analyze security "+layout.DashboardUnit+` | sed -n 's/.*Overall.*: \([0-9.]*\) .*/\1/p'`))
}

func number(t testing.TB, text string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	testbed.Must(t, err)
	return value
}
