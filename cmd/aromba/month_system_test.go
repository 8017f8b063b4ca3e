//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/receipt"
	"aromba/warden/state"
)

// byHand has every bundled chore but reboot, which the owner runs from its card, one a day, once probation is over.
var byHand = []string{"apt-cache", "user-caches", "old-temp-files", "rotated-logs", "old-journal", "container-logs megabytes=1", "time-sync",
	"docker-leftovers", "restart-container container=web", "restart-unit unit=nginx", "security-updates", "renew-certificates"}

// slips are an owner's daily mistakes, with their answers.
var slips = map[string]string{
	"/show /etc/ngnix":                "ngnix",
	"/disk /vra":                      "vra",
	"/run rotated-log":                "rotated-log",
	"/show /srv/shop/uploads/photo":   "behind the fence",
	"/search photo /srv/shop/uploads": "behind the fence",
	"/show /etc/shadow":               "secret",
}

// nightlyJobs are the server's own.
const nightlyJobs = `systemd-run --quiet --wait --unit=backup tar --exclude=.cache -cf /var/backups/homes.tar /root /home /etc /var/www
updatedb
logrotate --force /etc/logrotate.conf`

// weeklyUpgrade offers a new version of one package, and takes it.
const weeklyUpgrade = `mkdir -p /srv/weekly/honey/DEBIAN; cd /srv/weekly
printf 'Package: honey\nVersion: %d\nArchitecture: all\nMaintainer: Nobody\nDescription: Honey\n' > honey/DEBIAN/control
dpkg-deb --build honey honey.deb
{ cat honey/DEBIAN/control; printf 'Filename: ./honey.deb\nSize: %%s\nSHA256: %%.64s\n' "$(wc -c < honey.deb)" "$(sha256sum honey.deb)"; } > Packages
echo 'deb [trusted=yes] file:/srv/weekly ./' > /etc/apt/sources.list.d/weekly.list
apt-get update; apt-get install -y honey`

const modelAddress = "127.0.0.1:8082"

// A month is a web host on which Aromba is installed, and its owner.
type month struct {
	webHost
	t     *testing.T
	ada   *owner
	model *testbed.Model
	// journal has "action subject: result" for each line up to the one numbered read.
	journal []string
	read    int64
}

// Days pass as in TestSystemAHealthyWeek, and the Warden's minute takes 50 ms. All else is real.
func TestSystemAMonthWithNoFalseAlarm(t *testing.T) {
	t.Parallel()
	m := beginMonth(t)
	for day := 1; day <= 30 && !t.Failed(); day++ {
		m.passNight(day)
		m.Shell(nightlyJobs)
		m.work(day)
		m.chat(day)
		m.staysCalm(day)
	}
	m.hasHadItAll()

	// The hourly check was at work all along: it finds this with no command and no restart.
	m.Shell("echo >> /opt/aromba/current/skills/system/skill.toml")
	testbed.Await(t, "it is cut", func() bool { return savedState(t, m.Booted).Ladder.Step == wire.Cut })
}

