package main

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestTheDashboardOfAPrivateHome(t *testing.T) {
	t.Parallel()
	const password = "correct horse battery"
	for name, user := range map[string]*syscall.Credential{"root": nil, "an ordinary user": {Uid: 61500, Gid: 61500}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t)
			bed.User = user
			testbed.Has(t, bed.Start().Run("", "dashboard"), "is off")
			testbed.Has(t, bed.Run(password+"\r\n", "user", "add", "Bea"), "is off")
			bed.Run("", "user", "remove", "bea")
			said, _ := bed.Try("", "dashboard", "on", "--domain", "admin.example.com")
			testbed.Has(t, said, "leave --domain out")
			said = bed.Run("", "dashboard", "on")
			var place wire.Dashboard
			testbed.Must(t, json.Unmarshal([]byte(bed.Run("", "dashboard", "status", "--json")), &place))
			address := fmt.Sprint("http://127.0.0.1:", place.Port)
			testbed.Has(t, said, address, fmt.Sprintf("ssh -N -L %d:127.0.0.1:%[1]d", place.Port), place.Tunnel, "aromba user add")
			logIn := func(name, password string) int {
				client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
				response, err := client.PostForm(address+"/login", url.Values{"name": {name}, "password": {password}})
				if err != nil {
					return 0
				}
				response.Body.Close()
				return response.StatusCode
			}
			bed.Run(password+"\r\n", "user", "add", "Ada")
			testbed.Must(t, bed.Stop(syscall.SIGTERM), bed.Up())
			testbed.Await(t, "a login works after a restart", func() bool { return logIn("ada", password) == http.StatusSeeOther })
			if user == nil {
				checkUsersCommands(t, bed, password)
				checkFlood(t, bed.Dashboard(), func(i int) { logIn(fmt.Sprint("user", i), "a guess") })
			}
			if bed.Run("", "dashboard", "off"); bed.Dashboard() != 0 || logIn("ada", password) != 0 {
				t.Error("it is off, and answers")
			}
		})
	}
}

func checkUsersCommands(t *testing.T, bed *testbed.Bed, password string) {
	for refusal, words := range map[string][]string{
		"already": {"", "add", "ada"}, "12 to 256": {"", "add", "bob"}, "five or more": {"aaaaaaaaaaaaaaaa", "passwd", "ada"},
		"lower-case": {password, "add", "../bob"}, "no user": {"", "passwd", "bob"}, "user list": {"", "remove", "bob"},
	} {
		said, status := bed.Try(words[0], append([]string{"user"}, words[1:]...)...)
		if testbed.Has(t, said, refusal); status == 0 {
			t.Errorf("%q succeeded", words)
		}
	}
	testbed.Has(t, bed.Run("", "user", "list"), "ada  password  logged in")
	testbed.HasNot(t, bed.Run("", "user", "list", "--json"), "salt")
	said, _ := bed.Try("", "doctor")
	testbed.Has(t, said, "no TCP port but the dashboard's")
	process := bed.Dashboard()
	own, _ := os.Readlink("/proc/self/ns/net")
	if its, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", process)); its == own || testbed.ProcessField(process, "status", "Uid") != strconv.Itoa(testbed.Owner(t, bed.Home.DashboardData())) {
		t.Error("the dashboard lacks a user and a network of its own")
	}
}

func checkFlood(t *testing.T, process int, logIn func(int)) {
	var flood sync.WaitGroup
	for i := range 500 {
		flood.Go(func() { logIn(i) })
	}
	flood.Wait()
	if info, err := buildinfo.ReadFile(fmt.Sprintf("/proc/%d/exe", process)); err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // the race detector's own memory is many times the dashboard's
	}
	peak, _ := strconv.Atoi(testbed.ProcessField(process, "status", "VmHWM"))
	kept, _ := strconv.Atoi(testbed.ProcessField(process, "status", "RssAnon"))
	// One hash takes 19 MiB.
	if t.Logf("%d KiB at the peak, and %d after", peak, kept); peak == 0 || peak > 72<<10 || kept > 19<<10 {
		t.Error("a flood of logins takes too much memory, or keeps it")
	}
}
