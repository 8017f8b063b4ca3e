package main

// A row is one use of the product. Its scripts share one shell, which has $scale, $pin, $served and set_model.
type row struct {
	kind *kind
	// run is what the owner types after the kind's own words, unless as has the whole of it.
	run, as string
	// input is read from the terminal, and says must be in the answer.
	input, says string
	// plain does the nearest thing without Aromba. before and after are run around each use, and not timed.
	plain, before, after string
}

// untimed has the reason for all that has no row.
var untimed = map[string]string{
	"cli/skill build":  "it is the compiler's time, whatever the server; see skill/edit",
	"cli/skill dev":    "the same",
	"cli/skill test":   "the same",
	"cli/skill pack":   "the same",
	"cli/app deploy":   "it is git's time and the build's, and then an apply",
	"cli/app cert":     "it is certbot's time and the authority's",
	"cli/pair":         "it waits for the owner's phone",
	"cli/update":       "it needs a publisher; see update/downtime",
	"cli/skill keygen": "it is scrypt's time, whatever the server",
	"cli/app":          "it only prints its help",
	"cli/calendar":     "it only prints its help",
	"cli/chore":        "it only prints its help",
	"cli/intake":       "it only prints its help",
	"cli/skill":        "it only prints its help",
	"cli/user":         "it only prints its help",
	"chat//approvers":  "only a Telegram group has them",
	"model/web":        "it reads a site on the internet",
}

// Baselines and steps that several rows share.
const (
	plainStatus     = "uptime; free; df; systemctl --failed"
	plainDiagnosis  = "df; free; ps aux; systemctl --failed; docker ps -a; journalctl -k --since -1day; tail -n 500 /var/log/nginx/error.log"
	plainChanges    = "journalctl --since -1day _PID=1; journalctl --since -1day -t sshd; tail -n 2000 /var/log/dpkg.log; docker ps -a"
	plainTraffic    = "awk '{print $7}' /var/log/nginx/access.log | sort | uniq -c | sort -rn | head"
	plainErrors     = "grep -iE 'error|warn|fail' /var/log/syslog | cut -d' ' -f4- | sort | uniq -c | sort -rn | head"
	plainApps       = "systemctl list-units 'aromba-app*'"
	plainJournal    = "cat /var/lib/aromba/journal/* | openssl sha256"
	restartOfAnApp  = "systemctl restart job0"
	reloadOfNginx   = "nginx -t -q && systemctl reload nginx"
	changeApp       = `echo "env.AT$(date +%s%N) = '1'" >> /srv/app1/app.toml`
	sweep           = "echo note > /srv/scratch/note; aromba chore run --yes sweep"
	addSpareApp     = "mkdir -p /srv/extra; sed s/app0/spare/ /srv/app0/app.toml > /srv/extra/app.toml; touch /srv/extra/index.html; aromba app apply --no-cert /srv/extra"
	copySkill       = "rm -rf /srv/spare; cp -r /srv/skill0 /srv/spare; rm -r /srv/spare/chores; sed -i s/skill0/spare/ /srv/spare/skill.toml"
	addSpareSkill   = copySkill + "; echo $pin | aromba skill install --yes /srv/spare"
	changeSkill     = "echo '# more' >> /srv/skill1/skill.toml"
	addSpareUser    = "echo correct horse battery | aromba user add bob"
	addNote         = "echo /remember the shop closes on Sundays | aromba chat; " + findNote
	dropNote        = findNote + "; aromba notes delete $note"
	findNote        = `note=$(aromba notes | sed -n 's/\. .*Sundays.*//p')`
	mayStartAgain   = "systemctl reset-failed 'aromba*'"
	resume          = "echo a-key-for-timing | aromba resume; set_model"
	reinstall       = mayStartAgain + "; /opt/unpacked/aromba install --yes --skip=packages"
	aWhileOfTraffic = "tail -n $((100 * scale)) /var/log/nginx/access.log > /run/more; cat /run/more >> /var/log/nginx/access.log"
	mcpListing      = `rm -f /run/heard; mkfifo /run/heard
{ printf '%s\n' '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}' \
'{"jsonrpc":"2.0","method":"notifications/initialized"}' '{"jsonrpc":"2.0","id":2,"method":"tools/list"}'; read _ < /run/heard; } | aromba mcp | { head -n 2; echo > /run/heard; }`
)