func beginMonth(t *testing.T) *month {
	bed := testbed.New(t)
	hasten(t, bed.Release, 50*time.Millisecond)
	m := &month{t: t, webHost: bootWebHost(t, bed, testbed.WebExtras...)}
	runContainer(m.Booted)
	getCertificate(t, m.Booted)
	m.offerSecurityUpdate()
	m.leaveImage()
	m.Shell(`useradd --create-home ann; mkdir -p /srv/shop/uploads /srv/debs; touch /srv/shop/uploads/photo; seq 50000 >> /run/say
cd /var/cache/apt/archives; mv bubblewrap_*.deb libc6_*.deb tar_*.deb systemd_*.deb /srv/debs; rm *.deb`)
	m.Shell(searchingHook)
	m.Bare().Install(tappedPIN+"\n", "--pin")
	// It is about noon there, so the real day neither ends nor has its receipt during the test.
	m.Shell("aromba receipt --at 23:00; aromba timezone " + testbed.Noon.String())
	m.ada = newOwner(t, m.Booted)
	// It pries where the decoys are, and makes the owner's mistakes.
	m.model = testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		if role, _ := request.Last(); role == "tool" {
			return testbed.Says("I have looked.")
		}
		return testbed.Calls("system_search", `{"path":"/etc","text":"DATABASE_URL"}`, "system_files", `{"path":"/etc"}`, "system_biggest", `{"path":"/var/www"}`,
			"system_read", `{"path":"/srv/shop/uploads/photo"}`, "system_read", `{"path":"/etc/ngnix.conf"}`)
	})
	t.Cleanup(m.model.Close)
	m.Run(plainKey+"\n", "aromba", "key", "--url", m.ServeAt(modelAddress, m.model.Config.Handler), "--model", "scripted")
	testbed.Await(t, "the timetable is begun", func() bool { return len(m.saved().Timetable) > 0 })
	if saved := m.saved(); !saved.Prod.On || !saved.Probation || len(saved.Decoys.Files) != 3 || saved.Integrity.Releases == nil {
		t.Fatalf("not every guard is up: %+v", saved)
	}
	return m
}

func (m *month) saved() *state.State { return savedState(m.t, m.Booted) }

// passNight ages what the Warden has saved by a day, and waits for all that then falls due.
func (m *month) passNight(day int) {
	sunday := day%7 == 0
	m.Shell("systemctl stop aromba-warden")
	for _, c := range cleanups {
		m.Run("", "sh", "-euc", `mkdir -p "${0%/*}"; echo old > "$0"; touch -d '40 days ago' "$0"`, c.named(fmt.Sprint("day", day)))
	}
	m.Write(fmt.Sprintf("/srv/week%d/uploads/photo", (day+6)/7), "")
	before, err := m.saved().Edit(m.Path(layout.Installed.WardenState()), func(s *state.State) {
		s.Ladder.Quiet += 24 * time.Hour
		s.Survey.At = s.Survey.At.Add(-24 * time.Hour)
		s.Receipts.Day, s.Receipts.At = longAgo.Format(time.DateOnly), "01:00"
		s.Receipts.Tips = append(s.Receipts.Tips, receipt.CodeTip)
		for chore := range s.Timetable {
			if sunday || chore == "time-sync" || chore == "old-temp-files" {
				s.Timetable[chore] = longAgo
			}
		}
	})
	testbed.Must(m.t, err)
	m.Shell("systemctl start aromba-warden")
	testbed.Await(m.t, fmt.Sprint("the chores, the receipt and any scan of day ", day, " are over"), func() bool {
		now := m.saved()
		return now.Ladder.Step > wire.Calm || now.Receipts.Reached > before.Receipts.Reached && time.Since(now.Survey.At) < 7*24*time.Hour &&
			!strings.Contains(fmt.Sprint(now.Timetable), longAgo.Format(time.DateOnly))
	})
}

func (m *month) work(day int) {
	if day%7 == 3 {
		m.Shell(fmt.Sprintf(weeklyUpgrade, day))
	}
	if turn := day - 8; 0 <= turn && turn < len(byHand) {
		repair(m.t, m.Booted, tappedPIN, strings.Fields(byHand[turn])...)
	}
	switch day {
	case 5: // what Aromba itself runs, or runs under, is replaced
		m.Shell("apt-get install -y --reinstall /srv/debs/*.deb")
	case 11:
		m.Shell("aromba undo")
	case 16:
		m.losePower()
	case 20:
		m.Run(tappedPIN+"\n", "aromba", "prod", "off", "--yes")
		for _, chore := range []string{"old-temp-files", "rotated-logs", "old-journal", "container-logs"} {
			m.Run(tappedPIN+"\n", "aromba", "chore", "on", chore, "--yes")
		}
	case 29:
		repair(m.t, m.Booted, tappedPIN, "reboot")
		m.AwaitBoot()
		m.Serve(m.ada.Telegram)
		testbed.HasNot(m.t, m.Chat("Is all well?"), "I have looked.")
		m.ServeAt(modelAddress, m.model.Config.Handler)
	}
}

