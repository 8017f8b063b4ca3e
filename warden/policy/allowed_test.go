package policy

import (
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
)

// rows returns the lines of a table that are not blank.
func rows(table string) (rows []string) {
	for line := range strings.Lines(table) {
		if line = strings.TrimSpace(line); line != "" {
			rows = append(rows, line)
		}
	}
	return rows
}

func expect(t *testing.T, p *Policy, want Decision, line string) Verdict {
	t.Helper()
	verdict := p.Check(line)
	if verdict.Decision != want {
		t.Errorf("%q: got %s (%s), want %s", line, verdict.Decision, verdict.Reason, want)
	}
	return verdict
}

// grammars has, for each command, forms that are allowed and forms that need a yes.
var grammars = map[string]struct{ allowed, asked string }{
	"cat": {`
		cat /proc/loadavg /proc/meminfo /proc/uptime /proc/stat /etc/os-release
		/bin/cat //etc/./hostname`, `
		cat
		cat -
		cat -n /etc/hostname
		cat /etc/passwd
		cat /etc/os-release /etc/fstab
		cat etc/hostname
		cat /tmp/../etc/hostname
		cat /proc/1/cmdline
		cat /dev/zero`},
	"ls": {`
		ls
		ls -lah /var/log
		ls -1Atr -- '/srv/my site' /srv/secrets`, `
		ls logs
		ls /var/log/..
		ls -R /
		ls -L /var/log
		ls /var/log/*
		ls ~
		ls /{etc,var}
		ls /proc/1
		ls /dev`},
	"du": {`
		du -sh /var/log /srv/tokens
		du -xh --max-depth=1 /
		du -cm -d 2`, `
		du -a /var
		du -L /var
		du --files0-from=/tmp/list
		du -X /tmp/list /
		du -d -1 /
		du -d 99999999999999999999 /
		du -sh .`},
	"df": {`
		df -hT
		df -PT -B1 -l
		df -Pi -l
		df -x tmpfs --output=source,pcent /var
		/usr/bin/df --output`, `
		df --sync
		df --sy
		df --hum
		df --all=yes
		df -B
		df -t --sync
		df -- --sync
		df /dev/sda1
		/tmp/df
		./df`},
	"free":   {"free -b\nfree -htw", "free -s 1\nfree -hs1\nfree --seconds=1\nfree -c 9\nfree 1"},
	"uptime": {"uptime\nuptime -p", "uptime /var/log/btmp"},
	"nproc":  {"nproc\nnproc --all", "nproc 4"},
	"hostname": {"hostname\nhostname -I\nhostname --fqdn",
		"hostname web\nhostname ''\nhostname -- web\nhostname -F /etc/motd\nhostname -sF/etc/motd\nhostname -b"},
	"ps": {`
		ps aux --sort=-%mem
		ps axo pid,user:32,pcpu,pmem,rss,comm --sort=-pcpu
		ps -ef --forest
		ps -auxww
		ps -axo pid,args
		ps -eo pid,%cpu -o cmd= --sort -rss,+pid
		ps -fu www-data
		ps -C nginx -o pid=
		ps u 1 2`, `
		ps e
		ps auxe
		ps aux e
		ps -auxe
		ps -axe
		ps -ex
		ps eww 1
		ps -o environ
		ps -o args,pid
		ps -o args -o pid
		ps -o pid,args:20
		ps -o pid=x
		ps -o %a
		ps -O args
		ps aux --cols 60
		ps aux --width=60
		ps aux --sort=args`},
	"ss": {`
		ss -tulpn
		ss -tulpnH
		ss -s
		ss -tn state established '( dport = :443 or sport = :ssh )'
		ss -t dst 192.0.2.0/24`, `
		ss -K
		ss -tK dst 192.0.2.1
		ss --kill
		ss --ki
		ss -E
		ss -D /tmp/dump
		ss -F /etc/passwd
		ss -N other
		ss -r
		ss dst leak.example.com`},
	"last": {"last\nlast -20 -F root\nlast -x reboot\nlast --since yesterday",
		"last -f /var/log/btmp\nlast -af/etc/passwd\nlast --file=/etc/passwd\nlast -d"},
	"docker ps": {"docker ps -a\ndocker container ls --filter status=exited -q", `
		docker ps --format '{{.Command}}'
		docker ps --format json
		docker ps --no-trunc=false
		docker ps -f label=password=a
		docker -H tcp://192.0.2.1 ps
		docker --config /tmp ps
		docker --context other ps
		docker exec web ps
		docker rm ps
		docker compose ps`},
	"docker images": {"docker images\ndocker image ls nginx --format json",
		"docker images --format '{{.ID}}'\ndocker image rm ls\ndocker image prune"},
	"docker system df": {"docker system df", "docker system df -v\ndocker system prune\ndocker system\ndocker df system"},
	"docker stats": {"docker stats\ndocker stats --no-stream web",
		"docker stats --no-stream=false\ndocker stats --format '{{.Name}}'"},
	"docker logs": {`
		docker logs --since 1700000000 --until 2023-11-15T10:00:00Z --tail 50 -t web
		docker logs token-service -n all`, `
		docker logs
		docker logs -f web
		docker logs -tf web
		docker logs --details web
		docker logs web db
		docker logs -- -f`},
	"docker inspect": {"docker inspect web db",
		"docker inspect -f '{{.Config.Env}}' web\ndocker inspect --format json web\ndocker inspect --type secret web"},
	"systemctl status": {`
		systemctl status
		systemctl status nginx token-service.service -n 20 -l
		systemctl --no-pager status 'php*-fpm' getty@tty1.service`, `
		systemctl status nginx*
		systemctl status -H other nginx
		systemctl -M box status
		systemctl --root=/mnt status
		systemctl status -o json nginx
		systemctl restart status
		systemctl -t status restart nginx`},
	"systemctl show": {"systemctl show nginx\nsystemctl show -p MainPID,NRestarts --value nginx", `
		systemctl show
		systemctl show -p Environment nginx
		systemctl show -p Id,Environment nginx
		systemctl show -P Environment nginx
		systemctl show --property= nginx
		systemctl show-environment
		systemctl cat nginx`},
	"systemctl is-active":   {"systemctl is-active -q nginx ssh", "systemctl is-active"},
	"systemctl list-timers": {"systemctl list-timers --all", "systemctl list-timers -o json"},
	"systemctl list-units": {`
		systemctl list-units --all --plain --no-legend --type=service --state=failed
		systemctl --failed
		systemctl -t service
		systemctl`, `
		systemctl --failed restart nginx
		systemctl --failed -- stop nginx
		systemctl daemon-reload`},
	"journalctl": {`
		journalctl -u nginx --since today
		journalctl -u nginx --since '@1700000000' --until '2023-11-15 10:00:00' -n 200 -p err -o short-iso -q
		journalctl -xeu nginx
		journalctl -k -b -1 -p 0..3 -S -1h
		journalctl -n -b _COMM=sshd
		journalctl --disk-usage`, `
		journalctl -f
		journalctl -efu nginx
		journalctl -n -f
		journalctl --fol
		journalctl --vacuum-time=1s
		journalctl --rotate
		journalctl --flush
		journalctl --cursor-file=/tmp/x
		journalctl -g sk-a
		journalctl MESSAGE=sk-a
		journalctl _CMDLINE=x
		journalctl -F _CMDLINE
		journalctl -o json
		journalctl -o export
		journalctl --output=verbose
		journalctl --no-full
		journalctl --file /tmp/x
		journalctl -D /tmp
		journalctl --root=/mnt
		journalctl -M box
		journalctl /usr/bin/sudo`},
	"timedatectl show": {"timedatectl show\ntimedatectl show -p NTPSynchronized --value",
		"timedatectl set-ntp true\ntimedatectl -H other show"},
	"apt list": {"apt list --upgradable\napt -qq list --upgradeable",
		"apt list\napt upgrade\napt list --upgradable -o Dir::Bin::dpkg=/tmp/x\napt list --upgradable -c /tmp/x"},
	"fail2ban-client status": {"fail2ban-client status\nfail2ban-client status sshd",
		"fail2ban-client unban status\nfail2ban-client -c /tmp status\nfail2ban-client status a b"},
}

