package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
)

func TestOnlyAnAppsCurrentRunIsAlertedOf(t *testing.T) {
	shift(t, "services", func(v *vigil) {
		v.Prints("journalctl", "")
		v.Prints("systemctl list-units", "aromba-app-shop.web.3.service loaded failed failed App\naromba-app-shop.build.4.service loaded failed failed App\n")
		v.Prints("systemctl show", "Result=exit-code\nExecMainStatus=143\nActiveState=failed\n")
		v.pass(10 * time.Minute)
		v.said()

		v.Prints("systemctl list-units", "aromba-app-shop.web.5.service loaded activating auto-restart App\n")
		v.Prints("systemctl show", "Id=aromba-app-shop.web.5.service\nResult=exit-code\nExecMainStatus=1\nActiveState=activating\n")
		v.pass(10 * time.Minute)
		v.said("App shop (web) has crashed and is waiting to restart: it ended with error code 1.")
	})
}

func TestAnAppsFaultIsLeftToTheAppsSkill(t *testing.T) {
	for watcher, fail := range map[string]func(*vigil){
		"sites": func(v *vigil) { v.serves(abi.Response{Status: 502}) },
		"services": func(v *vigil) {
			v.Prints("journalctl", "")
			v.Prints("systemctl list-units", "aromba-app-shop.web.5.service loaded activating auto-restart App\n")
			v.Prints("systemctl show", "Id=aromba-app-shop.web.5.service\nResult=exit-code\nExecMainStatus=1\nActiveState=activating\n")
		},
	} {
		for _, one := range []struct {
			state   string
			watched bool
			alerts  int
		}{{"failing", true, 0}, {"stopped", false, 0}, {"failing", false, 1}, {"running", true, 1}} {
			shift(t, watcher, func(v *vigil) {
				if v.serves(abi.Response{Status: 200}); watcher == "sites" {
					v.run()
				}
				fail(v)
				v.Apps("", sdk.App{Name: "shop", State: one.state, Watched: one.watched, Addresses: []string{shopSite}}, sdk.App{Name: "blog", State: "stopped"})
				v.pass(10 * time.Minute)
				same(t, fmt.Sprint("alerts of ", watcher, " for ", one), len(v.raised), one.alerts)
			})
		}
	}
}

func TestAnAppsNextRunIsARestartAndNoNewPort(t *testing.T) {
	shift(t, portsWatcher, func(v *vigil) {
		began := time.Now()
		for _, port := range []string{"10000", "10001"} {
			v.Prints("ss", ssOutput+"tcp LISTEN 0 1 *:"+port+` *:* users:(("node",pid=9,fd=6))`+"\n")
			v.pass(time.Hour)
		}
		v.said()

		var log []string
		for i, line := range []string{"Started aromba-app-shop.web.2", "Stopped aromba-app-shop.web.1", "Started aromba-app-blog.web.2", "Stopped aromba-app-blog.web.2"} {
			log = append(log, journalLine(began.Add(time.Hour+time.Duration(i)*time.Second), "systemd[1]: "+line+".service - App."))
		}
		v.Prints("journalctl", "")
		v.Prints("journalctl -r", strings.Join(reversed(log), ""))
		mentions(t, chat(t, &v.Machine, "/changes 2h"), "01:00 App shop (web) restarted\n01:00 App blog (web) started\n01:00 App blog (web) stopped\n")
	})
}