// table is timed in this order, which leaves what stops Aromba for last.
var table = []struct {
	kind *kind
	rows []row
}{
	{&dashboardPages, append(pageRows(), row{run: "/apps/app0/lines"}, row{run: "/activity/runs/3"}, row{run: "/progress"}, row{run: "/account"}, row{run: "/account/code"})},
	{&tools, []row{
		{run: "system status", plain: plainStatus},
		{run: "system diagnose", plain: plainDiagnosis},
		{run: "system changes", plain: plainChanges},
		{run: "system disk", plain: "df"},
		{run: `system biggest '{"path":"/srv"}'`, plain: "du -xs /srv"},
		{run: "system processes", plain: "ps aux --sort=-pcpu"},
		{run: "system ports", plain: "ss -tulnp"},
		{run: "system units", plain: "systemctl list-units --type=service"},
		{run: `system units '{"name":"job0"}'`, plain: "systemctl status job0"},
		{run: "system containers", plain: "docker ps -a"},
		{run: "system logs", plain: "journalctl -n 20"},
		{run: `system logs '{"source":"job-talk","contains":"absent"}'`, plain: "! journalctl -u job-talk | grep absent"},
		{run: `system logs '{"source":"web0"}'`, plain: "docker logs --tail 20 web0"},
		{run: `system logs '{"source":"nginx","since":"1h","errors":true}'`, plain: `grep -hE 'error|" 5[0-9][0-9] ' /var/log/nginx/*.log | tail`},
		{run: `system logs '{"source":"/var/log/syslog"}'`, plain: "tail /var/log/syslog"},
		{run: `system files '{"path":"/srv/files"}'`, plain: "ls -l /srv/files"},
		{run: `system read '{"path":"/var/log/nginx/access.log"}'`, plain: "head /var/log/nginx/access.log"},
		{run: `system search '{"path":"/etc","text":"absent words"}'`, plain: "! grep -ri 'absent words' /etc"},
		{run: `system search '{"path":"/var/log/nginx","text":"absent words"}'`, plain: "! zcat -f /var/log/nginx/* | grep -i 'absent words'"},
		{run: "logs top", plain: plainTraffic},
		{run: `logs top '{"since":"1h"}'`, plain: `tail -n $((2000 * scale)) /var/log/nginx/access.log | awk '{print $7}' | sort | uniq -c | sort -rn | head`},
		{run: `logs errors '{"path":"syslog"}'`, plain: plainErrors},
		{run: "apps list", plain: plainApps},
		{run: `apps diagnose '{"app":"app0"}'`, plain: "systemctl status job0"},
		{run: `apps propose '{"app":"app0","action":"restart"}'`},
	}},
	{&watchers, []row{
		{run: "system backup_folders", plain: "du -s /srv/backups"},
		{run: "system bans", plain: "tail /var/log/fail2ban.log"},
		{run: "system clock_sync", plain: "timedatectl show"},
		{run: "system cpu_use", plain: "cat /proc/stat"},
		{run: "system deleted_files", plain: "find /proc/[0-9]*/fd -lname '*(deleted)' || :"},
		{run: "system disk_space", plain: "df"},
		{run: "system docker", plain: "docker ps -a"},
		{run: "system docker_space", plain: "du /var/lib/docker/containers"},
		{run: "system logins", plain: "journalctl --since -2min -t sshd"},
		{run: "system memory_use", plain: "free"},
		{run: "system new_ports", plain: "ss -tuln"},
		{run: "system reboots", plain: "cat /proc/uptime"},
		{run: "system services", plain: "systemctl list-units --type=service"},
		{run: "system site_errors", before: aWhileOfTraffic, plain: "awk '$9 >= 500' /run/more"},
		{run: "system sites"},
		{run: "system timers", plain: "systemctl list-timers --all"},
		{run: "system updates", plain: "apt list --upgradable"},
		{run: "apps apps", plain: plainApps},
	}},
	{&rehearsals, []row{
		{run: "apt-cache", plain: "find /var/cache/apt/archives -name '*.deb'"},
		{run: "container-logs", plain: "find /var/lib/docker/containers -size +100M"},
		{run: "docker-leftovers", plain: "docker system df"},
		{run: "old-journal", plain: "find /var/log/journal -mtime +30"},
		{run: "old-temp-files", plain: "find /tmp /var/tmp -type f -mtime +10"},
		{run: "reboot"},
		{run: "renew-certificates"},
		{run: "restart-container container=web0", plain: "docker inspect web0"},
		{run: "restart-unit unit=job0", plain: "systemctl show job0"},
		{run: "rotated-logs", plain: "find /var/log -name '*.[0-9]*' -mtime +30"},
		{run: "security-updates", plain: "apt list --upgradable"},
		{run: "time-sync", plain: "timedatectl show"},
		{run: "user-caches", plain: "find /home/*/.cache -type f -mtime +30"},
	}},
	{&modelTools, []row{
		{run: "How is it today?", says: "Heard"},
		{run: `findTools {"query":"folder growth"}`, says: "growth"},
		{run: `useTool {"name":"skill0_growth"}`, says: "measured"},
		{run: `propose-chore {}`, says: "apt-cache"},
		{run: `propose-chore {"name":"sweep"}`, before: "touch /srv/scratch/note", input: "no", says: "[1]"},
		{run: `propose-command {"command":"touch /srv/scratch/note","touches":["/srv/scratch"]}`, input: "no", says: "[1]"},
		{run: `new-chore {"name":"note","summary":"Notes","script":"touch /srv/scratch/note","touches":["/srv/scratch"]}`, input: "no", says: "[1]"},
		{run: `fence {"path":"/srv/scratch"}`, input: "no", says: "[1]"},
		{run: `remember {"text":"The shop closes on Sundays"}`, says: "Heard", after: dropNote + " || :"},
		{run: `calendar-agenda {}`, says: "Meeting"},
		{run: `calendar-remind {}`, says: "reminders"},
		{run: `calendar-delete {"number":999}`, says: "999"},
	}},
	{&chatCommands, []row{
		{run: "/status", plain: plainStatus, says: "skills on"},
		{run: "/diagnose", plain: plainDiagnosis, says: "job"},
		{run: "/changes", plain: plainChanges, says: "Aromba"},
		{run: "/disk", plain: "df", says: "% full"},
		{run: "/disk /", plain: "du -xs /", says: "/var"},
		{run: "/memory", plain: "free; ps aux --sort=-rss", says: "Memory"},
		{run: "/top", plain: "ps aux --sort=-pcpu", says: "%"},
		{run: "/ports", plain: "ss -tulnp", says: "nginx"},
		{run: "/services", plain: "systemctl list-units --type=service", says: "job"},
		{run: "/containers", plain: "docker ps -a", says: "web"},
		{run: "/logs errors", plain: "journalctl -p warning -n 20", says: "journal"},
		{run: "/logs nginx yesterday 502", plain: "grep -h 502 /var/log/nginx/*.log | tail", says: "502"},
		{run: "/show /etc/passwd", plain: "cat /etc/passwd", says: "root"},
		{run: "/search server_name", plain: "grep -ri server_name /etc", says: "nginx"},
		{run: "/traffic status rotated", plain: "zcat -f /var/log/nginx/access.log* | awk '{n[$9]++} END {for (s in n) print n[s], s}'", says: "200"},
		{run: "/errors auth address", plain: "grep -o 'from [0-9.]*' /var/log/auth.log | sort | uniq -c | sort -rn | head", says: "10."},
		{run: "/apps", plain: plainApps, says: "app0"},
		{run: "/alerts", says: "Open alerts"},
		{run: "/check", says: "Ran"},
		{run: "/explain 1", says: "Heard"},
		{run: "/fix 1", input: "/cards"},
		{run: "/snooze 1", says: "lert 1"},
		{run: "/mute 1", says: "Muted"},
		{run: "/unmute 1", before: "echo /mute 1 | aromba chat", says: "No longer"},
		{run: "/chart", says: "disk"},
		{run: "/chart response 365d", says: "esponse"},
		{run: "/timezone", says: "time zone"},
		{run: "/stop"},
		{run: "/cost", says: "$"},
		{run: "/remember the shop closes on Sundays", after: dropNote},
		{run: "/notes"},
		{run: "/forget $note", before: addNote, says: "ote"},
		{run: "/agenda", says: "Meeting"},
		{run: "/remind in 3 hours call the bank", says: "bank"},
		{run: "/reminders", says: "eminder"},
		{run: "/chores", says: "sweep0"},
		{run: "/run sweep", before: "touch /srv/scratch/note", input: "yes", plain: "rm -f /srv/scratch/*", says: "is done"},
		{run: "/undo", before: sweep, input: "yes", says: "is undone"},
		{run: "/security", input: "no", says: "PIN"},
		{run: "/skills", says: "skill0"},
		{run: "/fence", says: "Fenced"},
		{run: "/resume"},
		{run: "/update"},
		{run: "/cards"},
		{run: "/receipt"},
		{run: "/help", says: "/disk"},
		{run: "/new"},
		{run: "/panic", after: resume},
	}},
	{&commands, []row{
		{run: "--version", plain: "/bin/true"},
		{run: "chat"},
		{run: "status", plain: "systemctl status aromba-warden"},
		{run: "alerts"},
		{run: "doctor", as: "aromba doctor || :", says: "ournal"},
		{run: "key", as: "set_model"},
		{run: "cost"},
		{run: "network"},
		{run: "notes"},
		{run: "notes delete $note", before: addNote},
		{run: "calendar add work", input: "$served/work.ics"},
		{run: "calendar list"},
		{run: "calendar refresh"},
		{run: "calendar remove spare", before: "echo $served/work.ics | aromba calendar add spare"},
		{run: "agenda", says: "Meeting"},
		{run: "web"},
		{run: "web on"},
		{run: "web add docs.example.com"},
		{run: "web remove docs.example.com", before: "aromba web add docs.example.com"},
		{run: "web off"},
		{run: "intake add shop $served/aromba", input: "a-key-for-the-product"},
		{run: "intake list"},
		{run: "intake auto --yes shop offer 'A calculator'"},
		{run: "intake review"},
		{run: "intake library"},
		{run: "intake remove spare", before: "echo a-key-for-the-product | aromba intake add spare $served/spare"},
		{run: "skill list"},
		{run: "skill show skill0"},
		{run: "skill call skill0 growth"},
		{run: "skill set system disk 91"},
		{run: "skill secret skill0 api", input: "a-secret-for-timing"},
		{run: "skill off skill2", after: "aromba skill on skill2"},
		{run: "skill on skill2", before: "aromba skill off skill2"},
		{run: "skill install --yes /srv/spare", input: "$pin", before: copySkill, after: "aromba skill remove --yes spare"},
		{run: "skill update --yes skill1", before: changeSkill},
		{run: "skill update --yes"},
		{run: "skill rollback --yes skill1", before: changeSkill + "; aromba skill update --yes skill1"},
		{run: "skill remove --yes spare", before: addSpareSkill},
		{run: "skill new /root/greeter", before: "rm -rf /root/greeter"},
		{run: "skill sdk /root/greeter", before: "rm -rf /root/greeter; aromba skill new /root/greeter"},
		{run: "app init /srv/page --domain page.test", before: "rm -rf /srv/page; mkdir /srv/page; touch /srv/page/index.html"},
		{run: "app check /srv/app1"},
		{run: "app plan /srv/app1", before: changeApp},
		{run: "app apply --no-cert /srv/app1", before: changeApp, plain: "systemctl daemon-reload; " + restartOfAnApp + "; " + reloadOfNginx},
		{run: "app rollback app1", before: changeApp + "; aromba app apply --no-cert /srv/app1", plain: "systemctl daemon-reload; " + restartOfAnApp + "; " + reloadOfNginx},
		{run: "app list", plain: plainApps},
		{run: "app status app0", plain: "systemctl status job0"},
		{run: "app logs app0", plain: "journalctl -n 50 -u job0"},
		{run: "app history app0"},
		{run: "app stop app2", after: "aromba app start app2", plain: "systemctl disable --now job3"},
		{run: "app start app2", before: "aromba app stop app2", plain: "systemctl daemon-reload; systemctl start job3"},
		{run: "app restart app2", plain: restartOfAnApp + "; " + reloadOfNginx},
		{run: "app secret app2 DATABASE_URL", input: "postgres://shop/$(date +%N)", plain: restartOfAnApp + "; " + reloadOfNginx},
		{run: "app dns"},
		{run: "app adopt job1 --dry-run", before: "ln -sf ../job1.service /etc/systemd/system/multi-user.target.wants", plain: "systemctl cat job1; nginx -T"},
		{run: "app remove --yes spare", before: addSpareApp, plain: "systemctl daemon-reload; " + reloadOfNginx},
		{run: "chore list"},
		{run: "chore add /root/sweep.sh"},
		{run: "chore remove sweep", after: "aromba chore add /root/sweep.sh"},
		{run: "chore run --yes sweep", before: "touch /srv/scratch/note", plain: "rm -f /srv/scratch/*"},
		{run: "chore on --yes rotated-logs", before: "aromba chore off --yes rotated-logs"},
		{run: "chore off --yes rotated-logs"},
		{run: "trust --yes --off sweep0"},
		{run: "run --yes --touches /srv/scratch 'touch /srv/scratch/note'", plain: "touch /srv/scratch/note"},
		{run: "run --dry-run --touches /srv/scratch --reads /srv/files 'touch /srv/scratch/note'", plain: "find /srv/files -name '*.key'"},
		{run: "undo --list"},
		{run: "undo --yes", before: sweep},
		{run: "pin", input: "$pin"},
		{run: "totp"},
		{run: "heartbeat $served/ping", after: "aromba heartbeat --off"},
		{run: "receipt"},
		{run: "timezone"},
		{run: "reports"},
		{run: "integrity", plain: "cat /opt/aromba/current/aromba* /var/lib/aromba/warden/skills/*/*.wasm | openssl sha256"},
		{run: "integrity repair"},
		{run: "integrity accept"},
		{run: "dashboard"},
		{run: "dashboard status"},
		{run: "dashboard off --yes", after: "aromba dashboard on"},
		{run: "dashboard on", before: "aromba dashboard off --yes"},
		{run: "user add bob", input: "correct horse battery", after: "aromba user remove bob"},
		{run: "user list"},
		{run: "user passwd ada", input: pagesPassword},
		{run: "user remove bob", before: addSpareUser},
		{run: "fence /srv/scratch", after: "aromba fence remove /srv/scratch"},
		{run: "fence list"},
		{run: "fence remove /srv/scratch", before: "aromba fence /srv/scratch"},
		{run: "scan", plain: "find / -xdev -size +10M"},
		{run: "prod"},
		{run: "prod on"},
		{run: "prod off --yes", input: "$pin", before: "aromba prod on"},
		{run: "probation"},
		{run: "probation end --yes"},
		{run: "log", plain: "tail -n 50 /var/lib/aromba/journal/$(date -u +%F).jsonl"},
		{run: "log -n 10000"},
		{run: "log ai"},
		{run: "log verify", plain: plainJournal},
		{run: "policy"},
		{run: "policy check", input: "df -h | grep -v tmpfs"},
		{run: "redact < /var/log/syslog > /dev/null", plain: "cat /var/log/syslog > /dev/null"},
		{run: "mcp", as: mcpListing, says: "system_disk"},
		{run: "backup --plain /root/backup", before: "rm -f /root/backup", plain: "tar -c /var/lib/aromba/warden/skills /var/lib/aromba/worker/state.db | gzip -1 > /dev/null"},
		{run: "restore --yes /root/backup", before: mayStartAgain + "; rm -f /root/backup; aromba backup --plain /root/backup"},
		{run: "resume", before: "echo /panic | aromba chat", input: "a-key-for-timing", after: "set_model"},
		{run: "try"},
		{run: "up", as: "systemctl restart aromba-warden", before: mayStartAgain},
		{run: "install", as: reinstall},
		{run: "panic", after: reinstall + " --resume; set_model"},
		{run: "uninstall --yes", after: reinstall},
	}},
}

func pageRows() (rows []row) {
	for _, path := range pages {
		rows = append(rows, row{run: path})
	}
	return rows
}

func everything() (all []row) {
	for _, group := range table {
		for _, r := range group.rows {
			r.kind = group.kind
			all = append(all, r)
		}
	}
	return all
}
