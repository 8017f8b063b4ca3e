//go:build system

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

func TestSystemDeploysDropNoRequest(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openOtherSite()
	host.writeTelling("/srv/repository", "")
	host.Shell("git init -q -b main /srv/repository")
	commit := func(word string) {
		host.Shell("cd /srv/repository; echo " + word + " > word; git add .; git -c user.name=Ann -c user.email=ann@example.com commit -qm next; git tag " + word)
	}
	commit("one")
	const shop = `source = "/srv/repository"
build = "grep -v unbuildable word || { echo a type is wrong; exit 1; }; mkdir public; echo $(cat word) by $(id -un) > public/built"
domains = ["shop.test"]
command = "python3 server.py"
health = "/healthz"
routes = [{path = "/assets", static = "public"}]
`
	host.mustApply("shop", shop)
	host.serves("http://shop.test/assets/built", "200 one by app-shop")

	end := host.load("http://shop.test/", "http://shop.test/slow", "http://shop.test/slow", "http://shop.test/assets/built", "http://other.test")
	for _, word := range []string{"two", "three", "four"} {
		commit(word)
		host.Shell("aromba app deploy shop")
		host.serves("http://shop.test/", "200 "+word)
	}
	for word, cause := range map[string]string{"ill": "answers /healthz with status 500", "crashes": "cannot find the database", "unbuildable": "a type is wrong"} {
		commit(word)
		said, _ := host.Try("", "aromba", "app", "deploy", "shop")
		testbed.Has(t, said, cause)
	}
	said, _ := host.Try("", "aromba", "app", "deploy", "shop", "absent")
	testbed.Has(t, said, "no branch, tag or commit absent")
	testbed.Has(t, host.Shell("ls /var/lib/aromba-apps/releases/shop | wc -l"), "3\n")
	for _, word := range []string{"three", "two"} {
		host.Shell("aromba app rollback shop")
		host.serves("http://shop.test/assets/built", "200 "+word)
	}
	host.Shell("aromba app deploy shop one")
	host.serves("http://shop.test/", "200 one")
	answers := end()
	host.onlyAnswers(answers, "200 one", "200 two", "200 three", "200 four", "200 other")
	t.Log(answers)
	if files, running := host.unitsOf("shop"); len(files) != 1 || !slices.Equal(files, running) {
		t.Errorf("the units are %v, and %v are loaded", files, running)
	}

	t.Run("with a fixed port, an ill release gets no traffic either", func(t *testing.T) {
		host := host.For(t)
		host.mustApply("shop", "port = 3000\n"+shop)
		end := host.load("http://shop.test/")
		said, _ := host.Try("", "aromba", "app", "deploy", "shop", "ill")
		testbed.Has(t, said, "status 500")
		host.serves("http://shop.test/", "200 one")
		host.Shell("aromba app deploy shop two")
		host.serves("http://shop.test/", "200 two")
		host.onlyAnswers(end(), "200 one", "200 two", "503")
	})
	t.Run("a file that nginx refuses never lies in its folder", func(t *testing.T) {
		host := host.For(t)
		before := host.Shell("nginx -T; ls -A /etc/nginx/sites-enabled")
		host.Write("/srv/long/index.html", "long")
		said, _ := host.tryApply("long", fmt.Sprintf("workdir = '/srv/long'\ndomains = ['%s.%[1]s.%[1]s.test']", strings.Repeat("a", 60)))
		testbed.Has(t, said, "nginx refuses", "server_names_hash_bucket_size")
		if host.Shell("nginx -T; ls -A /etc/nginx/sites-enabled") != before {
			t.Error("nginx's files were left changed")
		}
	})
	t.Run("another site's fault does not keep an app running", func(t *testing.T) {
		host := host.For(t)
		host.Write("/etc/nginx/sites-enabled/typo", "servre {}")
		testbed.Has(t, host.Shell("aromba app stop shop; ! pgrep -u app-shop"), "shop is stopped", "servre")
		host.Shell("rm /etc/nginx/sites-enabled/typo; aromba app start shop")
		host.serves("http://shop.test/", "200 two")
	})
}

// killingProgram stands in for one that the Warden runs, and kills the Warden before or after the run that /run/kill-at counts down to.
const killingProgram = `#!/bin/sh
count() {
	[ "$(cat /proc/$PPID/comm)" = aromba-warden ] || return 0
	if [ "$(flock /run/kill-at sh -c 'n=$(($(cat /run/kill-at) - 1)); echo $n > /run/kill-at; echo $n')" = 0 ]; then kill -9 $PPID; exit 1; fi
}
case "$*" in *ignore-dependencies*) exec "/usr/bin/${0##*/}" "$@"; esac
count; "/usr/bin/${0##*/}" "$@"; status=$?; count; exit $status
`

func TestSystemAppOutlivesAKillAtEachStep(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openOtherSite()
	for _, word := range []string{"old", "new"} {
		host.writeTelling("/srv/shop/"+word, word)
	}
	shop := func(word string) string {
		return "workdir = '/srv/shop'\ndomains = ['shop.test']\nhealth = '/healthz'\ncommand = 'cd " + word + " && exec python3 server.py'"
	}
	host.mustApply("shop", shop("old"))
	host.Write("/usr/sbin/systemctl", killingProgram)
	host.Shell("echo 0 > /run/kill-at; chmod +x /usr/sbin/systemctl; cp -p /usr/sbin/systemctl /usr/sbin/bwrap")

	end := host.load("http://shop.test/", "http://other.test")
	serving, kills := "old", 0
	for ; ; kills++ {
		other := map[string]string{"old": "new", "new": "old"}[serving]
		host.Write("/run/kill-at", fmt.Sprint(kills+1))
		_, status := host.tryApply("shop", shop(other))
		// Whatever is on the disk now must bring nginx up after a reboot.
		host.Shell("echo 0 > /run/kill-at; nginx -t")
		testbed.Await(t, "the Warden has settled the app", func() bool {
			listed, status := host.Try("", "aromba", "app", "list", "--json")
			return status == 0 && !strings.Contains(listed, "doing")
		})
		serving = strings.Fields(host.page("http://shop.test/"))[1]
		files, running := host.unitsOf("shop")
		if len(files) != 1 || !slices.Equal(files, running) {
			t.Fatalf("after kill %d the units are %v, and %v are loaded", kills, files, running)
		}
		testbed.Has(t, host.Shell("cat /etc/systemd/system/multi-user.target.wants/aromba-app-shop.*"), "cd "+serving)
		if status == 0 {
			break
		}
	}
	host.onlyAnswers(end(), "200 old", "200 new", "200 other")
	if t.Logf("%d kills", kills); kills < 12 {
		t.Errorf("the Warden was killed at only %d points", kills)
	}
}