func TestGrammars(t *testing.T) {
	p := New(nil)
	for _, name := range CommandNames() {
		t.Run(name, func(t *testing.T) {
			grammar, ok := grammars[name]
			if !ok {
				t.Fatal("it has no test")
			}
			for _, line := range rows(grammar.allowed) {
				if got := expect(t, p, Allow, line).Command.Name; got != name {
					t.Errorf("%q is named %q", line, got)
				}
			}
			for _, line := range rows(grammar.asked) {
				expect(t, p, Ask, line)
			}
		})
	}
}

// A misspelt kind would turn a flag's value into an operand.
func TestEveryKindInTheTableExists(t *testing.T) {
	for _, f := range allowed {
		for _, entry := range append(strings.Fields(f.flags), "="+f.operands) {
			_, name, _ := strings.Cut(entry, "=")
			if name = strings.TrimRight(name, "]?*+"); name != "" && kinds[name] == nil {
				t.Errorf("%s: no kind %s", f.name, name)
			}
		}
		for _, word := range []string{"", "-f", "--follow", "a\nb"} {
			if f.operandKind != nil && f.operandKind.accepts(word) {
				t.Errorf("%s takes %q as an operand", f.name, word)
			}
		}
	}
}

func TestArgumentsAreWrittenAfresh(t *testing.T) {
	for line, want := range map[string]string{
		"df -hx tmpfs /var/":               "--human-readable --exclude-type=tmpfs /var",
		"ps -eu axe":                       "-ww -A --user=axe",
		"ps -aux":                          "-ww a u x",
		"last -5":                          "--fullnames --limit=5",
		"docker container ls -a":           "ps --no-trunc --all",
		"docker stats web":                 "stats --no-stream web",
		"docker images --format json":      "images --format={{json .}}",
		"docker inspect web":               "inspect --type=container --format=" + containerFields + " web",
		"systemctl -l --failed":            "list-units --no-pager --full --failed",
		"systemctl show ssh":               "show --no-pager --full --property=" + unitProperties + " ssh",
		"systemctl show ssh -pId":          "show --no-pager --full --property=Id ssh",
		"journalctl -b -1 -n -S -1h -ussh": "--no-pager --full --boot=-1 --lines --since=-1h --unit=ssh",
		"apt list --upgradable":            "list --option=Dir::Cache::pkgcache= --option=Dir::Cache::srcpkgcache= --upgradable",
	} {
		command := expect(t, New(nil), Allow, line).Command
		if got := strings.Join(command.Args, " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
		if !slices.Contains(command.Programs, "/usr/bin/"+strings.Fields(line)[0]) {
			t.Errorf("%s: programs are %q", line, command.Programs)
		}
	}
	if !New(nil).Check("docker logs web").Command.MergeErrors {
		t.Error("a container's standard error is left out of its log")
	}
	if _, err := template.New("").Funcs(template.FuncMap{"json": strings.ToLower}).Parse(containerFields); err != nil {
		t.Error(err)
	}
}

func TestAnsweredByTheWarden(t *testing.T) {
	root := []string{"/"}
	for line, want := range map[string]Command{
		"cat /etc//hosts": {Name: "cat", Cat: &Cat{Paths: []string{"/etc/hosts"}}},
		"ls":              {Name: "ls", List: &List{Paths: root}},
		"ls -Slhardt /":   {Name: "ls", List: &List{Paths: root, Long: true, All: true, Human: true, ByTime: true, Reverse: true, Itself: true}},
		"ls -tS":          {Name: "ls", List: &List{Paths: root, BySize: true}},
		"du":              {Name: "du", Usage: &Usage{Paths: root, Depth: -1, Unit: 1024}},
		"du -shx":         {Name: "du", Usage: &Usage{Paths: root, Human: true, Unit: 1024}},
		"du -hcm -d2":     {Name: "du", Usage: &Usage{Paths: root, Depth: 2, Total: true, Unit: 1 << 20}},
	} {
		if diff := cmp.Diff(want, New(nil).Check(line).Command); diff != "" {
			t.Errorf("%s: (-want +got)\n%s", line, diff)
		}
	}
}

func TestOnlyOnePlainCommandIsAllowed(t *testing.T) {
	for _, line := range rows(`
		df | head
		df > /tmp/out
		df 2>&1
		df &
		! df
		df; df
		df && df
		(df)
		A=1 df
		sudo df
		env df
		df $HOME
		df "$(pwd)"
		df $'/'
		df /va?
		# nothing`) {
		expect(t, New(nil), Ask, line)
	}
	expect(t, New(nil), Allow, `'d'"f" \-h # space`)
	expect(t, New(nil), Ask, "")
}

func TestReasonNamesTheWord(t *testing.T) {
	for line, want := range map[string]string{
		"ss -tK":                  `"-K" is not an allowed flag of ss`,
		"hostname web":            `"web" is not allowed after hostname`,
		"journalctl -o json":      `"json" is not allowed after -o of journalctl: it must be a plain text style such as short-iso or cat`,
		"systemctl restart nginx": `"systemctl restart nginx" is not on the allow list`,
		"systemctl stop --now x":  `"systemctl stop --now" is not on the allow list`,
		"'a\nb'":                  `"a\nb" is not on the allow list`,
	} {
		if got := New(nil).Check(line).Reason; got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func BenchmarkCheckArgs(b *testing.B) {
	p, argv := New(manyFences()), strings.Fields("journalctl -u nginx --since @1700000000 -n 200 -o short-iso -q")
	for b.Loop() {
		p.CheckArgs(argv)
	}
}