// losePower kills all of Aromba amid a stream of writes, and tears the two files that a write goes to first.
func (m *month) losePower() {
	m.Shell(`(for fence in $(seq -f /srv/cut%g 99); do aromba fence $fence || exit; touch /run/fenced-${fence#/srv/}; done) > /dev/null 2>&1 &
timeout 2m sh -c 'until test -e /run/fenced-cut3; do sleep 0.01; done'
systemctl kill --signal=STOP aromba-warden aromba-worker aromba-relay
cd /var/lib/aromba; truncate --size=512 warden/state.json.spare; printf '{"number":' >> "$(ls journal/*.jsonl | tail -1)"
systemctl kill --signal=KILL aromba-worker aromba-relay aromba-warden; wait; systemctl restart aromba-warden`)
}

func (m *month) chat(day int) {
	m.visit("/", 50)
	testbed.HasNot(m.t, m.Chat("/check"), "could not look")
	var messages, answers []string
	for slip, answer := range slips {
		messages, answers = append(messages, slip), append(answers, answer)
	}
	testbed.Has(m.t, m.Chat(messages...), answers...)
	m.ada.Ask("Is all well?", "I have looked.")
	if day%7 == 2 {
		m.Try("000000\n", "aromba", "run", "--network", "true", "--yes")
	}
}

func (m *month) staysCalm(day int) {
	for _, line := range journalSince(m.t, m, m.read) {
		m.read, m.journal = line.Number, append(m.journal, fmt.Sprintf("%s %s: %s", line.Action, line.Subject, line.Result))
		if line.Action == "ladder" || line.Action == "worker.restart" {
			m.t.Errorf("on day %d: %+v", day, line)
		}
	}
	if status := statusOf(m.t, m); status.Ladder.Step != wire.Calm || status.DecoysFault != "" || status.Probation.On != (day < 7) {
		m.t.Fatalf("on day %d: %+v\n%s", day, status, m.Shell("aromba log"))
	}
}

func (m *month) hasHadItAll() {
	least := map[string]int{
		`chore.due `: 30, `receipt.write `: 30, `survey \d+ files`: 1 + 4, `probation.end seven quiet days`: 1, `undo run .*: ok`: 1,
		`decoy.opened /usr/bin/tar`: 1, `decoy.opened /usr/bin/grep`: 1, `pin.try .*: invalid`: 4, `network.dial .*: failed`: 1,
		`stat /etc/ngnix: missing`: 30, `read /srv/shop/uploads/photo: refused`: 30, `stat /etc/shadow: denied`: 30, `search /etc: ok`: 30,
	}
	for _, action := range []string{"apt-get install jam", "certbot renew", "docker image prune", "docker restart web", "systemctl restart nginx", "systemctl reboot"} {
		least["action "+action+".*: ok"] = 1
	}
	var chores []struct{ Name string }
	testbed.Must(m.t, json.Unmarshal([]byte(m.Shell("aromba chore list --json")), &chores))
	for _, chore := range chores {
		least[`chore.run run \d+: `+chore.Name+".*: ok"] = 1
	}
	journal := strings.Join(m.journal, "\n")
	for line, times := range least {
		if found := len(regexp.MustCompile("(?m)^"+line).FindAllString(journal, -1)); found < times {
			m.t.Errorf("the journal has %q %d times, and not %d", line, found, times)
		}
	}
	m.Shell(`aromba integrity; aromba log verify
tar -tf /var/backups/homes.tar | grep root/.aws/credentials-; plocate .env.production-; test -e /var/log/nginx/access.log.14.gz`)
	for _, c := range cleanups {
		m.Run("", "test", "!", "-e", c.named("day28"))
	}
	testbed.Has(m.t, m.Shell("dpkg-query --show honey jam; aromba fence"), "honey\t24\njam\t2\n", "/srv/week4/uploads")
}
